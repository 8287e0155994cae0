package sqlite

import (
	"context"
	"database/sql/driver"
)

// A connection keeps up to maxCached statements, each of up to maxCachedLength bytes.
const maxCached, maxCachedLength = 200, 4096

// cachingConnector makes connections that keep their prepared statements, since parsing one takes longer than
// running it. database/sql's own cannot be prepared while the only connection is in a transaction.
type cachingConnector struct{ driver.Connector }

type connection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.SessionResetter
	driver.Validator
}

type cachingConn struct {
	connection
	idle map[string]statement
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type cachedStatement struct {
	statement
	conn  *cachingConn
	query string
}

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &cachingConn{conn.(connection), map[string]statement{}}, nil
}

func (c *cachingConn) Prepare(query string) (driver.Stmt, error) {
	if cached, found := c.idle[query]; found {
		delete(c.idle, query)
		return cachedStatement{cached, c, query}, nil
	}
	fresh, err := c.connection.Prepare(query)
	if err != nil {
		return nil, err
	}
	return cachedStatement{fresh.(statement), c, query}, nil
}

func (s cachedStatement) Close() error {
	if _, cached := s.conn.idle[s.query]; cached || len(s.query) > maxCachedLength {
		return s.statement.Close()
	}
	s.conn.evictDownTo(maxCached - 1)
	s.conn.idle[s.query] = s.statement
	return nil
}

// evictDownTo closes statements at random.
func (c *cachingConn) evictDownTo(count int) {
	for query, cached := range c.idle {
		if len(c.idle) <= count {
			return
		}
		_ = cached.Close() // it only repeats the error of its last run
		delete(c.idle, query)
	}
}

func (c *cachingConn) Close() error {
	c.evictDownTo(0)
	return c.connection.Close()
}
