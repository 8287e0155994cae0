// Package postgres opens a ledger on a PostgreSQL server.
package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"dibs/internal/sqldb"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	// everyConnection keeps commits durable, and plans on indexes however stale the statistics are.
	everyConnection = `
		SELECT set_config('synchronous_commit', 'on', false) ` +
		`WHERE current_setting('synchronous_commit') IN ('off', 'local');
		SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off;
		 SET jit = off; SET plan_cache_mode = force_generic_plan;`
	reading = `
		SET default_transaction_isolation = 'repeatable read'; SET default_transaction_read_only = on;
		SET idle_in_transaction_session_timeout = '1min'; SET statement_timeout = '1min'`
	migrating = `SET lock_timeout = '5min'; SET statement_timeout = 0`
)

var writing = fmt.Sprintf(`
	SET default_transaction_isolation = 'read committed'; SET lock_timeout = %d;
	SET idle_in_transaction_session_timeout = %[2]d; SET tcp_user_timeout = %[2]d`,
	sqldb.LockWait.Milliseconds(), sqldb.FrozenWait.Milliseconds())

// Open opens the ledger in a database. Unless it is read-only, it is created and migrated as needed.
func Open(ctx context.Context, address *url.URL, opts sqldb.Options) (*sqldb.DB, error) {
	config, err := configure(address, opts.ReadOnly)
	if err != nil {
		return nil, err
	}
	setup := connect(config, migrating)
	if err := check(ctx, setup, opts.Log); err != nil {
		return nil, errors.Join(explain(err), setup.Close())
	}
	steps := sqldb.Migrations{
		Dialect: goose.DialectPostgres,
		Files:   migrations,
		Lock:    `SELECT 1 FROM pg_advisory_lock(1684628083)`,
	}
	if err := steps.Run(ctx, setup, opts.ReadOnly); err != nil {
		return nil, explain(err)
	}
	writers, readers := opts.Shares()
	return sqldb.New(sqldb.Backend{
		Writer:  sqldb.NewStdPool(connect(config, everyConnection+writing), dialect{}, writers, time.Minute),
		Reader:  sqldb.NewStdPool(connect(config, everyConnection+reading), dialect{}, readers, time.Minute),
		Watcher: sqldb.NewStdPool(connect(config, everyConnection+reading), dialect{}, sqldb.Watchers, time.Minute),
		Dialect: dialect{},
		Format:  sqldb.LastMigration(migrations),
		Shared:  true,
		Now:     `CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)`,
		Clock:   opts.Clock,
	}), nil
}

func configure(address *url.URL, readOnly bool) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(address.String())
	if err != nil {
		// The error itself repeats the address.
		return nil, fmt.Errorf("an option after the ? in --db is wrong (%w); correct it", errors.Unwrap(err))
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = sqldb.ConnectWait
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "dibs"
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if !readOnly {
		config.ValidateConnect = requirePrimary
	}
	config.DialFunc = refuseCancels(config.DialFunc)
	return config, nil
}

// requirePrimary refuses a replica, because a refusal that rested on one could hide an order.
func requirePrimary(ctx context.Context, conn *pgconn.PgConn) error {
	if pgconn.ValidateConnectTargetSessionAttrsReadWrite(ctx, conn) != nil {
		return sqldb.ErrReplica
	}
	return nil
}

// connect returns a pool whose connections each begin by running settings.
func connect(config *pgx.ConnConfig, settings string) *sql.DB {
	setUp := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		return conn.PgConn().Exec(ctx, settings).Close()
	})
	return sql.OpenDB(connector{stdlib.GetConnector(*config, setUp)})
}

// refuseCancels lets only a connector dial. The other dials are pgx's requests to cancel,
// and a cancelled COMMIT shows its orders before the standby has them.
func refuseCancels(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if ctx.Value(connectingKey{}) == nil {
			return nil, errors.ErrUnsupported
		}
		return dial(ctx, network, address)
	}
}

// connectingKey is in the context of a dial that makes a connection.
type connectingKey struct{}

// connector marks its dials for refuseCancels.
type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	return c.Connector.Connect(context.WithValue(ctx, connectingKey{}, true))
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
