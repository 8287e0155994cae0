// Package sqlite opens a ledger in one SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"

	"dibs/internal/sqldb"
)

//go:embed migrations/*.sql
var migrations embed.FS

var steps = sqldb.Migrations{Dialect: goose.DialectSQLite3, Files: migrations}

// readers bounds the connections that read for requests.
const readers = 6

// Open opens the ledger at path. Unless it is read-only, it is created and migrated as needed.
func Open(ctx context.Context, path string, opts sqldb.Options) (*sqldb.DB, error) {
	at, err := locate(path)
	if err != nil {
		return nil, err
	}
	write := readSettings()
	if opts.ReadOnly {
		err = at.inspect(ctx)
	} else {
		// Where the system lacks fdatasync, fsync does as well, only slower.
		_, _ = sqlite.Fdatasync(true)
		write = writeSettings()
		err = at.prepare(ctx)
	}
	if err != nil {
		return nil, err
	}
	if err := steps.Run(ctx, connect(path, write), opts.ReadOnly); err != nil {
		return nil, err
	}
	writer := connect(path, write)
	f := newFiles(at, writer)
	if !opts.ReadOnly {
		if err := f.startWatching(); err != nil {
			return nil, errors.Join(err, writer.Close())
		}
	}
	if opts.Clock == nil {
		opts.Clock = time.Now
	}
	readPool := func(size int) sqldb.Pool {
		return guardedPool{Pool: sqldb.NewStdPool(connect(path, readSettings()), dialect{}, size, 0), files: f}
	}
	return sqldb.New(sqldb.Backend{
		Writer:  guardedPool{Pool: sqldb.NewStdPool(writer, dialect{}, 1, 0), files: f, writes: true},
		Reader:  readPool(readers),
		Watcher: readPool(sqldb.Watchers),
		Dialect: dialect{},
		Format:  sqldb.LastMigration(migrations),
		Files:   f,
		Now:     "1", // any value but NULL, since Clock counts
		Clock:   opts.Clock,
	}), nil
}

func readSettings() url.Values {
	return url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(5000)", "query_only(1)"}}
}

// inspectSettings open the file read-only, so that closing it does not checkpoint the log into a damaged file.
func inspectSettings() url.Values {
	return url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(5000)"}}
}

func writeSettings() url.Values {
	return url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": {
		"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)",
		"fullfsync(1)", // on macOS, fsync alone stops at the drive's cache
		"cache_size(-32768)",
		// A checkpoint writes a page once, however often it changed, so rare ones cost less.
		"wal_autocheckpoint(8000)", "journal_size_limit(67108864)",
		// Scrub relies on a page being zeroed when it is freed. New orders free next to none.
		"secure_delete(ON)",
	}}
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
