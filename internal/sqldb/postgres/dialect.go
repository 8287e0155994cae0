package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"dibs/internal/sqldb"
)

type dialect struct{}

// bind numbers a statement's question marks.
func bind(query string) string {
	var bound strings.Builder
	n := 0
	for piece := range strings.SplitSeq(query, "?") {
		if n > 0 {
			bound.WriteString("$" + strconv.Itoa(n))
		}
		bound.WriteString(piece)
		n++
	}
	return bound.String()
}

// Find probes the index once for each value. OFFSET 0 keeps the planner from
// turning that into a scan of a sale that it believes to be empty.
func (dialect) Find(l sqldb.Lookup) (string, []any) {
	parameter, values := array(len(l.Values), func(i int) any { return l.Values[i] })
	from := "unnest(" + parameter + ") AS wanted(wanted), LATERAL (SELECT * FROM " + l.Table +
		" WHERE " + l.Within + l.Column + " = wanted.wanted OFFSET 0) AS " + l.Table
	return from, slices.Insert(slices.Clip(l.Args), 0, values)
}

// insert returns one statement for all the writes. Its text does not depend on the number of rows.
func insert(writes []sqldb.Write) (statement string, args []any) {
	var parts []string
	for n, w := range writes {
		parameters := make([]string, len(w.Columns))
		for column := range w.Columns {
			parameter, values := array(len(w.Rows), func(i int) any { return w.Rows[i][column] })
			parameters[column] = parameter
			args = append(args, values)
		}
		part := w.Insert() + "SELECT * FROM unnest(" + strings.Join(parameters, ", ") + ")" + w.OnConflict()
		parts = append(parts, "w"+strconv.Itoa(n)+" AS ("+part+")")
	}
	return "WITH " + strings.Join(parts, ", ") + " SELECT", args
}

// array gathers values of one type, and returns the parameter that takes them.
func array(count int, value func(i int) any) (parameter string, values any) {
	switch first := value(0).(type) {
	case int64, *int64:
		wrap := func(v int64, ok bool) pgtype.Int8 { return pgtype.Int8{Int64: v, Valid: ok} }
		return "?::bigint[]", gather(count, value, wrap)
	case string, *string:
		wrap := func(v string, ok bool) pgtype.Text { return pgtype.Text{String: v, Valid: ok} }
		return "?::text[]", gather(count, value, wrap)
	case bool:
		wrap := func(v, ok bool) pgtype.Bool { return pgtype.Bool{Bool: v, Valid: ok} }
		return "?::boolean[]", gather(count, value, wrap)
	default:
		panic(fmt.Sprintf("a row holds a %T", first))
	}
}

// gather makes an array of values. One that is not a V is a nil pointer, which wrap turns into NULL.
func gather[V, T any](count int, value func(i int) any, wrap func(V, bool) T) pgtype.FlatArray[T] {
	values := make(pgtype.FlatArray[T], count)
	for i := range values {
		v, ok := value(i).(V)
		values[i] = wrap(v, ok)
	}
	return values
}

func (dialect) Classify(err error) sqldb.Fault {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return sqldb.FaultOther
	case cause.Code == "23505":
		return sqldb.FaultDuplicate
	case strings.HasPrefix(cause.Code, "23"), // integrity
		strings.HasPrefix(cause.Code, "22"): // data that does not fit
		return sqldb.FaultConstraint
	case cause.Code == "40P01", cause.Code == "55P03": // a deadlock, and lock_timeout
		return sqldb.FaultContention
	default:
		return sqldb.FaultOther
	}
}
