package postgres

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"dibs/internal/sqldb"
)

var errPassedOver = errors.New("not tried this time")

// connector makes the connections of all of a ledger's pools.
type connector struct {
	config *pgx.ConnConfig
	// anyServer allows a replica. A node refuses one, because a refusal that rested on it could hide an order.
	anyServer bool
	// lastAddress answered last. It is tried first, so that a dead primary delays one connection and not each.
	lastAddress atomic.Value
	// pooler says that one has been met.
	pooler atomic.Bool
}

// conn is a connection to the server.
type conn struct {
	*pgx.Conn
	endpoint
	// pooled says that each transaction may get another of the server's sessions, and must leave nothing in it.
	pooled bool
	// unconfirmed says that a commit stopped waiting for the synchronous standby.
	unconfirmed bool
}

// endpoint is where a connection leads.
type endpoint struct {
	address string
	socket  net.Conn
}

// connect makes a connection for a pool. Those for setting up come before it, and have noticed any pooler.
func (c *connector) connect(ctx context.Context) (made *conn, err error) {
	made = &conn{pooled: c.pooler.Load()}
	made.endpoint, err = c.findPrimary(ctx, func(ctx context.Context, config *pgx.ConnConfig) (err error) {
		if made.pooled {
			config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		config.OnNotice = made.hear
		made.Conn, err = pgx.ConnectConfig(ctx, config)
		return err
	})
	if err == nil && made.pooled != c.pooler.Load() {
		// A pooler has been put in since, and this connection would name its prepared statements.
		_ = made.Close(ctx)
		return c.connect(ctx)
	}
	return made, err
}

// opener makes a connection with a configuration that it may change.
type opener func(context.Context, *pgx.ConnConfig) error

// findPrimary opens a connection at the address that answered last, or else at one of the others.
func (c *connector) findPrimary(ctx context.Context, open opener) (endpoint, error) {
	last, known := c.lastAddress.Load().(string)
	var lastErr error
	if known {
		reached, err := c.try(ctx, open, func(address string) bool { return address == last })
		if err == nil {
			return reached, nil
		}
		lastErr = err
	}
	reached, err := c.try(ctx, open, func(address string) bool { return address != last })
	switch noOthers := known && reached.address == ""; {
	case err == nil:
		c.lastAddress.Store(reached.address)
		return reached, nil
	case noOthers:
		return reached, lastErr
	default:
		return reached, errors.Join(lastErr, err)
	}
}

// connectingKey is in the context of a dial that makes a connection. The other dials are pgx's
// requests to cancel. They are refused, since a cancelled COMMIT stops waiting for the standby.
type connectingKey struct{}

// try goes through the wanted ones of the configured addresses, and returns the last that it dialled.
func (c *connector) try(ctx context.Context, open opener, wanted func(string) bool) (reached endpoint, err error) {
	config := c.config.Copy()
	config.ValidateConnect = c.inspect
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if ctx.Value(connectingKey{}) == nil || !wanted(address) {
			return nil, errPassedOver
		}
		socket, err := c.config.DialFunc(ctx, network, address)
		reached = endpoint{address: address, socket: socket}
		return socket, err
	}
	err = open(context.WithValue(ctx, connectingKey{}, true), config)
	return reached, err
}

// inspect refuses a replica, and notices a pooler. That greets its clients with a process id of its own
// making, since it cannot know which of the server's processes will serve them.
func (c *connector) inspect(ctx context.Context, server *pgconn.PgConn) error {
	results, err := server.Exec(ctx, `SELECT current_setting('transaction_read_only'), pg_backend_pid()`).ReadAll()
	if err != nil {
		return err
	}
	row := results[0].Rows[0]
	readOnly, process := string(row[0]), string(row[1])
	if readOnly == "on" && !c.anyServer {
		return sqldb.ErrReplica
	}
	if process != strconv.FormatUint(uint64(server.PID()), 10) {
		c.pooler.Store(true)
	}
	return nil
}

// hear knows the warning by the function that raises it, because its text is translated and it has no code of its own.
func (c *conn) hear(_ *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" && notice.SeverityUnlocalized == "WARNING" {
		c.unconfirmed = true
	}
}
