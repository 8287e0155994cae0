package sqlite

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"dibs/internal/sqldb"
)

// statementSizes are the numbers of rows that one statement inserts. They are few, so that the statements stay prepared.
var statementSizes = []int{32, 8, 2, 1}

// minDividedSize is the smallest whose columns are divided. Fewer rows agree by chance, which makes for many statements.
const minDividedSize = 8

func write(ctx context.Context, tx *sql.Tx, w sqldb.Write) error {
	rows := w.Rows
	var args []any
	for _, size := range statementSizes {
		if len(rows) < size {
			continue
		}
		columns := undivided(len(w.Columns))
		if size >= minDividedSize {
			columns = divideColumns(rows)
		}
		statement := columns.insert(w.Table, size)
		for ; len(rows) >= size; rows = rows[size:] {
			args = columns.appendArgs(args[:0], rows[:size])
			if _, err := tx.ExecContext(ctx, statement, args...); err != nil {
				return err
			}
		}
	}
	return nil
}

// division has the indexes of a write's columns. Those that are the same in every row are passed once for a statement,
// since passing values costs nearly as much as storing them, and the orders of a batch differ in few columns.
type division struct{ same, varying []int }

func undivided(columns int) division {
	all := make([]int, columns)
	for column := range all {
		all[column] = column
	}
	return division{varying: all}
}

func divideColumns(rows []sqldb.Row) (d division) {
	for column, first := range rows[0] {
		differs := func(row sqldb.Row) bool { return row[column] != first }
		if slices.ContainsFunc(rows[1:], differs) {
			d.varying = append(d.varying, column)
		} else {
			d.same = append(d.same, column)
		}
	}
	if len(d.varying) == 0 {
		return undivided(len(d.same)) // A list of values needs a column.
	}
	return d
}

// insert returns the statement for some number of rows.
func (d division) insert(table sqldb.Table, rows int) string {
	// An error ends the transaction anyway, and with OR FAIL no statement keeps a journal of its own.
	start := strings.Replace(table.Insert(), "INSERT", "INSERT OR FAIL", 1)
	values := sqldb.Values(len(d.varying), rows)
	if len(d.same) == 0 {
		return start + values + table.OnConflict()
	}
	sources := slices.Repeat([]string{"?"}, len(table.Columns))
	for i, column := range d.varying {
		sources[column] = "column" + strconv.Itoa(i+1)
	}
	// Without a WHERE, SQLite would read ON CONFLICT as the start of a join's condition.
	return start + "SELECT " + strings.Join(sources, ", ") + " FROM (" + values + ") WHERE true" + table.OnConflict()
}

// appendArgs adds the arguments of that statement.
func (d division) appendArgs(args []any, rows []sqldb.Row) []any {
	args = slices.Grow(args, len(d.same)+len(rows)*len(d.varying))
	for _, column := range d.same {
		args = append(args, rows[0][column])
	}
	for _, row := range rows {
		for _, column := range d.varying {
			args = append(args, row[column])
		}
	}
	return args
}
