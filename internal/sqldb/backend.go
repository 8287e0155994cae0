package sqldb

import (
	"errors"
	"log/slog"
	"time"
)

// Options say how to open a database.
type Options struct {
	// ReadOnly opens an existing ledger beside its nodes, and migrates nothing.
	ReadOnly bool
	// Connections bounds those to a database server.
	Connections int
	// Clock stands in for the database's clock.
	Clock func() time.Time
	// Wrap, unless it is nil, stands between the DB and its back end, as a test does to inject faults.
	Wrap func(Backend) Backend
	// Log hears of settings that endanger the promises.
	Log *slog.Logger
}

// Wrapped applies Wrap to a database that has just been opened.
func (o Options) Wrapped(db *DB) *DB {
	if o.Wrap != nil {
		db.backend = o.Wrap(db.backend)
	}
	return db
}

// Backend is what a database's own package hands to New.
type Backend struct {
	// Writer runs the transactions that change something, at READ COMMITTED or
	// alone. A transaction of the other two sees one moment. Watcher is kept for
	// the short reads that keep a node current, so that none waits behind a list.
	Writer, Reader, Watcher Pool
	Dialect                 Dialect
	// Format is the number of the last migration that this version has.
	Format int64
	// Shared says that other processes write too, so rows must be locked.
	Shared bool
	// Files is nil for a server.
	Files Files
	// Now is SQL for the time in microseconds, or NULL on a server that has become a replica.
	Now string
	// Clock, unless it is nil, counts instead of the time that Now gives.
	Clock func() time.Time
}

// Close releases the pools.
func (b Backend) Close() error {
	return errors.Join(b.Watcher.Close(), b.Reader.Close(), b.Writer.Close(), b.files().Close())
}

func (b Backend) disconnect() {
	for _, pool := range []Pool{b.Writer, b.Reader, b.Watcher} {
		pool.Disconnect()
	}
}
