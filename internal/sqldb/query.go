package sqldb

import (
	"cmp"
	"strings"
)

// Query is a read that is yet to be sent.
type Query struct {
	Text  string
	Args  []any
	Visit Visit
}

// Scanner is the row that a query has reached.
type Scanner interface {
	Scan(targets ...any) error
}

// Visit is called for every row of a query.
type Visit func(Scanner) error

// Collect returns what scan makes of each row of a query.
func Collect[T any](s *Session, scan func(Scanner) (T, error), text string, args ...any) ([]T, error) {
	var all []T
	err := s.Each(AppendTo(&all, scan), text, args...)
	return all, err
}

// Column returns the values of a query that has one column.
func Column[T any](s *Session, text string, args ...any) ([]T, error) {
	scan := func(row Scanner) (value T, err error) {
		err = row.Scan(&value)
		return value, err
	}
	return Collect(s, scan, text, args...)
}

// AppendTo returns a visit that appends what scan makes of each row.
func AppendTo[T any](all *[]T, scan func(Scanner) (T, error)) Visit {
	return func(row Scanner) error {
		one, err := scan(row)
		*all = append(*all, one)
		return err
	}
}

// ScanInto returns a visit for a query of one row. With no row, the targets stay as they are.
func ScanInto(targets ...any) Visit {
	return func(row Scanner) error { return row.Scan(targets...) }
}

// Placeholders returns "(?, ?, …)" for one value or more.
func Placeholders(count int) string { return "(?" + strings.Repeat(", ?", count-1) + ")" }

// InList returns "(?, ?, …)" for values, of which there must be some, and appends them to args.
func InList[T cmp.Ordered](values []T, args ...any) (string, []any) {
	return Placeholders(len(values)), append(args, rowOf(values)...)
}

func rowOf[T cmp.Ordered](values []T) Row {
	row := make(Row, len(values))
	for i, value := range values {
		row[i] = value
	}
	return row
}
