package app

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"dibs/internal/sqldb/sqlite"
)

var errNotSQLite = errors.New("this is only for SQLite; " +
	"with --db, use the database's own tools, such as pg_dump or mysqldump")

// Backup writes a zip file of the ledger and the secrets, those given or else those kept.
// It returns the variables of those that it found in neither place.
func (st Storage) Backup(ctx context.Context, file string, given Secrets) (lacks []string, err error) {
	if st.DB != "" {
		return nil, errNotSQLite
	}
	found := map[secret]string{}
	for _, s := range given.each() {
		if s.value == "" && s.missing(st) {
			lacks = append(lacks, s.variable)
			continue
		}
		found[s.secret], err = s.find(st, s.value)
		if err != nil {
			return nil, err
		}
	}
	return lacks, st.pack(ctx, file, found)
}

// downloadFolder is in the data folder, and has a backup while the console sends it.
const downloadFolder = "downloading"

// writeBackup makes a backup in the data folder, copies it to w, and removes it.
func (st Storage) writeBackup(ctx context.Context, w io.Writer, secrets Secrets) error {
	dir := filepath.Join(st.Data, downloadFolder)
	// A crash may have left the last one.
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "backup.zip")
	if _, err := st.Backup(ctx, path, secrets); err != nil {
		return err
	}
	file, err := os.Open(path) //nolint:gosec // It is in the data folder.
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}

// pack gathers the parts in a folder beside the file, so that the file appears whole or not at all.
func (st Storage) pack(ctx context.Context, file string, secrets map[secret]string) error {
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists; choose another name", file)
	}
	if !st.HasLedger() {
		return st.errNoLedger()
	}
	dir, err := os.MkdirTemp(filepath.Dir(file), ".dibs-backup-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	parts := Storage{Data: filepath.Join(dir, "parts")}
	err = errors.Join(os.Mkdir(parts.Data, 0o700), sqlite.Copy(ctx, st.LedgerPath(), parts.LedgerPath()))
	if err != nil {
		return fmt.Errorf("cannot copy the ledger: %w", err)
	}
	for s, value := range secrets {
		if err := writeSynced(s.path(parts), strings.NewReader(value+"\n")); err != nil {
			return err
		}
	}
	whole := filepath.Join(dir, "whole")
	if err := writeZip(whole, parts.Data); err != nil {
		return err
	}
	return os.Rename(whole, file)
}

func writeZip(path, folder string) error {
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	go func() {
		archive := zip.NewWriter(writer)
		_ = writer.CloseWithError(errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close()))
	}()
	return writeSynced(path, reader)
}

func writeSynced(path string, from io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600) //nolint:gosec // the operator's own path
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Sync(), file.Close())
}

// backupWriter is nil for a database server, which has its own tools.
func (n *Node) backupWriter(st Storage) func(context.Context, io.Writer) error {
	if st.DB != "" {
		return nil
	}
	return func(ctx context.Context, w io.Writer) error { return st.writeBackup(ctx, w, n.Secrets) }
}
