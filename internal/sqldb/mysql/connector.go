package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"

	"dibs/internal/sqldb"
)

// role is how the connections of one pool are set up.
type role struct {
	isolation, settings string
	// timeout bounds the wait for any answer. The driver cannot cancel a COMMIT.
	timeout time.Duration
	// onlyTransactions says that no statement runs outside one.
	onlyTransactions bool
}

var (
	writing = role{
		isolation: "READ COMMITTED",
		// MySQL has no limit for an idle transaction alone, so it closes any idle writer.
		settings: fmt.Sprintf(`innodb_lock_wait_timeout = %.0f, wait_timeout = %.0[2]f, `+
			`net_read_timeout = %.0[2]f, net_write_timeout = %.0[2]f`,
			sqldb.LockWait.Seconds(), sqldb.FrozenWait.Seconds()),
		timeout:          15 * time.Second,
		onlyTransactions: true,
	}
	reading   = role{isolation: "REPEATABLE READ", settings: `wait_timeout = 120`, timeout: time.Minute}
	watching  = role{isolation: reading.isolation, settings: reading.settings, timeout: sqldb.ConnectWait}
	migrating = role{isolation: "READ COMMITTED", settings: `wait_timeout = 3600`}
)

func connect(config *mysql.Config, r role) *sql.DB {
	own := config.Clone()
	own.ReadTimeout = r.timeout
	own.WriteTimeout = r.timeout
	return sql.OpenDB(connector{config: own, role: r})
}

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
	conn := opened.(connection)
	autocommit := "1"
	if c.onlyTransactions {
		opened = implicitTx{conn}
		autocommit = "0"
	}
	_, err = conn.ExecContext(ctx, `SET SESSION TRANSACTION ISOLATION LEVEL `+c.isolation+
		`; SET autocommit = `+autocommit+`, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', `+c.settings, nil)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return opened, nil
}

// implicitTx is a connection with autocommit off.
// Its first statement begins a transaction, which saves a round trip.
type implicitTx struct{ connection }

func (c implicitTx) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) { return c, nil }

func (c implicitTx) Commit() error   { return c.end("COMMIT") }
func (c implicitTx) Rollback() error { return c.end("ROLLBACK") }

// end closes the connection if it fails, so that the next transaction cannot commit what this one left.
func (c implicitTx) end(statement string) error {
	_, err := c.ExecContext(context.Background(), statement, nil)
	if err != nil {
		_ = c.Close()
	}
	return err
}
