package mysql

import (
	"context"
	"database/sql/driver"
	"strings"
)

const commit = "COMMIT"

// implicitTx is a connection with autocommit off. Its first statement begins a
// transaction, and its last packet may commit it. Each saves a round trip.
type implicitTx struct {
	connection
	committed bool
}

func (c *implicitTx) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) {
	c.committed = false
	return c, nil
}

// ExecContext is given the statements before their values are put in, so no value can pass for a COMMIT.
func (c *implicitTx) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.connection.ExecContext(ctx, text, args)
	c.committed = err == nil && strings.HasSuffix(text, commit)
	return result, err
}

func (c *implicitTx) Commit() error   { return c.end(commit) }
func (c *implicitTx) Rollback() error { return c.end("ROLLBACK") }

// end closes the connection if it fails, so that the next transaction cannot commit what this one left.
func (c *implicitTx) end(statement string) error {
	if c.committed {
		return nil
	}
	_, err := c.ExecContext(context.Background(), statement, nil)
	if err != nil {
		_ = c.Close()
	}
	return err
}
