package sqlite

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"

	"dibs/internal/sqldb"
)

func TestAWriteStoresItsRowsWhicheverColumnsVary(t *testing.T) {
	table := sqldb.Table{Name: "things", Key: []string{"id"}, Columns: []string{"sale", "id", "note", "held"}}
	onlyInRow := func(n, row int64) string { return map[bool]string{true: "odd one"}[n == row] }
	for name, rowAt := range map[string]func(n int64) sqldb.Row{
		"only the key":      func(n int64) sqldb.Row { return sqldb.Row{int64(7), n, sqldb.OrNull(""), true} },
		"all":               func(n int64) sqldb.Row { return sqldb.Row{n * 7, n, fmt.Sprint("note ", n), n%2 == 0} },
		"one, in one row":   func(n int64) sqldb.Row { return sqldb.Row{int64(7), n, sqldb.OrNull(onlyInRow(n, 42)), false} },
		"one, in the first": func(n int64) sqldb.Row { return sqldb.Row{int64(7), n, sqldb.OrNull(onlyInRow(n, 0)), false} },
	} {
		for _, count := range []int64{0, 1, 2, 43, 75} {
			t.Run(fmt.Sprint(name, ", ", count), func(t *testing.T) {
				tx := beginWith(t, `CREATE TABLE things (sale INTEGER, id INTEGER UNIQUE, note TEXT, held INTEGER)`)
				var rows, earlier []sqldb.Row
				for n := range count {
					rows = append(rows, rowAt(n))
					earlier = append(earlier, sqldb.Row{int64(-1), n, "earlier", n%3 == 0})
				}
				writes := []sqldb.Write{
					{Table: table, Rows: earlier[:count/2]},
					{Table: table.Updating("sale", "note", "held"), Rows: rows},
				}
				if err := (dialect{}).Write(t.Context(), tx, writes); err != nil {
					t.Fatal(err)
				}
				if got := storedThings(t, tx); !slices.EqualFunc(got, rows, slices.Equal) {
					t.Errorf("got %v, want %v", got, rows)
				}
			})
		}
	}
}

func beginWith(t *testing.T, schema string) *sql.Tx {
	t.Helper()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	tx, err := db.BeginTx(t.Context(), nil)
	if err == nil {
		_, err = tx.ExecContext(t.Context(), schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tx
}

// storedThings returns them in the order in which they were inserted.
func storedThings(t *testing.T, tx *sql.Tx) (things []sqldb.Row) {
	t.Helper()
	rows, err := tx.QueryContext(t.Context(), `SELECT sale, id, note, held FROM things ORDER BY rowid`)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var sale, id int64
		var note string
		var held bool
		if err := rows.Scan(&sale, &id, sqldb.FromNullable(&note), &held); err != nil {
			t.Fatal(err)
		}
		things = append(things, sqldb.Row{sale, id, sqldb.OrNull(note), held})
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return things
}
