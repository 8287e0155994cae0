package rig

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Releases are the commits that later versions must work with, oldest first.
var Releases = []string{
	"2317b57",
}

// ErrNoHistory says that a commit cannot be read, as in a shallow clone or an unpacked archive.
var ErrNoHistory = errors.New("git or the project's history is missing")

// BuildRelease compiles dibs as it was at a commit into a new folder under dir, and returns its path.
// It passes the compiler no flags of its own, so that libraries come from the same build cache as today's.
func BuildRelease(ctx context.Context, commit, dir string) (string, error) {
	source, err := os.MkdirTemp(dir, "release-")
	if err != nil {
		return "", err
	}
	if err := unpackCommit(ctx, commit, source); err != nil {
		return "", err
	}
	binary := filepath.Join(source, "dibs.exe")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", binary, "./cmd/dibs")
	cmd.Dir = source
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	return binary, run(cmd)
}

func unpackCommit(ctx context.Context, commit, dir string) error {
	top, err := exec.CommandContext(ctx, "git", "rev-parse", "--show-toplevel").Output()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoHistory, err)
	}
	// Anywhere below the top, git would pack only that folder.
	git := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir = strings.TrimSpace(string(top))
		return cmd
	}
	if git("cat-file", "-e", "--end-of-options", commit+"^{commit}").Run() != nil {
		return fmt.Errorf("%w: there is no commit %q", ErrNoHistory, commit)
	}
	archive, err := git("archive", "--format=zip", commit).Output()
	if err != nil {
		return fmt.Errorf("git archive %s: %w", commit, err)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
