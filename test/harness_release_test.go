package test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"dibs/test/rig"
)

// releaseBuilds builds each release at most once, by commit.
var releaseBuilds = func() map[string]func() (string, error) {
	builds := map[string]func() (string, error){}
	for _, commit := range rig.Releases {
		builds[commit] = sync.OnceValues(func() (string, error) {
			return rig.BuildRelease(context.Background(), commit, sharedDir)
		})
	}
	return builds
}()

// withEachRelease runs a test with the program of each release.
// Without the history it skips, also in CI, whose clones may be shallow.
func withEachRelease(t *testing.T, test func(t *testing.T, release string)) {
	slow(t)
	for _, commit := range rig.Releases {
		t.Run(commit, func(t *testing.T) {
			release, err := releaseBuilds[commit]()
			if errors.Is(err, rig.ErrNoHistory) {
				t.Skip(err)
			}
			rig.Need(t, err)
			test(t, release)
		})
	}
}
