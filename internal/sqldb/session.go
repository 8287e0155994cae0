package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// ChunkRows is how many rows of a long list go into one statement.
const ChunkRows = 2000

// Session runs statements for the length of one call, in a transaction or outside one.
// Their parameters are question marks. Write and Exec need a transaction.
type Session struct {
	backend *Backend
	ctx     context.Context
	querier querier
	tx      *sql.Tx
	// pending writes wait for the next statement or the commit, to be sent together.
	pending []Write
}

// querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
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
	return s.flush()
}

func (s *Session) flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	writes := s.pending
	s.pending = nil
	return s.backend.Dialect.Write(s.ctx, s.tx, writes)
}

// Exec runs a statement that returns no rows.
func (s *Session) Exec(statement string, args ...any) error {
	if err := s.flush(); err != nil {
		return err
	}
	_, err := s.tx.ExecContext(s.ctx, s.backend.Dialect.Bind(statement), args...)
	return err
}

// Each calls visit for every row of a query.
func (s *Session) Each(visit Visit, text string, args ...any) error {
	return s.Read(Query{Text: text, Args: args, Visit: visit})
}

// Read runs queries one after another, in as few round trips as the database allows.
func (s *Session) Read(queries ...Query) error {
	for together := range slices.Chunk(queries, max(1, s.backend.QueriesAtOnce)) {
		if err := s.send(together); err != nil {
			return err
		}
	}
	return nil
}

// send runs queries in one round trip.
func (s *Session) send(queries []Query) error {
	if err := s.flush(); err != nil {
		return err
	}
	text := queries[0].Text
	args := slices.Clip(queries[0].Args)
	for _, query := range queries[1:] {
		text += "; " + query.Text
		args = append(args, query.Args...)
	}
	rows, err := s.querier.QueryContext(s.ctx, s.backend.Dialect.Bind(text), args...)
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
