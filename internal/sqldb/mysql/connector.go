package mysql

import (
	"context"
	"database/sql/driver"

	"github.com/go-sql-driver/mysql"

	"dibs/internal/sqldb"
)

// connector sets each connection up for its role.
type connector struct {
	config *mysql.Config
	role
}

// connection is what database/sql uses of the driver's.
type connection interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Validator
}

func (connector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, sqldb.ConnectWait)
	defer cancel()
	plain, err := mysql.NewConnector(c.config)
	if err != nil {
		return nil, err
	}
	opened, err := plain.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn, autocommit := opened.(connection), "1"
	if c.onlyTransactions {
		opened, autocommit = begun{conn}, "0"
	}
	_, err = conn.ExecContext(ctx, `SET SESSION TRANSACTION ISOLATION LEVEL `+c.isolation+
		`; SET autocommit = `+autocommit+`, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', `+c.settings, nil)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return opened, nil
}

// begun is a connection with autocommit off. Its first statement begins a transaction, which saves a round trip.
type begun struct{ connection }

func (c begun) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) { return c, nil }

func (c begun) Commit() error   { return c.end("COMMIT") }
func (c begun) Rollback() error { return c.end("ROLLBACK") }

// end closes the connection if it fails, so that the next transaction cannot commit what this one left.
func (c begun) end(statement string) error {
	_, err := c.ExecContext(context.Background(), statement, nil)
	if err != nil {
		_ = c.Close()
	}
	return err
}
