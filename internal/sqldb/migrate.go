package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
)

const (
	// MigrationsTable lists the steps that a ledger has had.
	MigrationsTable = "dibs_migrations"
	// MigrationWait bounds the wait for another node's migration, and for each lock in one.
	MigrationWait = 5 * time.Minute
)

var errOlder = errors.New("it has not been set up for this version of Dibs; run dibs serve on it first")

// Migrations are a dialect's steps from an empty database to this version's format.
type Migrations struct {
	Dialect goose.Dialect
	// Files has them in its folder "migrations".
	Files fs.FS
	// TryLock keeps other nodes from migrating until its transaction has ended and its connection is closed.
	// It does not wait, and gives whether it worked.
	TryLock string
}

// Run brings a database to this version's format, and closes it. With readOnly it only checks.
func (m Migrations) Run(ctx context.Context, db *sql.DB, readOnly bool) error {
	defer func() { _ = db.Close() }()
	files, err := fs.Sub(m.Files, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(m.Dialect, db, files, goose.WithTableName(MigrationsTable))
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	known := sources[len(sources)-1].Version

	// goose would create its table just to read it. A failure here is met again below.
	var stored int64
	err = db.QueryRowContext(ctx, `SELECT MAX(version_id) FROM `+MigrationsTable).Scan(&stored)
	switch {
	case stored > known:
		return ErrNewer
	case stored == known:
		return nil
	case readOnly && err != nil:
		return fmt.Errorf("%w (%w)", errOlder, err)
	case readOnly:
		return errOlder
	}
	return m.upgrade(ctx, db, provider)
}

// upgrade runs the missing steps, while no other node does.
func (m Migrations) upgrade(ctx context.Context, db *sql.DB, provider *goose.Provider) error {
	if m.TryLock != "" {
		holder, err := m.lock(ctx, db)
		if err != nil {
			return err
		}
		defer func() { _ = holder.Rollback() }()
	}
	if _, err := provider.Up(ctx); err != nil {
		if partial, ok := errors.AsType[*goose.PartialError](err); ok {
			err = partial.Err
		}
		return fmt.Errorf("its tables cannot be set up: %w", err)
	}
	return nil
}

// lock returns the transaction that holds the lock. Between tries it is in none,
// so that behind a pooler the nodes that wait cannot take all the connections.
func (m Migrations) lock(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	for began := time.Now(); time.Since(began) < MigrationWait; time.Sleep(100 * time.Millisecond) {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return nil, err
		}
		var locked bool
		err = tx.QueryRowContext(ctx, m.TryLock).Scan(&locked)
		if locked {
			return tx, nil
		}
		if err := errors.Join(err, tx.Rollback()); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("another node has been upgrading it for minutes; start this one when that has finished")
}
