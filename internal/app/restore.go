package app

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"dibs/internal/sqldb"
	"dibs/internal/sqldb/sqlite"
)

// Restore unpacks a backup into the data folder, which must be empty or missing, and is left so after an error.
func (st Storage) Restore(ctx context.Context, file string) (err error) {
	if st.DB != "" {
		return errNotSQLite
	}
	present, err := os.ReadDir(st.Data)
	wasMissing := errors.Is(err, fs.ErrNotExist)
	if len(present) > 0 {
		return fmt.Errorf("%s is not empty; move it away, or choose another folder with --data", st.Data)
	}
	unpacked := Storage{Data: filepath.Join(st.Data, "restoring")}
	if err := os.MkdirAll(unpacked.Data, 0o700); err != nil {
		return err
	}
	defer func() {
		_ = os.RemoveAll(unpacked.Data)
		if err != nil && wasMissing {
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

// unpack returns the names of the files, in the order in which they may appear.
func (st Storage) unpack(ctx context.Context, file string) (names []string, err error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	ledgerFile := filepath.Base(st.LedgerPath())
	for _, name := range []string{adminKey.file, buyerSecret.file, settingsKey.file, ledgerFile} {
		part, err := archive.Open(name)
		if errors.Is(err, fs.ErrNotExist) && name != ledgerFile {
			continue // a backup may lack a secret
		}
		if err != nil {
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
	ledger, err := st.OpenLedger(ctx, sqldb.Options{})
	if err != nil {
		return nil, errors.Unwrap(err) // without the name of the temporary file
	}
	return append(names, sqlite.UsedMark), ledger.Close()
}
