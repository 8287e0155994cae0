package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"dibs/internal/sqldb"
	"dibs/internal/sqldb/mysql"
	"dibs/internal/sqldb/postgres"
	"dibs/internal/sqldb/sqlite"
	"dibs/internal/store"
)

// LedgerPath is where the SQLite ledger is.
func (st Storage) LedgerPath() string { return filepath.Join(st.Data, "ledger.db") }

// HasLedger reports whether the flags lead to one.
func (st Storage) HasLedger() bool {
	_, err := os.Stat(st.LedgerPath())
	return st.DB != "" || !errors.Is(err, fs.ErrNotExist)
}

func (st Storage) errNoLedger() error {
	return fmt.Errorf("there is no ledger in %s; point --data at the folder that dibs serve uses, or give its --db",
		st.Data)
}

// ReadLedger opens the ledger for reading, beside a running node or without one.
func (st Storage) ReadLedger(ctx context.Context) (*store.Store, error) {
	if !st.HasLedger() {
		return nil, st.errNoLedger()
	}
	return st.OpenLedger(ctx, sqldb.Options{ReadOnly: true, Log: slog.New(slog.DiscardHandler)})
}

// OpenLedger opens the ledger in the back end that the flags name.
func (st Storage) OpenLedger(ctx context.Context, opts sqldb.Options) (*store.Store, error) {
	if st.DB == "" {
		db, err := sqlite.Open(ctx, st.LedgerPath(), opts)
		if err != nil {
			return nil, errCannotOpen(st.LedgerPath(), err)
		}
		return store.New(opts.Wrapped(db)), nil
	}
	u, err := sqldb.ParseURL(strings.TrimSpace(st.DB))
	if err != nil {
		return nil, err
	}
	var db *sqldb.DB
	switch u.Scheme {
	case "postgres", "postgresql":
		db, err = postgres.Open(ctx, u, opts)
	case "mysql", "mariadb":
		db, err = mysql.Open(ctx, u, opts)
	default:
		return nil, errors.New("--db must begin with postgres:// or mysql://; leave it out for SQLite")
	}
	if err != nil {
		return nil, errCannotOpen(u.Host+u.Path, err)
	}
	return store.New(opts.Wrapped(db)), nil
}

func errCannotOpen(name string, cause error) error {
	return fmt.Errorf("cannot open the ledger %s: %w", name, cause)
}

// lock makes the data folder if need be, and keeps other nodes out of it. The
// system releases the lock when the process dies.
func (st Storage) lock() (*flock.Flock, error) {
	lock := flock.New(filepath.Join(st.Data, "lock"))
	held := false
	err := os.MkdirAll(st.Data, 0o700)
	if err == nil {
		held, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the folder %s (%w); choose another with --data", st.Data, err)
	}
	if !held {
		return nil, fmt.Errorf("another dibs serve is using %s; stop it, or choose another folder with --data",
			st.Data)
	}
	return lock, nil
}
