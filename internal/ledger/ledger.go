// Package ledger keeps sales and orders in a SQL database. The flow of every
// transaction is here, once; a Dialect holds what differs between databases.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"dibs/internal/engine"
)

// Dialect is what a database does in its own way.
type Dialect interface {
	// Write stores rows in bulk.
	Write(ctx context.Context, tx *sql.Tx, table Table, rows []Row) error
	// Classify says what kind of error the driver returned.
	Classify(err error) Fault
}

// Fault is a kind of database error that the flow reacts to.
type Fault int

// The kinds of fault.
const (
	FaultOther Fault = iota
	// FaultDuplicate is a row that repeats a unique key.
	FaultDuplicate
	// FaultConstraint is a row that any other constraint refuses.
	FaultConstraint
)

// Database is an opened database, as a dialect's package hands it over.
type Database struct {
	// Writer runs the transactions that change something, and Reader the rest.
	Writer, Reader *sql.DB
	Dialect        Dialect
	// Clock is the time by which the ledger decides.
	Clock func() time.Time
}

// Ledger implements engine.Ledger.
type Ledger struct {
	db Database
}

// New makes a ledger of a database that has been migrated.
func New(db Database) *Ledger { return &Ledger{db: db} }

// Close releases the database.
func (l *Ledger) Close() error {
	return errors.Join(l.db.Reader.Close(), l.db.Writer.Close())
}

// Now implements engine.Ledger.
func (l *Ledger) Now(context.Context) (time.Time, error) {
	return l.db.Clock().UTC(), nil
}

// Probe implements engine.Ledger.
func (l *Ledger) Probe(ctx context.Context) error {
	return l.write(ctx, session.probe)
}

func (s session) probe() error { return s.exec(`UPDATE ledger SET probes = probes + 1`) }

// write runs a transaction that may change something.
func (l *Ledger) write(ctx context.Context, run func(session) error) error {
	err := l.transaction(ctx, l.db.Writer, nil, run)
	if fault := l.db.Dialect.Classify(err); fault == FaultDuplicate || fault == FaultConstraint {
		return fmt.Errorf("%w: %w", engine.ErrRejected, err)
	}
	return err
}

// snapshot runs reads that must all see the same moment.
func (l *Ledger) snapshot(ctx context.Context, run func(session) error) error {
	return l.transaction(ctx, l.db.Reader, &sql.TxOptions{ReadOnly: true}, run)
}

// reader is for a read of one statement.
func (l *Ledger) reader(ctx context.Context) session {
	return session{ctx: ctx, db: l.db.Reader, dialect: l.db.Dialect}
}

func (l *Ledger) transaction(ctx context.Context, db *sql.DB, opts *sql.TxOptions, run func(session) error) error {
	tx, err := db.BeginTx(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := run(session{ctx: ctx, db: tx, tx: tx, dialect: l.db.Dialect}); err != nil {
		return err
	}
	return tx.Commit()
}
