// Package store has the queries that keep the ledger, one file for each subject. They are written once, for every
// database that sqldb opens. A method returns a *sale.Error for what does not exist; any other error is a failure.
package store

import (
	"context"
	"fmt"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sqldb"
)

// Store is the ledger. Each use case declares the few of its methods that it calls.
type Store struct{ db *sqldb.DB }

// New returns the ledger in a database.
func New(db *sqldb.DB) *Store { return &Store{db: db} }

// Close releases the database.
func (st *Store) Close() error { return st.db.Close() }

// Shared reports whether other nodes commit too.
func (st *Store) Shared() bool { return st.db.Shared() }

// Now reads the ledger's clock.
func (st *Store) Now(ctx context.Context) (time.Time, error) { return st.db.Now(ctx) }

// Identity tells this ledger from every other.
func (st *Store) Identity(ctx context.Context) (identity string, err error) {
	err = st.db.Reader(ctx).Each(sqldb.ScanInto(&identity), `SELECT identity FROM dibs_ledger`)
	return identity, err
}

// Probe writes something, to learn whether writing works.
func (st *Store) Probe(ctx context.Context) error { return st.write(ctx, lockLedger) }

// lockLedger changes the ledger's one row, so transactions that begin with it run one at a time.
func lockLedger(s *sqldb.Session) error { return s.Exec(`UPDATE dibs_ledger SET probes = probes + 1`) }

// write runs a transaction that may change something. A row that the schema refuses gives commit.ErrRejected.
func (st *Store) write(ctx context.Context, run func(*sqldb.Session) error) error {
	err := st.db.Write(ctx, run)
	if fault := st.db.Classify(err); fault == sqldb.FaultDuplicate || fault == sqldb.FaultConstraint {
		return fmt.Errorf("%w: %w", commit.ErrRejected, err)
	}
	return err
}

// exec runs one statement in a transaction of its own.
func (st *Store) exec(ctx context.Context, statement string, args ...any) error {
	return st.write(ctx, func(s *sqldb.Session) error { return s.Exec(statement, args...) })
}
