package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"dibs/internal/ledger"
	"dibs/internal/ledger/sqlite"
)

// LedgerPath is where the SQLite ledger is.
func (st Storage) LedgerPath() string { return filepath.Join(st.Data, "ledger.db") }

// ReadLedger opens the ledger for reading, beside a running node or without one.
func (st Storage) ReadLedger(ctx context.Context) (*ledger.Ledger, error) {
	if _, err := os.Stat(st.LedgerPath()); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no ledger in %s; point --data at the folder that dibs serve uses", st.Data)
	}
	return st.open(ctx, true, nil)
}

func (st Storage) open(ctx context.Context, readOnly bool, clock func() time.Time) (*ledger.Ledger, error) {
	l, err := sqlite.Open(ctx, st.LedgerPath(), sqlite.Options{ReadOnly: readOnly, Clock: clock})
	if err != nil {
		return nil, fmt.Errorf("cannot open the ledger %s: %w", st.LedgerPath(), err)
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
