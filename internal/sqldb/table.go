package sqldb

import "strings"

// Table describes the columns of a bulk write.
type Table struct {
	Name    string   `json:"table"`
	Columns []string `json:"columns"`
	// With Updates, a row whose Key columns match a stored one replaces those columns of it.
	Key     []string `json:"key"`
	Updates []string `json:"updates"`
}

// Row holds a value for each of a table's columns: an int64, a bool, a string,
// or for NULL a nil pointer to one of them.
type Row []any

// Write is some rows for one table. Recordings store it as JSON, so those names never change.
type Write struct {
	Table
	Rows []Row `json:"rows"`
}

// Updating returns the table as one whose rows may be stored already.
func (t Table) Updating(columns ...string) Table {
	t.Updates = columns
	return t
}

// ColumnList returns the columns as SQL.
func (t Table) ColumnList() string { return strings.Join(t.Columns, ", ") }

// Insert returns the start of a statement that adds rows.
func (t Table) Insert() string { return "INSERT INTO " + t.Name + " (" + t.ColumnList() + ") " }

// Values returns the middle of that statement, with parameters for one row or more.
func Values(columns, rows int) string {
	row := Placeholders(columns)
	return "VALUES " + row + strings.Repeat(", "+row, rows-1)
}

// OnConflict returns the end of that statement, as SQLite and PostgreSQL write it.
func (t Table) OnConflict() string {
	if len(t.Updates) == 0 {
		return ""
	}
	sets := make([]string, len(t.Updates))
	for i, column := range t.Updates {
		sets[i] = column + " = excluded." + column
	}
	return " ON CONFLICT (" + strings.Join(t.Key, ", ") + ") DO UPDATE SET " + strings.Join(sets, ", ")
}
