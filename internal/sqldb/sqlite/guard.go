package sqlite

import (
	"context"
	"errors"

	"dibs/internal/sqldb"
)

// guardedPool notes the damage that any statement meets, and from then on begins no write.
// A damaged file may still be read, so that an operator can save what is left. Files that are gone may not.
type guardedPool struct {
	sqldb.Pool
	files  *files
	writes bool
}

func (p guardedPool) refusal() error {
	damage := p.files.Damage()
	if p.writes || errors.Is(damage, sqldb.ErrGone) {
		return damage
	}
	return nil
}

func (p guardedPool) Read(ctx context.Context, queries []sqldb.Query) error {
	if err := p.refusal(); err != nil {
		return err
	}
	return p.files.note(p.Pool.Read(ctx, queries))
}

func (p guardedPool) Begin(ctx context.Context) (sqldb.Tx, error) {
	if err := p.refusal(); err != nil {
		return nil, err
	}
	tx, err := p.Pool.Begin(ctx)
	if err != nil {
		return nil, p.files.note(err)
	}
	return guardedTx{Tx: tx, pool: p}, nil
}

type guardedTx struct {
	sqldb.Tx
	pool guardedPool
}

func (t guardedTx) Read(first []sqldb.Write, queries []sqldb.Query) error {
	return t.pool.files.note(t.Tx.Read(first, queries))
}

func (t guardedTx) Exec(first []sqldb.Write, statement string, args []any) error {
	return t.pool.files.note(t.Tx.Exec(first, statement, args))
}

func (t guardedTx) Write(writes []sqldb.Write) error { return t.pool.files.note(t.Tx.Write(writes)) }

func (t guardedTx) Commit(first []sqldb.Write) error {
	if err := t.pool.refusal(); err != nil {
		return err
	}
	if err := t.Tx.Commit(first); err != nil || !t.pool.writes {
		return t.pool.files.note(err)
	}
	return t.pool.files.confirmCommit()
}
