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
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') IN ('off', 'local');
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
	if !opts.ReadOnly {
		// A refusal that rested on a replica could hide an order.
		config.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
			if pgconn.ValidateConnectTargetSessionAttrsReadWrite(ctx, conn) != nil {
				return sqldb.ErrReplica
			}
			return nil
		}
	}
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if ctx.Value(connector{}) == nil {
			return nil, errors.ErrUnsupported
		}
		return dial(ctx, network, address)
	}
	connect := func(settings string) *sql.DB {
		return sql.OpenDB(connector{stdlib.GetConnector(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			return conn.PgConn().Exec(ctx, settings).Close()
		}))})
	}
	setup := connect(migrating)
	if err := check(ctx, setup, opts.Log); err != nil {
		return nil, errors.Join(explain(err), setup.Close())
	}
	steps := sqldb.Migrations{Dialect: goose.DialectPostgres, Files: migrations, Lock: `SELECT 1 FROM pg_advisory_lock(1684628083)`}
	if err := steps.Run(ctx, setup, opts.ReadOnly); err != nil {
		return nil, explain(err)
	}
	writers, readers := opts.Shares()
	return sqldb.New(sqldb.Backend{
		Writer:  sqldb.NewPool(connect(everyConnection+writing), writers, time.Minute),
		Reader:  sqldb.NewPool(connect(everyConnection+reading), readers, time.Minute),
		Watcher: sqldb.NewPool(connect(everyConnection+reading), sqldb.Watchers, time.Minute),
		Dialect: dialect{}, Shared: true, Clock: opts.Clock,
		Now: `CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)`,
	}), nil
}

// connector marks the dials that make connections, so that the others can be refused. Those are
// pgx's requests to cancel, and a cancelled COMMIT shows its orders before the standby has them.
type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	return c.Connector.Connect(context.WithValue(ctx, connector{}, true))
}

// check refuses a server that cannot keep a ledger, and warns of one that may lose it.
func check(ctx context.Context, db *sql.DB, log *slog.Logger) error {
	var number int
	var version, encoding, fsync, fullPages string
	err := db.QueryRowContext(ctx, `SELECT current_setting('server_version_num')::int, current_setting('server_version'),
		current_setting('server_encoding'), current_setting('fsync'), current_setting('full_page_writes')`).
		Scan(&number, &version, &encoding, &fsync, &fullPages)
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
		case "28P01":
			return sqldb.ErrPassword
		case "3D000":
			return sqldb.ErrNoDatabase
		case "42501":
			return fmt.Errorf("%s; make this user the database's owner", cause.Message)
		case "42P01":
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
