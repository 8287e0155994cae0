package sqldb

import (
	"slices"
)

// Lookup finds rows by many values of one column. It must go through its index
// whatever the planner believes, since a rush always starts on stale statistics.
type Lookup struct {
	Table, Index string
	// Within fixes the columns that come before Column in the index. It is empty or ends in "AND ".
	Within string
	Args   []any
	Column string
	// Values are all different, and there is at least one.
	Values Row
}

// In narrows a lookup to the rows whose next column in the index has a value.
func (l Lookup) In(column string, value any) Lookup {
	l.Within += column + ` = ? AND `
	l.Args = append(slices.Clip(l.Args), value)
	return l
}

// Where returns the lookup as a plain condition.
func (l Lookup) Where() (string, []any) {
	where := " WHERE " + l.Within + l.Column + " IN " + Placeholders(len(l.Values))
	return where, append(slices.Clip(l.Args), l.Values...)
}

// Find returns what scan makes of the columns of each row that has one of the values.
func Find[T any, V string | int64](
	s *Session, scan func(Scanner) (T, error), columns string, lookup Lookup, values []V,
) ([]T, error) {
	var all []T
	err := s.Read(FindQueries(s, AppendTo(&all, scan), columns, lookup, values)...)
	return all, err
}

// FindQueries returns the queries that visit each row that has one of the values.
func FindQueries[V string | int64](s *Session, visit Visit, columns string, lookup Lookup, values []V) []Query {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	var queries []Query
	for chunk := range slices.Chunk(distinct, ChunkRows) {
		lookup.Values = rowOf(chunk)
		from, args := s.backend.Dialect.Find(lookup)
		queries = append(queries, Query{Text: `SELECT ` + columns + ` FROM ` + from, Args: args, Visit: visit})
	}
	return queries
}
