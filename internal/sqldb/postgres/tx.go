package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/puddle/v2"

	"dibs/internal/sqldb"
)

// tx implements sqldb.Tx. Each method is one round trip: BEGIN goes with the first, and COMMIT with the last writes.
type tx struct {
	pool *pool
	ctx  context.Context
	// held is nil once the transaction has ended.
	held  *puddle.Resource[*conn]
	begun bool
}

func (t *tx) Read(first []sqldb.Write, queries []sqldb.Query) error {
	return t.send(first, func(batch *pgx.Batch) { queueQueries(batch, queries, new(bool)) })
}

func (t *tx) Exec(first []sqldb.Write, statement string, args []any) error {
	return t.send(first, func(batch *pgx.Batch) { batch.Queue(bind(statement), args...) })
}

func (t *tx) Write(writes []sqldb.Write) error { return t.send(writes, func(*pgx.Batch) {}) }

// Commit needs no barrier. A transaction that has locked a row waits for the
// standby as one that wrote does, and so also for every commit that it has seen.
func (t *tx) Commit(first []sqldb.Write) error { return t.commit(first, nil) }

// commit also runs some last queries. After an error the server skips the rest of a pipeline, and so the COMMIT.
func (t *tx) commit(first []sqldb.Write, last []sqldb.Query) error {
	defer t.Rollback()
	c := t.held.Value()
	c.unconfirmed = false
	err := t.send(first, func(batch *pgx.Batch) {
		queueQueries(batch, last, new(bool))
		batch.Queue(`COMMIT`).Exec(requireCommitted)
	})
	if err == nil && c.unconfirmed {
		return errUnconfirmed
	}
	return err
}

// requireCommitted is needed because the COMMIT of a transaction that has failed is no error.
func requireCommitted(tag pgconn.CommandTag) error {
	if tag.String() != "COMMIT" {
		return pgx.ErrTxCommitRollback
	}
	return nil
}

func (t *tx) Rollback() {
	if t.held == nil {
		return
	}
	if c := t.held.Value(); !c.IsClosed() && inTransaction(c) {
		_ = c.PgConn().Exec(t.ctx, `ROLLBACK`).Close() // if it fails, release closes the connection
	}
	release(t.held)
	t.held = nil
}

// send runs the writes, and then what queue adds.
func (t *tx) send(writes []sqldb.Write, queue func(*pgx.Batch)) error {
	c := t.held.Value()
	var batch pgx.Batch
	var from source
	if !t.begun {
		t.begun = true
		batch.Queue(t.pool.role.begin)
		t.pool.queueOpening(&batch, c, &from)
	}
	if len(writes) > 0 {
		statement, args := insert(writes)
		batch.Queue(bind(statement), args...)
	}
	queue(&batch)
	if err := c.SendBatch(t.ctx, &batch).Close(); err != nil {
		return err
	}
	// A reader sees one moment, so the barrier after its first round trip covers the later ones.
	return t.pool.barrier.wait(t.ctx, from)
}
