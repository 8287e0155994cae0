package app

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dibs/internal/sqldb"
	"dibs/internal/sqldb/sqlite"
)

var errNotSQLite = errors.New("this is only for SQLite; with --db, use the database's own tools, such as pg_dump or mysqldump")

// Backup writes a zip file of the ledger and the secrets, those given or else those kept.
// It returns the variables of those that it found in neither place.
func (st Storage) Backup(ctx context.Context, file string, given Secrets) (lacks []string, err error) {
	found := map[secret]string{}
	for s, value := range map[secret]string{adminKey: given.AdminKey, buyerSecret: given.BuyerSecret} {
		if value == "" && s.missing(st) || st.DB != "" {
			lacks = append(lacks, s.variable)
		} else if found[s], err = s.find(st, value); err != nil {
			return nil, err
		}
	}
	slices.Sort(lacks)
	return lacks, st.pack(ctx, file, found)
}

func (st Storage) pack(ctx context.Context, file string, secrets map[secret]string) error {
	if st.DB != "" {
		return errNotSQLite
	}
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
	if err := errors.Join(os.Mkdir(parts.Data, 0o700), sqlite.Copy(ctx, st.LedgerPath(), parts.LedgerPath())); err != nil {
		return fmt.Errorf("cannot copy the ledger: %w", err)
	}
	for s, value := range secrets {
		if err := writeSynced(s.path(parts), strings.NewReader(value+"\n")); err != nil {
			return err
		}
	}
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	go func() {
		archive := zip.NewWriter(writer)
		_ = writer.CloseWithError(errors.Join(archive.AddFS(os.DirFS(parts.Data)), archive.Close()))
	}()
	whole := filepath.Join(dir, "whole")
	if err := writeSynced(whole, reader); err != nil {
		return err
	}
	return os.Rename(whole, file)
}

func writeSynced(path string, from io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600) //nolint:gosec // the operator's own path
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Sync(), file.Close())
}

// Restore unpacks a backup into the data folder, which must be empty or missing, and is left so after an error.
func (st Storage) Restore(ctx context.Context, file string) (err error) {
	if st.DB != "" {
		return errNotSQLite
	}
	present, missing := os.ReadDir(st.Data)
	if len(present) > 0 {
		return fmt.Errorf("%s is not empty; move it away, or choose another folder with --data", st.Data)
	}
	unpacked := Storage{Data: filepath.Join(st.Data, "restoring")}
	if err := os.MkdirAll(unpacked.Data, 0o700); err != nil {
		return err
	}
	defer func() {
		if _ = os.RemoveAll(unpacked.Data); err != nil && errors.Is(missing, fs.ErrNotExist) {
			_ = os.Remove(st.Data)
		}
	}()
	names, err := unpacked.unpack(ctx, file)
	if err != nil {
		return fmt.Errorf("%s is damaged or is no backup, so nothing was restored (%w)", file, err)
	}
	for _, name := range names {
		err = cmp.Or(err, os.Rename(filepath.Join(unpacked.Data, name), filepath.Join(st.Data, name)))
	}
	return err
}

// unpack returns the names of the files, the ledger last.
func (st Storage) unpack(ctx context.Context, file string) (names []string, err error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	for _, name := range []string{adminKey.file, buyerSecret.file, filepath.Base(st.LedgerPath())} {
		part, err := archive.Open(name)
		if errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(name, ".db") {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := errors.Join(writeSynced(filepath.Join(st.Data, name), part), part.Close()); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	if err := sqlite.Revive(ctx, st.LedgerPath()); err != nil {
		return nil, err
	}
	l, err := st.OpenLedger(ctx, sqldb.Options{})
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	return names, l.Close()
}
