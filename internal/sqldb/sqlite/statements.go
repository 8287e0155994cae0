package sqlite

import (
	"context"
	"database/sql/driver"
)

// A connection keeps up to maxKept statements, each of up to maxKeptLength bytes.
const maxKept, maxKeptLength = 200, 4096

// keeper makes connections that keep their prepared statements, since parsing one takes longer than running it.
// database/sql's own cannot be prepared while the only connection is in a transaction.
type keeper struct{ driver.Connector }

type connection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.SessionResetter
	driver.Validator
}

type keepingConn struct {
	connection
	idle map[string]statement
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type keptStatement struct {
	statement
	conn  *keepingConn
	query string
}

func (k keeper) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := k.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{conn.(connection), map[string]statement{}}, nil
}

func (c *keepingConn) Prepare(query string) (driver.Stmt, error) {
	if kept, found := c.idle[query]; found {
		delete(c.idle, query)
		return keptStatement{kept, c, query}, nil
	}
	fresh, err := c.connection.Prepare(query)
	if err != nil {
		return nil, err
	}
	return keptStatement{fresh.(statement), c, query}, nil
}

func (s keptStatement) Close() error {
	if _, kept := s.conn.idle[s.query]; kept || len(s.query) > maxKeptLength {
		return s.statement.Close()
	}
	s.conn.keepOnly(maxKept - 1)
	s.conn.idle[s.query] = s.statement
	return nil
}

// keepOnly closes statements at random.
func (c *keepingConn) keepOnly(count int) {
	for query, kept := range c.idle {
		if len(c.idle) <= count {
			return
		}
		_ = kept.Close() // it only repeats the error of its last run
		delete(c.idle, query)
	}
}

func (c *keepingConn) Close() error {
	c.keepOnly(0)
	return c.connection.Close()
}
