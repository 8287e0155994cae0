package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// Table describes a bulk write.
type Table struct {
	Name    string
	Columns []string
	// With Updates, a row whose Key columns match a stored one replaces those columns of it.
	Key, Updates []string
}

// Row holds a value for each of a table's columns: int64, bool, string or nil.
type Row []any

// updating returns the table as one whose rows may be stored already.
func (t Table) updating(columns ...string) Table {
	t.Updates = columns
	return t
}

// list returns the columns as SQL.
func (t Table) list() string { return strings.Join(t.Columns, ", ") }

// session runs statements for the length of one call, in a transaction or outside one.
type session struct {
	ctx context.Context
	db  interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	tx      *sql.Tx
	dialect Dialect
}

func (s session) exec(query string, args ...any) error {
	_, err := s.tx.ExecContext(s.ctx, query, args...)
	return err
}

func (s session) write(table Table, rows ...Row) error {
	if len(rows) == 0 {
		return nil
	}
	return s.dialect.Write(s.ctx, s.tx, table, rows)
}

// each calls visit for every row of a query.
func (s session) each(visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(s.ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns what scan makes of each row of a query.
func collect[T any](s session, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := s.each(func(rows *sql.Rows) error {
		one, err := scan(rows)
		all = append(all, one)
		return err
	}, query, args...)
	return all, err
}

// scanValue reads a row of one column.
func scanValue[T any](rows *sql.Rows) (T, error) {
	var value T
	err := rows.Scan(&value)
	return value, err
}

// among returns "(?, ?, …)" for values, of which there must be some, and appends them to args.
func among[T any](values []T, args ...any) (string, []any) {
	for _, value := range values {
		args = append(args, value)
	}
	return "(?" + strings.Repeat(", ?", len(values)-1) + ")", args
}

// Times are stored as microseconds since 1970, which every database compares
// alike. The zero time is stored as NULL.

func micros(t time.Time) any {
	if t.IsZero() {
		return nil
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

// orNull stores empty text as NULL, which no unique key counts.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// nullable scans text that orNull stored.
type nullable string

func (n *nullable) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	*n = nullable(text.String)
	return err
}
