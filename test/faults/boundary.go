package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"dibs/internal/sqldb"
)

// point is a place at the store's boundary where a fault can strike.
type point string

const (
	beforeRead     point = "before a read"
	afterRead      point = "after a read"
	beforeBegin    point = "before a transaction"
	afterStatement point = "inside a transaction"
	// These two are passed only by a transaction that has written something.
	beforeCommit point = "before a commit"
	afterCommit  point = "after a commit"
)

var (
	errInjected = errors.New("an injected error")
	errDeadlock = errors.New("an injected deadlock")
	errRejected = errors.New("an injected constraint")
	errCrashed  = errors.New("the node has crashed")
	// errPretend makes a commit roll back and report success. Only the control uses it.
	errPretend = errors.New("a commit that only pretends")
)

// boundary stands between one life of a node and its database.
type boundary struct {
	// alive ends with a crash. From then on nothing passes, and the node's clients are cut off.
	alive context.Context
	crash context.CancelFunc
	trap  atomic.Pointer[trap]
}

// trap is a fault that waits for its point.
type trap struct {
	storeFault
	lasts time.Duration
	// skip counts down the operations that pass first.
	skip   atomic.Int64
	sprung chan time.Time
}

// victim is the operation that a fault strikes.
type victim struct {
	*boundary
	ctx context.Context
	// tx is nil outside a transaction that writes.
	tx    *faultyTx
	lasts time.Duration
}

// pass returns the error that an operation meets at a point.
func (b *boundary) pass(ctx context.Context, at point, tx *faultyTx) error {
	if b.alive.Err() != nil {
		return errCrashed
	}
	t := b.trap.Load()
	if t == nil || !t.fits(at, tx) || t.skip.Add(-1) >= 0 || !b.trap.CompareAndSwap(t, nil) {
		return nil
	}
	t.sprung <- time.Now()
	return t.effect.do(victim{boundary: b, ctx: ctx, tx: tx, lasts: t.lasts})
}

// wrap puts the boundary around a back end.
func (b *boundary) wrap(backend sqldb.Backend) sqldb.Backend {
	backend.Writer = faultyWriter{faultyReader{backend.Writer, b}}
	backend.Reader = faultyReader{backend.Reader, b}
	backend.Watcher = faultyReader{backend.Watcher, b}
	backend.Dialect = faultyDialect{backend.Dialect}
	return backend
}

// faultyDialect knows the injected errors too.
type faultyDialect struct{ sqldb.Dialect }

func (d faultyDialect) Classify(err error) sqldb.Fault {
	switch {
	case errors.Is(err, errDeadlock):
		return sqldb.FaultContention
	case errors.Is(err, errRejected):
		return sqldb.FaultConstraint
	}
	return d.Dialect.Classify(err)
}

// around runs an operation between two points.
func (b *boundary) around(ctx context.Context, before, after point, operation func() error) error {
	if err := b.pass(ctx, before, nil); err != nil {
		return err
	}
	if err := operation(); err != nil {
		return err
	}
	return b.pass(ctx, after, nil)
}

type faultyReader struct {
	sqldb.Pool
	*boundary
}

func (p faultyReader) Read(ctx context.Context, queries []sqldb.Query) error {
	return p.around(ctx, beforeRead, afterRead, func() error { return p.Pool.Read(ctx, queries) })
}

func (p faultyReader) Begin(ctx context.Context) (sqldb.Tx, error) {
	tx, err := p.Pool.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return faultySnapshot{Tx: tx, boundary: p.boundary, ctx: ctx}, nil
}

type faultySnapshot struct {
	sqldb.Tx
	*boundary
	ctx context.Context
}

func (s faultySnapshot) Read(first []sqldb.Write, queries []sqldb.Query) error {
	return s.around(s.ctx, beforeRead, afterRead, func() error { return s.Tx.Read(first, queries) })
}

type faultyWriter struct{ faultyReader }

func (p faultyWriter) Begin(ctx context.Context) (sqldb.Tx, error) {
	if err := p.pass(ctx, beforeBegin, nil); err != nil {
		return nil, err
	}
	// The transaction's own context follows the caller's, until a late commit lets go of it.
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = time.Now().Add(longest)
	}
	own, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline) //nolint:gosec // end calls it.
	t := &faultyTx{boundary: p.boundary, ctx: ctx, cancel: cancel, letGo: context.AfterFunc(ctx, cancel)}
	var err error
	t.Tx, err = p.Pool.Begin(own)
	if err != nil {
		t.letGo()
		cancel()
		return nil, err
	}
	return t, nil
}

type faultyTx struct {
	sqldb.Tx
	*boundary
	ctx    context.Context
	cancel func()
	letGo  func() bool

	wrote bool
	// tables are those that it has stored rows in.
	tables []string
	// committingLate says that the transaction has been left to a goroutine of its own.
	committingLate bool
}

func (t *faultyTx) note(writes []sqldb.Write) {
	for _, write := range writes {
		t.wrote = true
		t.tables = append(t.tables, write.Name)
	}
}

func (t *faultyTx) wroteOrders() bool { return slices.Contains(t.tables, "dibs_orders") }

// after takes the result of a statement, which first stored some rows.
func (t *faultyTx) after(writes []sqldb.Write, err error) error {
	t.note(writes)
	if err != nil {
		return err
	}
	return t.pass(t.ctx, afterStatement, t)
}

func (t *faultyTx) Read(first []sqldb.Write, queries []sqldb.Query) error {
	return t.after(first, t.Tx.Read(first, queries))
}

func (t *faultyTx) Exec(first []sqldb.Write, statement string, args []any) error {
	t.wrote = true
	return t.after(first, t.Tx.Exec(first, statement, args))
}

func (t *faultyTx) Write(writes []sqldb.Write) error { return t.after(writes, t.Tx.Write(writes)) }

func (t *faultyTx) Commit(first []sqldb.Write) error {
	t.note(first)
	if !t.wrote {
		return t.Tx.Commit(nil)
	}
	if err := t.Tx.Write(first); err != nil {
		return err
	}
	if err := t.pass(t.ctx, beforeCommit, t); errors.Is(err, errPretend) {
		t.Rollback()
		return nil
	} else if err != nil {
		return err
	}
	if err := t.Tx.Commit(nil); err != nil {
		return err
	}
	return t.pass(t.ctx, afterCommit, t)
}

// commitAfter commits in the background, and keeps the transaction's locks until then.
func (t *faultyTx) commitAfter(delay time.Duration) {
	t.letGo()
	t.committingLate = true
	time.AfterFunc(delay, func() {
		_ = t.Tx.Commit(nil) // Either outcome is one that the node must cope with.
		t.end()
	})
}

func (t *faultyTx) Rollback() {
	if !t.committingLate {
		t.end()
	}
}

func (t *faultyTx) end() {
	t.Tx.Rollback()
	t.letGo()
	t.cancel()
}
