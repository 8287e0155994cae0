// Package store has the queries that keep the ledger, one file for each subject. They are written once, for every
// database that sqldb opens. A method returns a *sale.Error for what does not exist; any other error is a failure.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/engine/readiness"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

// Store is the ledger. Each use case declares the few of its methods that it calls.
type Store struct {
	db    *sqldb.DB
	sales saleLocks
	// tail is nil on a shared ledger.
	tail *tail
}

// New returns the ledger in a database.
func New(db *sqldb.DB) *Store {
	st := &Store{db: db, sales: saleLocks{byKey: map[sale.Key]*saleLock{}}}
	if !db.Shared() {
		st.tail = newTail()
	}
	return st
}

// Close releases the database.
func (st *Store) Close() error { return st.db.Close() }

// Shared reports whether other nodes commit too.
func (st *Store) Shared() bool { return st.db.Shared() }

// Now reads the ledger's clock. It fails once the ledger has been found damaged, which is how a node learns of that.
func (st *Store) Now(ctx context.Context) (time.Time, error) {
	if damage := st.db.Files().Damage(); damage != nil {
		return time.Time{}, nameDamage(damage)
	}
	now, err := st.db.Now(ctx)
	return now, asOutdated(err)
}

// asOutdated puts a newer format into the engine's words, and leaves any other error as it is.
func asOutdated(err error) error {
	if errors.Is(err, sqldb.ErrNewer) {
		return readiness.ErrOutdated
	}
	return err
}

// Identity tells this ledger from every other.
func (st *Store) Identity(ctx context.Context) (identity string, err error) {
	err = st.db.Watcher(ctx).Each(sqldb.ScanInto(&identity), `SELECT identity FROM dibs_ledger`)
	return identity, err
}

// Probe writes something, to learn whether writing works.
func (st *Store) Probe(ctx context.Context) error { return st.write(ctx, lockLedger) }

// lockLedger changes the ledger's one row, so transactions that begin with it run one at a time.
func lockLedger(s *sqldb.Session) error { return s.Exec(`UPDATE dibs_ledger SET probes = probes + 1`) }

// write runs a transaction that may change something, and that is no sale's own.
func (st *Store) write(ctx context.Context, run func(*sqldb.Session) error) error {
	return st.writeFor(ctx, 0, run)
}

// writeFor runs a transaction in a sale's share of the connections.
// A row that the schema refuses gives commit.ErrRejected, and too long a wait for others sale.ErrBusy.
func (st *Store) writeFor(ctx context.Context, key sale.Key, run func(*sqldb.Session) error) error {
	err := st.db.Write(ctx, sqldb.Owner(key), run)
	if errors.Is(err, sqldb.ErrBusy) {
		return fmt.Errorf("%w: %w", sale.ErrBusy, err)
	}
	if fault := st.db.Classify(err); fault == sqldb.FaultDuplicate || fault == sqldb.FaultConstraint {
		return fmt.Errorf("%w: %w", commit.ErrRejected, err)
	}
	return nameDamage(asOutdated(err))
}

// exec runs one statement in a transaction of its own.
func (st *Store) exec(ctx context.Context, statement string, args ...any) error {
	return st.write(ctx, func(s *sqldb.Session) error { return s.Exec(statement, args...) })
}
