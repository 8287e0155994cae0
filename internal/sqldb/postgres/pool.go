package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/puddle/v2"

	"dibs/internal/sqldb"
)

const (
	// A connection that has been idle for pingAfter is tested before it is used, and after closeAfter it is closed.
	pingAfter  = time.Second
	closeAfter = time.Minute
	// goodbyeWait bounds telling the server that a connection ends.
	goodbyeWait = time.Second
)

// pool implements sqldb.Pool. It sends all that it can in one round trip.
type pool struct {
	connector *connector
	role      role
	// localSettings is the role's statement for a transaction behind a pooler.
	localSettings string
	// barrier, unless it is nil, holds back what was read until it is durable.
	barrier *barrier

	conns   *puddle.Pool[*conn]
	sockets sqldb.Sockets
	closed  chan struct{}
	stop    func()
	tidying sync.WaitGroup
}

func newPool(connector *connector, r role, size int, barrier *barrier) *pool {
	p := &pool{connector: connector, role: r, localSettings: r.forTransaction(), barrier: barrier}
	config := &puddle.Config[*conn]{Constructor: p.open, Destructor: p.destroy}
	config.MaxSize = int32(max(size, 1)) //nolint:gosec // the flag is bounded
	p.conns, _ = puddle.NewPool(config)  // it refuses only a size under 1
	p.closed = make(chan struct{})
	p.stop = sync.OnceFunc(func() { close(p.closed) })
	p.tidying.Go(p.tidy)
	return p
}

// open goes on when the caller who needed the connection has given up, so a slow search for the primary is not lost.
func (p *pool) open(ctx context.Context) (*conn, error) {
	c, err := p.connector.connect(ctx)
	if err != nil {
		return nil, err
	}
	p.sockets.Add(c.socket)
	if c.pooled {
		return c, nil
	}
	ctx, cancel := context.WithTimeout(ctx, sqldb.ConnectWait)
	defer cancel()
	if err := c.PgConn().Exec(ctx, p.role.forSession()).Close(); err != nil {
		p.destroy(c)
		return nil, err
	}
	return c, nil
}

func (p *pool) destroy(c *conn) {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeWait)
	defer cancel()
	_ = c.Close(ctx)
	p.sockets.Close(c.socket)
}

// tidy closes the connections that have long been idle, until the pool is closed.
func (p *pool) tidy() {
	for {
		select {
		case <-p.closed:
			return
		case <-time.After(closeAfter / 2):
		}
		for _, idle := range p.conns.AcquireAllIdle() {
			if idle.IdleDuration() > closeAfter {
				idle.Destroy()
			} else {
				idle.ReleaseUnused()
			}
		}
	}
}

// acquire passes over connections that broke while they were idle, and those to a former primary.
func (p *pool) acquire(ctx context.Context) (*puddle.Resource[*conn], error) {
	for {
		held, err := p.conns.Acquire(ctx)
		if err != nil {
			return nil, err
		}
		c := held.Value()
		current := c.address == p.connector.lastAddress.Load()
		if current && (held.IdleDuration() < pingAfter || c.Ping(ctx) == nil) {
			return held, nil
		}
		held.Destroy()
	}
}

// release keeps a connection only if it is in good order and outside a transaction.
func release(held *puddle.Resource[*conn]) {
	server := held.Value().PgConn()
	if server.IsClosed() || server.IsBusy() || inTransaction(held.Value()) {
		held.Destroy()
		return
	}
	held.Release()
}

func inTransaction(c *conn) bool { return c.PgConn().TxStatus() != 'I' }

// Read sends the queries as one pipeline, which the server runs as one transaction.
func (p *pool) Read(ctx context.Context, queries []sqldb.Query) error {
	source, found, err := p.read(ctx, queries)
	if err != nil || !found {
		return err
	}
	return p.barrier.wait(ctx, source)
}

func (p *pool) read(ctx context.Context, queries []sqldb.Query) (from source, found bool, err error) {
	held, err := p.acquire(ctx)
	if err != nil {
		return from, false, err
	}
	defer release(held)
	var batch pgx.Batch
	p.queueOpening(&batch, held.Value(), &from)
	queueQueries(&batch, queries, &found)
	err = held.Value().SendBatch(ctx, &batch).Close()
	return from, found, err
}

// queueOpening adds what comes first in every transaction. For a writer with no pooler, that is nothing.
func (p *pool) queueOpening(batch *pgx.Batch, c *conn, from *source) {
	if c.pooled {
		batch.Queue(p.localSettings)
	}
	if p.barrier != nil {
		query := from.query()
		batch.Queue(query.Text).QueryRow(func(row pgx.Row) error { return query.Visit(row) })
	}
}

// queueQueries adds queries to a batch. If one gives a row, found is set.
func queueQueries(batch *pgx.Batch, queries []sqldb.Query, found *bool) {
	for _, query := range queries {
		batch.Queue(bind(query.Text), query.Args...).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				*found = true
				if err := query.Visit(rows); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// Begin sends nothing yet.
func (p *pool) Begin(ctx context.Context) (sqldb.Tx, error) { return p.begin(ctx) }

func (p *pool) begin(ctx context.Context) (*tx, error) {
	held, err := p.acquire(ctx)
	if err != nil {
		return nil, err
	}
	return &tx{pool: p, ctx: ctx, held: held}, nil
}

func (p *pool) Size() int { return int(p.conns.Stat().MaxResources()) }

func (p *pool) Disconnect() {
	p.conns.Reset()
	p.sockets.CloseAll()
}

func (p *pool) Close() error {
	p.stop()
	p.tidying.Wait()
	p.conns.Close()
	return nil
}
