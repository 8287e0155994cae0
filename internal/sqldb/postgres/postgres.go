// Package postgres opens a ledger on a PostgreSQL server.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"dibs/internal/sqldb"
)

// now is NULL on a standby, to which a pooler may have been pointed since a connection was made.
const now = `CASE WHEN NOT pg_is_in_recovery() THEN CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT) END`

// Open opens the ledger in a database. Unless it is read-only, it is created and migrated as needed.
func Open(ctx context.Context, address *url.URL, opts sqldb.Options) (*sqldb.DB, error) {
	config, err := configure(address)
	if err != nil {
		return nil, err
	}
	server := &connector{config: config, anyServer: opts.ReadOnly}
	setup := server.openForSetup()
	if err := check(ctx, setup, opts.Log); err != nil {
		return nil, errors.Join(explain(err), setup.Close())
	}
	if err := migrations.Run(ctx, setup, opts.ReadOnly); err != nil {
		return nil, explain(err)
	}
	writers, readers := opts.Shares()
	writer := newPool(server, writing, writers, nil)
	// Only the readers need it. What the watchers read can turn a buyer away, but tells nobody of an order.
	var durable *barrier
	if !opts.ReadOnly {
		durable = newBarrier(writer)
	}
	return sqldb.New(sqldb.Backend{
		Writer:  writer,
		Reader:  newPool(server, reading, readers, durable),
		Watcher: newPool(server, reading, sqldb.Watchers, nil),
		Dialect: dialect{},
		Format:  sqldb.LastMigration(migrationFiles),
		Shared:  true,
		Now:     now,
		Clock:   opts.Clock,
	}), nil
}

// check refuses a server that cannot keep a ledger, and warns of one that may lose it.
func check(ctx context.Context, db *sql.DB, log *slog.Logger) error {
	var number int
	var version, encoding, fsync, fullPages string
	const query = `SELECT current_setting('server_version_num')::int, current_setting('server_version'),
		current_setting('server_encoding'), current_setting('fsync'), current_setting('full_page_writes')`
	err := db.QueryRowContext(ctx, query).Scan(&number, &version, &encoding, &fsync, &fullPages)
	switch {
	case err != nil:
		return err
	case number < 140000:
		return sqldb.TooOld("PostgreSQL", version, "14")
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return fmt.Errorf("its encoding is %s, which cannot hold every name; create it with ENCODING 'UTF8'", encoding)
	}
	if fsync != "on" {
		sqldb.WarnNotDurable(log, "fsync", "on")
	}
	if fullPages != "on" {
		sqldb.WarnNotDurable(log, "full_page_writes", "on")
	}
	return nil
}

// explain words a failure to start as one line.
func explain(err error) error {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch cause.Code {
		case "28P01": // invalid_password
			return sqldb.ErrPassword
		case "3D000": // invalid_catalog_name
			return sqldb.ErrNoDatabase
		case "42501": // insufficient_privilege
			return fmt.Errorf("%s; make this user the database's owner", cause.Message)
		case "42P01": // undefined_table, which the migrations have explained
			return err
		}
		return fmt.Errorf("the server says: %s", cause.Message)
	}
	if errors.Is(err, sqldb.ErrReplica) {
		return sqldb.ErrReplica
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return sqldb.Unreachable(cause.Err)
	}
	if cause, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		first, _, _ := strings.Cut(cause.Unwrap().Error(), "\n")
		return sqldb.Unreachable(errors.New(first))
	}
	return err
}
