package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"dibs/internal/sqldb"
)

// barrierWait bounds the wait for a turn at the barrier, and then for its commit.
const barrierWait = 3 * time.Second

// lockOneRow writes to the log, so its commit waits for the standby, but it changes no data. While the
// standby is away the lock also keeps further barriers from each leaving a waiting process on the server.
const lockOneRow = `SELECT 1 FROM ` + sqldb.MigrationsTable + ` ORDER BY id LIMIT 1 FOR UPDATE`

var (
	errUnconfirmed    = errors.New("the synchronous standby has not confirmed a commit")
	errPrimaryChanged = errors.New("the primary changed during a read")
)

// source is the server that a read came from.
type source struct {
	hasStandby bool
	// started tells it from the next primary.
	started time.Time
}

func (s *source) query() sqldb.Query {
	return sqldb.Query{
		Text:  `SELECT current_setting('synchronous_standby_names') <> '', pg_postmaster_start_time()`,
		Visit: sqldb.ScanInto(&s.hasStandby, &s.started),
	}
}

// barrier holds back what was read until the synchronous standby has it. PostgreSQL shows a commit that the standby
// lacks if its wait was cancelled, or the primary has restarted. The log is replicated in order, so a later commit
// that is confirmed vouches for all that was visible before it. Readers who wait together share one such commit.
type barrier struct {
	writer *pool
	// begun counts the commits.
	begun atomic.Int64
	// last holds the last commit that was confirmed. Whoever has taken it out may make the next.
	last chan confirmation
}

type confirmation struct {
	number int64
	by     source
}

func newBarrier(writer *pool) *barrier {
	b := &barrier{writer: writer, last: make(chan confirmation, 1)}
	b.last <- confirmation{}
	return b
}

// wait returns nil once all that has been read from a server is durable. Without a standby it does nothing.
func (b *barrier) wait(ctx context.Context, from source) error {
	if !from.hasStandby {
		return nil
	}
	needed := b.begun.Load() + 1
	var last confirmation
	select {
	case last = <-b.last:
		defer func() { b.last <- last }()
	case <-time.After(barrierWait):
		return errUnconfirmed
	case <-ctx.Done():
		return ctx.Err()
	}
	if last.number < needed {
		next, err := b.commit(ctx)
		if err != nil {
			return fmt.Errorf("%w: %w", errUnconfirmed, err)
		}
		last = next
	}
	if !last.by.started.Equal(from.started) {
		return errPrimaryChanged
	}
	return nil
}

// commit outlasts a caller who hangs up, because others wait for it too.
func (b *barrier) commit(ctx context.Context) (confirmation, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), barrierWait)
	defer cancel()
	t, err := b.writer.begin(ctx)
	if err != nil {
		return confirmation{}, err
	}
	next := confirmation{number: b.begun.Add(1)}
	err = t.commit(nil, []sqldb.Query{{Text: lockOneRow, Visit: sqldb.ScanInto(new(int))}, next.by.query()})
	return next, err
}
