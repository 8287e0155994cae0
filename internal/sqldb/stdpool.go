package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// StdDriver is what a StdPool must know of a database.
type StdDriver interface {
	// Write stores rows in bulk, in as few round trips as it can.
	Write(ctx context.Context, tx *sql.Tx, writes []Write) error
	// QueriesAtOnce is how many queries may be sent as one text. Each must begin when the last has ended.
	QueriesAtOnce() int
}

// StdCommitter is a StdDriver that can save a round trip at the end of a transaction.
type StdCommitter interface {
	// WriteAndCommit is Write and the transaction's Commit.
	WriteAndCommit(ctx context.Context, tx *sql.Tx, writes []Write) error
}

// StdPool is a Pool on the standard library's database/sql.
type StdPool struct {
	db     *sql.DB
	driver StdDriver
	size   int
}

// NewStdPool limits a database to size connections, each closed when it has been idle for a time; 0 means never.
func NewStdPool(db *sql.DB, driver StdDriver, size int, idle time.Duration) *StdPool {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(idle)
	return &StdPool{db: db, driver: driver, size: size}
}

// Size implements Pool.
func (p *StdPool) Size() int { return p.size }

// Close implements Pool.
func (p *StdPool) Close() error { return p.db.Close() }

// Disconnect implements Pool.
func (p *StdPool) Disconnect() {
	p.db.SetMaxIdleConns(0)
	p.db.SetMaxIdleConns(p.size)
}

// Read implements Pool.
func (p *StdPool) Read(ctx context.Context, queries []Query) error { return p.read(ctx, p.db, queries) }

// Begin implements Pool.
func (p *StdPool) Begin(ctx context.Context) (Tx, error) {
	tx, err := p.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	return &stdTx{pool: p, ctx: ctx, tx: tx}, nil
}

// querier is a *sql.DB or a *sql.Tx.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func (p *StdPool) read(ctx context.Context, on querier, queries []Query) error {
	for together := range slices.Chunk(queries, p.driver.QueriesAtOnce()) {
		if err := p.send(ctx, on, together); err != nil {
			return err
		}
	}
	return nil
}

// send runs queries in one round trip.
func (p *StdPool) send(ctx context.Context, on querier, queries []Query) error {
	text := queries[0].Text
	args := slices.Clip(queries[0].Args)
	for _, query := range queries[1:] {
		text += "; " + query.Text
		args = append(args, query.Args...)
	}
	rows, err := on.QueryContext(ctx, text, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for i, query := range queries {
		if i > 0 && !rows.NextResultSet() {
			return cmp.Or(rows.Err(), errors.New("the database left a query unanswered"))
		}
		for rows.Next() {
			if err := query.Visit(rows); err != nil {
				return err
			}
		}
	}
	return rows.Err()
}

type stdTx struct {
	pool *StdPool
	ctx  context.Context
	tx   *sql.Tx
}

func (t *stdTx) Write(writes []Write) error {
	if len(writes) == 0 {
		return nil
	}
	return t.pool.driver.Write(t.ctx, t.tx, writes)
}

func (t *stdTx) Read(first []Write, queries []Query) error {
	if err := t.Write(first); err != nil {
		return err
	}
	return t.pool.read(t.ctx, t.tx, queries)
}

func (t *stdTx) Exec(first []Write, statement string, args []any) error {
	if err := t.Write(first); err != nil {
		return err
	}
	_, err := t.tx.ExecContext(t.ctx, statement, args...)
	return err
}

func (t *stdTx) Commit(first []Write) error {
	if committer, ok := t.pool.driver.(StdCommitter); ok {
		return committer.WriteAndCommit(t.ctx, t.tx, first)
	}
	if err := t.Write(first); err != nil {
		return err
	}
	return t.tx.Commit()
}

func (t *stdTx) Rollback() { _ = t.tx.Rollback() }
