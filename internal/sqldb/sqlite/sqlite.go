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

	"dibs/internal/sqldb"
)

//go:embed migrations/*.sql
var migrations embed.FS

// readers bounds the connections that read for requests.
const readers = 6

// Open opens the ledger at path. Unless it is read-only, it is created and migrated as needed.
func Open(ctx context.Context, path string, opts sqldb.Options) (*sqldb.DB, error) {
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
	if opts.Clock == nil {
		opts.Clock = time.Now
	}
	writer := connect(path, write)
	backend := sqldb.Backend{
		Writer:  sqldb.NewStdPool(writer, dialect{}, 1, 0),
		Reader:  sqldb.NewStdPool(connect(path, read), dialect{}, readers, 0),
		Watcher: sqldb.NewStdPool(connect(path, read), dialect{}, sqldb.Watchers, 0),
		Dialect: dialect{},
		Format:  sqldb.LastMigration(migrations),
		Scrub:   func(ctx context.Context) error { return scrub(ctx, writer) },
		Now:     "1", // any value but NULL, since Clock counts
		Clock:   opts.Clock,
	}
	steps := sqldb.Migrations{Dialect: goose.DialectSQLite3, Files: migrations}
	if err := steps.Run(ctx, connect(path, write), opts.ReadOnly); err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	return sqldb.New(backend), nil
}

// scrub rewrites the file and empties the log. Until a backup or another long read ends, the old pages must stay.
func scrub(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	var busy bool
	err := db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int64), new(int64))
	if busy {
		return sqldb.ErrStillRead
	}
	return err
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

func connect(path string, params url.Values) *sql.DB {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	urlPath := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	dsn := url.URL{Scheme: "file", Path: urlPath, RawQuery: params.Encode()}
	connector, _ := sqlite.NewConnector(dsn.String()) // the address is well formed
	return sql.OpenDB(cachingConnector{connector})
}
