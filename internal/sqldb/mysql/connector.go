package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"

	"dibs/internal/sqldb"
)

// role is how the connections of one pool are set up.
type role struct {
	isolation, settings string
	// timeout bounds the wait for any answer. The driver cannot cancel a ROLLBACK, or a COMMIT that is sent alone.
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

// pool is a StdPool that can also end the connections that are in use.
type pool struct {
	*sqldb.StdPool
	sockets *sqldb.Sockets
}

func newPool(config *mysql.Config, r role, size int, idle time.Duration) pool {
	sockets := new(sqldb.Sockets)
	return pool{StdPool: sqldb.NewStdPool(connect(config, r, sockets), dialect{}, size, idle), sockets: sockets}
}

func (p pool) Disconnect() {
	p.sockets.CloseAll()
	p.StdPool.Disconnect()
}

func connect(config *mysql.Config, r role, sockets *sqldb.Sockets) *sql.DB {
	own := config.Clone()
	own.ReadTimeout = r.timeout
	own.WriteTimeout = r.timeout
	return sql.OpenDB(connector{config: own, role: r, sockets: sockets})
}

// connector sets each connection up for its role.
type connector struct {
	config *mysql.Config
	role
	sockets *sqldb.Sockets
}

// connection is what database/sql uses of the driver's.
type connection interface {
	driver.Conn
	driver.ConnBeginTx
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
	conn, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	autocommit := "1"
	if c.onlyTransactions {
		conn = &implicitTx{connection: conn}
		autocommit = "0"
	}
	_, err = conn.ExecContext(ctx, `SET SESSION TRANSACTION ISOLATION LEVEL `+c.isolation+
		`; SET autocommit = `+autocommit+`, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', `+c.settings, nil)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// open makes a connection whose socket is among the pool's until it is closed.
func (c connector) open(ctx context.Context) (connection, error) {
	var socket net.Conn
	config := c.config.Clone()
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		socket, err = new(net.Dialer).DialContext(ctx, network, address)
		return socket, err
	}
	plain, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	opened, err := plain.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c.sockets.Add(socket)
	return tracked{connection: opened.(connection), socket: socket, sockets: c.sockets}, nil
}

type tracked struct {
	connection
	socket  net.Conn
	sockets *sqldb.Sockets
}

func (c tracked) Close() error {
	defer c.sockets.Close(c.socket)
	return c.connection.Close()
}
