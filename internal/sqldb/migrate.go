package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

const migrationsTable = "dibs_migrations"

var errOlder = errors.New("it has not been set up for this version of Dibs; run dibs serve on it first")

// Migrations are a dialect's steps from an empty database to this version's format.
type Migrations struct {
	Dialect goose.Dialect
	// Files has them in its folder "migrations".
	Files fs.FS
	// Lock waits until no other node is migrating, and keeps them out until its
	// connection closes. Where it gives a row, 1 means success.
	Lock string
}

// Run brings a database to this version's format, and closes it. With readOnly it only checks.
func (m Migrations) Run(ctx context.Context, db *sql.DB, readOnly bool) error {
	defer func() { _ = db.Close() }()
	files, err := fs.Sub(m.Files, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(m.Dialect, db, files, goose.WithTableName(migrationsTable))
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	known := sources[len(sources)-1].Version

	// goose would create its table just to read it. A failure here is met again below.
	var stored int64
	err = db.QueryRowContext(ctx, `SELECT MAX(version_id) FROM `+migrationsTable).Scan(&stored)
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
	if m.Lock != "" {
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		var locked int
		err = conn.QueryRowContext(ctx, m.Lock).Scan(&locked)
		if err != nil || locked != 1 {
			return errors.New("another node has been upgrading it for minutes; start this one when that has finished")
		}
	}
	if _, err := provider.Up(ctx); err != nil {
		if partial, ok := errors.AsType[*goose.PartialError](err); ok {
			err = partial.Err
		}
		return fmt.Errorf("its tables cannot be set up: %w", err)
	}
	return nil
}
