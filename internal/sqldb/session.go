package sqldb

import (
	"context"
	"time"
)

// ChunkRows is how many rows of a long list go into one statement.
const ChunkRows = 2000

// Session runs statements for the length of one call, in a transaction or outside one.
// Their parameters are question marks. Write and Exec need a transaction.
type Session struct {
	backend *Backend
	ctx     context.Context
	// A session has either a pool or a transaction.
	pool Pool
	tx   Tx
	// pending writes wait for the next statement or the commit, to be sent together.
	pending []Write
	// fenced says that the ledger's format must be read before the commit. Until then format is 0.
	fenced bool
	format int64
}

// Write queues rows, which are sent before the next statement or the commit.
func (s *Session) Write(table Table, rows ...Row) {
	if len(rows) > 0 {
		s.pending = append(s.pending, Write{Table: table, Rows: rows})
	}
}

// FlushIfFull sends what is queued after a whole chunk of rows, so that a long list is never all in memory as rows.
func (s *Session) FlushIfFull(rows int) error {
	if rows < ChunkRows {
		return nil
	}
	return s.tx.Write(s.takePending())
}

func (s *Session) takePending() []Write {
	writes := s.pending
	s.pending = nil
	return writes
}

// Exec runs a statement that returns no rows.
func (s *Session) Exec(statement string, args ...any) error {
	return s.tx.Exec(s.takePending(), statement, args)
}

// Each calls visit for every row of a query.
func (s *Session) Each(visit Visit, text string, args ...any) error {
	return s.Read(Query{Text: text, Args: args, Visit: visit})
}

// Read runs queries one after another, in as few round trips as the database allows.
func (s *Session) Read(queries ...Query) error {
	switch {
	case len(queries) == 0:
		return nil
	case s.tx == nil:
		return s.pool.Read(s.ctx, queries)
	default:
		return s.tx.Read(s.takePending(), queries)
	}
}

// KeepAlive runs a long computation, which must not use the session. Meanwhile
// it keeps the server from taking the transaction for that of a frozen node.
func (s *Session) KeepAlive(compute func()) error {
	computed := make(chan struct{})
	failure := make(chan error, 1)
	go func() { failure <- s.pingUntil(computed) }()
	compute()
	close(computed)
	return <-failure
}

func (s *Session) pingUntil(done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-time.After(FrozenWait / 5):
		}
		if err := s.Each(ScanInto(new(int64)), `SELECT 1`); err != nil {
			return err
		}
	}
}

// Shared reports whether other processes write too.
func (s *Session) Shared() bool { return s.backend.Shared }

// ForUpdate returns the end of a query that locks its rows.
func (s *Session) ForUpdate() string {
	if s.backend.Shared {
		return ` FOR UPDATE`
	}
	return ""
}

// NowSQL returns an expression for the database's time. Scan it with FromMicros, and pass it through Clock.
func (s *Session) NowSQL() string { return s.backend.Now }

// Clock returns the time that counts, given what NowSQL read. It is zero on a replica.
func (s *Session) Clock(read time.Time) time.Time {
	if s.backend.Clock != nil && !read.IsZero() {
		return s.backend.Clock().UTC().Truncate(time.Microsecond)
	}
	return read
}
