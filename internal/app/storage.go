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

	"dibs/internal/ledger"
	"dibs/internal/ledger/mysql"
	"dibs/internal/ledger/postgres"
	"dibs/internal/ledger/sqlite"
)

// LedgerPath is where the SQLite ledger is.
func (st Storage) LedgerPath() string { return filepath.Join(st.Data, "ledger.db") }

// HasLedger reports whether the flags lead to one.
func (st Storage) HasLedger() bool {
	_, err := os.Stat(st.LedgerPath())
	return st.DB != "" || !errors.Is(err, fs.ErrNotExist)
}

func (st Storage) errNoLedger() error {
	return fmt.Errorf("there is no ledger in %s; point --data at the folder that dibs serve uses, or give its --db", st.Data)
}

// ReadLedger opens the ledger for reading, beside a running node or without one.
func (st Storage) ReadLedger(ctx context.Context) (*ledger.Ledger, error) {
	if !st.HasLedger() {
		return nil, st.errNoLedger()
	}
	return st.OpenLedger(ctx, ledger.Options{ReadOnly: true, Log: slog.New(slog.DiscardHandler)})
}

// OpenLedger opens the ledger in the back end that the flags name.
func (st Storage) OpenLedger(ctx context.Context, opts ledger.Options) (l *ledger.Ledger, err error) {
	name := st.LedgerPath()
	if st.DB == "" {
		l, err = sqlite.Open(ctx, name, opts)
	} else {
		u, parseErr := ledger.ParseURL(strings.TrimSpace(st.DB))
		if parseErr != nil {
			return nil, parseErr
		}
		switch name = u.Host + u.Path; u.Scheme {
		case "postgres", "postgresql":
			l, err = postgres.Open(ctx, u, opts)
		case "mysql", "mariadb":
			l, err = mysql.Open(ctx, u, opts)
		default:
			return nil, errors.New("--db must begin with postgres:// or mysql://; leave it out for SQLite")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the ledger %s: %w", name, err)
	}
	return l, nil
}

// lock makes the data folder if need be, and keeps other nodes out of it. The
// system releases the lock when the process dies.
func (st Storage) lock() (*flock.Flock, error) {
	lock, held := flock.New(filepath.Join(st.Data, "lock")), false
	err := os.MkdirAll(st.Data, 0o700)
	if err == nil {
		held, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the folder %s (%w); choose another with --data", st.Data, err)
	}
	if !held {
		return nil, fmt.Errorf("another dibs serve is using %s; stop it, or choose another folder with --data", st.Data)
	}
	return lock, nil
}
