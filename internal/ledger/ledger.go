// Package ledger keeps sales and orders in a SQL database. The flow of every
// transaction is here, once; a Dialect holds what differs between databases.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"dibs/internal/engine/commit"
)

// Options say how to open a ledger.
type Options struct {
	// ReadOnly opens an existing ledger beside its nodes, and migrates nothing.
	ReadOnly bool
	// Connections bounds those to a database server.
	Connections int
	// Clock stands in for the database's clock.
	Clock func() time.Time
	// Log hears of settings that endanger the promises.
	Log *slog.Logger
}

// Database is an opened database, as a dialect's package hands it over.
type Database struct {
	// Writer runs the transactions that change something, at READ COMMITTED or
	// alone. A transaction of the other two sees one moment. Watcher is kept for
	// the short reads that keep a node current, so that none waits behind a list.
	Writer, Reader, Watcher Pool
	Dialect                 Dialect
	// Shared says that other processes write too, so rows must be locked.
	Shared bool
	// QueriesAtOnce, if above 1, is how many queries may be sent as one text. Each must begin when the last has ended.
	QueriesAtOnce int
	// Scrub, unless it is nil, clears deleted data out of the files.
	Scrub func(context.Context, *sql.DB) error
	// Now is SQL for the time in microseconds, or NULL on a server that has become a replica.
	// Clock, if there is one, counts instead.
	Now   string
	Clock func() time.Time
}

// Close releases the pools.
func (db Database) Close() error {
	return errors.Join(db.Watcher.Close(), db.Reader.Close(), db.Writer.Close())
}

// Pool is a bounded set of connections.
type Pool struct {
	*sql.DB
	size int
}

// NewPool limits a database to size connections, each closed when it has been idle for a time; 0 means never.
func NewPool(db *sql.DB, size int, idle time.Duration) Pool {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(idle)
	return Pool{db, size}
}

// Ledger implements engine.Ledger.
type Ledger struct {
	db Database
	// long has room for the reads that may go through a whole sale. They leave a connection for the short ones.
	long chan struct{}
}

// New makes a ledger of a database that has been migrated.
func New(db Database) *Ledger { return &Ledger{db: db, long: make(chan struct{}, db.Reader.size-1)} }

// beginLong waits for room for a long read. Call end when it is over.
func (l *Ledger) beginLong(ctx context.Context) (end func(), err error) {
	select {
	case l.long <- struct{}{}:
		return func() { <-l.long }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close releases the database.
func (l *Ledger) Close() error { return l.db.Close() }

// Shared implements engine.Ledger.
func (l *Ledger) Shared() bool { return l.db.Shared }

// Now implements engine.Ledger.
func (l *Ledger) Now(ctx context.Context) (now time.Time, err error) {
	s := l.watcher(ctx)
	err = s.each(func(rows *sql.Rows) error { return rows.Scan((*instant)(&now)) }, `SELECT `+l.db.Now)
	if err == nil && now.IsZero() {
		err = ErrReplica
	}
	if err != nil && l.db.Shared {
		// After a silent failure, each idle connection would cost somebody a timeout.
		for _, pool := range []Pool{l.db.Writer, l.db.Reader, l.db.Watcher} {
			pool.SetMaxIdleConns(0)
			pool.SetMaxIdleConns(pool.size)
		}
	}
	return s.clock(now), err
}

// Identity tells this ledger from every other.
func (l *Ledger) Identity(ctx context.Context) (identity string, err error) {
	err = l.reader(ctx).each(func(rows *sql.Rows) error { return rows.Scan(&identity) }, `SELECT identity FROM dibs_ledger`)
	return identity, err
}

// Probe implements engine.Ledger.
func (l *Ledger) Probe(ctx context.Context) error {
	return l.write(ctx, (*session).probe)
}

func (s *session) probe() error { return s.exec(`UPDATE dibs_ledger SET probes = probes + 1`) }

// write runs a transaction that may change something, and again if it lost a contest for locks.
func (l *Ledger) write(ctx context.Context, run func(*session) error) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := l.transaction(ctx, l.db.Writer, run)
		switch l.db.Dialect.Classify(err) {
		case FaultOther:
			return err
		case FaultDuplicate, FaultConstraint:
			return fmt.Errorf("%w: %w", commit.ErrRejected, err)
		case FaultContention:
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(rand.N(pause)): //nolint:gosec // jitter
		}
	}
}

// reader and watcher are for a read of one statement.
func (l *Ledger) reader(ctx context.Context) *session {
	return &session{Database: &l.db, ctx: ctx, queries: l.db.Reader}
}

func (l *Ledger) watcher(ctx context.Context) *session {
	return &session{Database: &l.db, ctx: ctx, queries: l.db.Watcher}
}

func (l *Ledger) transaction(ctx context.Context, pool Pool, run func(*session) error) error {
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	s := &session{Database: &l.db, ctx: ctx, queries: tx, tx: tx}
	if err := run(s); err != nil {
		return err
	}
	if err := s.flush(); err != nil {
		return err
	}
	return tx.Commit()
}
