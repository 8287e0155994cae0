package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"
)

// chunkRows is how many rows of a long list go into one statement.
const chunkRows = 2000

// session runs statements for the length of one call, in a transaction or outside one.
type session struct {
	*Database
	ctx     context.Context
	queries interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	tx *sql.Tx
	// writes wait for the next statement or the commit, to be sent together.
	writes []Write
}

func (s *session) write(table Table, rows ...Row) {
	if len(rows) > 0 {
		s.writes = append(s.writes, Write{table, rows})
	}
}

func (s *session) flush() error {
	if len(s.writes) == 0 {
		return nil
	}
	writes := s.writes
	s.writes = nil
	return s.Dialect.Write(s.ctx, s.tx, writes)
}

// flushFull sends a whole chunk at once, so that a long list is never all in memory as rows.
func (s *session) flushFull(rows int) error {
	if rows < chunkRows {
		return nil
	}
	return s.flush()
}

func (s *session) exec(query string, args ...any) error {
	if err := s.flush(); err != nil {
		return err
	}
	_, err := s.tx.ExecContext(s.ctx, s.Dialect.Bind(query), args...)
	return err
}

// query is a read that is yet to be sent.
type query struct {
	text string
	args []any
	// visit is called for every row.
	visit func(*sql.Rows) error
}

// each calls visit for every row of a query.
func (s *session) each(visit func(*sql.Rows) error, text string, args ...any) error {
	return s.read(query{text, args, visit})
}

// read runs queries one after another, in as few round trips as the database allows.
func (s *session) read(queries ...query) error {
	for some := range slices.Chunk(queries, max(1, s.QueriesAtOnce)) {
		if err := s.send(some); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) send(queries []query) error {
	if err := s.flush(); err != nil {
		return err
	}
	text, args := queries[0].text, slices.Clip(queries[0].args)
	for _, q := range queries[1:] {
		text, args = text+"; "+q.text, append(args, q.args...)
	}
	rows, err := s.queries.QueryContext(s.ctx, s.Dialect.Bind(text), args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for i, q := range queries {
		if i > 0 && !rows.NextResultSet() {
			return cmp.Or(rows.Err(), errors.New("the database left a query unanswered"))
		}
		for rows.Next() {
			if err := q.visit(rows); err != nil {
				return err
			}
		}
	}
	return rows.Err()
}

// forUpdate ends a query that locks its rows.
func (s *session) forUpdate() string {
	if s.Shared {
		return ` FOR UPDATE`
	}
	return ""
}

// clock returns the ledger's time, given what the database said.
func (s *session) clock(read time.Time) time.Time {
	if s.Clock != nil && !read.IsZero() {
		return s.Clock().UTC().Truncate(time.Microsecond)
	}
	return read
}

// find returns what scan makes of the columns of each row that has one of the values.
func find[T any, V string | int64](s *session, scan func(*sql.Rows) (T, error), columns string, lookup Lookup, values []V) ([]T, error) {
	var all []T
	err := s.read(finding(s, into(&all, scan), columns, lookup, values)...)
	return all, err
}

// finding returns the queries that visit each row that has one of the values.
func finding[V string | int64](s *session, visit func(*sql.Rows) error, columns string, lookup Lookup, values []V) (queries []query) {
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(values))), chunkRows) {
		lookup.Values = rowOf(some)
		from, args := s.Dialect.Find(lookup)
		queries = append(queries, query{`SELECT ` + columns + ` FROM ` + from, args, visit})
	}
	return queries
}

// in narrows a lookup to the rows whose next column has a value.
func (l Lookup) in(column string, value any) Lookup {
	l.Within, l.Args = l.Within+column+` = ? AND `, append(slices.Clip(l.Args), value)
	return l
}

func rowOf[T cmp.Ordered](values []T) Row {
	row := make(Row, len(values))
	for i, value := range values {
		row[i] = value
	}
	return row
}

// collect returns what scan makes of each row of a query.
func collect[T any](s *session, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := s.each(into(&all, scan), query, args...)
	return all, err
}

// into returns a visit that appends what scan makes of each row.
func into[T any](all *[]T, scan func(*sql.Rows) (T, error)) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		one, err := scan(rows)
		*all = append(*all, one)
		return err
	}
}

// scanValue reads a row of one column.
func scanValue[T any](rows *sql.Rows) (T, error) {
	var value T
	err := rows.Scan(&value)
	return value, err
}

// among returns "(?, ?, …)" for values, of which there must be some, and appends them to args.
func among[T cmp.Ordered](values []T, args ...any) (string, []any) {
	return Placeholders(len(values)), append(args, rowOf(values)...)
}

// Times are stored as microseconds since 1970, which every database compares
// alike. The zero time is stored as NULL.

func micros(t time.Time) any {
	if t.IsZero() {
		return (*int64)(nil)
	}
	return t.UnixMicro()
}

// instant scans a stored time.
type instant time.Time

func (i *instant) Scan(value any) error {
	switch n := value.(type) {
	case nil:
		*i = instant{}
	case int64:
		*i = instant(time.UnixMicro(n).UTC())
	default:
		return fmt.Errorf("a time is stored as %T", value)
	}
	return nil
}

// orNull stores a zero value as NULL, which no unique key counts.
func orNull[T string | int64](value T) any {
	if value == *new(T) {
		return (*T)(nil)
	}
	return value
}

// nullable scans text that orNull stored.
type nullable string

func (n *nullable) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	*n = nullable(text.String)
	return err
}
