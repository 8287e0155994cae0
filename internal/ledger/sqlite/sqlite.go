// Package sqlite opens a ledger in one SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"

	"dibs/internal/ledger"
)

//go:embed migrations/*.sql
var migrations embed.FS

// readers bounds the connections that read beside the one that writes.
const readers = 8

// Options say how to open a ledger.
type Options struct {
	// ReadOnly opens an existing ledger beside the node that owns it.
	ReadOnly bool
	// Clock is the time by which the ledger decides; nil means time.Now.
	Clock func() time.Time
}

// Open opens the ledger at path. Unless it is read-only, it is created and migrated as needed.
func Open(ctx context.Context, path string, opts Options) (*ledger.Ledger, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	read := url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(5000)", "query_only(1)"}}
	write := read
	if !opts.ReadOnly {
		if err := createPrivate(path); err != nil {
			return nil, err
		}
		// Where the system lacks fdatasync, fsync does as well, only slower.
		_, _ = sqlite.Fdatasync(true)
		write = url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": {
			"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)",
			"fullfsync(1)", // on macOS, fsync alone stops at the drive's cache
			"cache_size(-32768)",
			// A checkpoint writes a page once, however often it changed, so rare ones cost less.
			"wal_autocheckpoint(8000)", "journal_size_limit(67108864)",
		}}
	}
	db := ledger.Database{Dialect: dialect{}, Clock: opts.Clock}
	if db.Clock == nil {
		db.Clock = time.Now
	}
	if db.Writer, err = pool(path, write, 1); err != nil {
		return nil, err
	}
	if db.Reader, err = pool(path, read, readers); err != nil {
		return nil, errors.Join(err, db.Writer.Close())
	}
	l := ledger.New(db)
	if err := migrate(ctx, db.Writer, opts.ReadOnly); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// createPrivate makes a missing file for its owner alone; SQLite gives its other
// files the same mode. It leaves an existing one unopened, because closing any
// descriptor of a file drops all of the process's locks on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600) //nolint:gosec // the operator's own path
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func pool(path string, params url.Values, size int) (*sql.DB, error) {
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: params.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db, nil
}

func migrate(ctx context.Context, db *sql.DB, readOnly bool) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files, goose.WithTableName(ledger.MigrationsTable))
	if err != nil {
		return err
	}
	return ledger.Migrate(ctx, provider, readOnly)
}
