package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"dibs/internal/sqldb"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

var migrations = sqldb.Migrations{
	Dialect: goose.DialectPostgres,
	Files:   migrationFiles,
	TryLock: `SELECT pg_try_advisory_xact_lock(1684628083)`,
}

// openForSetup returns the connections that check and migrate a ledger. They
// suit a pooler whether there is one or not: nothing outlasts a transaction.
func (c *connector) openForSetup() *sql.DB { return sql.OpenDB(setupConnector{c}) }

type setupConnector struct{ *connector }

func (setupConnector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (c setupConnector) Connect(ctx context.Context) (driver.Conn, error) {
	var made driver.Conn
	_, err := c.findPrimary(ctx, func(ctx context.Context, config *pgx.ConnConfig) (err error) {
		config.DefaultQueryExecMode = pgx.QueryExecModeExec
		made, err = stdlib.GetConnector(*config).Connect(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return setupConn{made.(*stdlib.Conn)}, nil
}

// setupConn gives each transaction the settings for migrating.
type setupConn struct{ *stdlib.Conn }

func (c setupConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, opts)
	if err != nil {
		return nil, err
	}
	if _, err := c.ExecContext(ctx, migrating.forTransaction(), nil); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}
