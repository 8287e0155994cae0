package ledger

import (
	"context"
	"database/sql"
	"strings"
)

// Dialect is what a database does in its own way.
type Dialect interface {
	// Bind rewrites a statement whose parameters are question marks.
	Bind(query string) string
	// Find returns what follows FROM in a query for a lookup's rows.
	Find(lookup Lookup) (from string, args []any)
	// Write stores rows in bulk, in as few round trips as it can. No row comes twice.
	Write(ctx context.Context, tx *sql.Tx, writes []Write) error
	// Classify says what kind of error the driver returned.
	Classify(err error) Fault
}

// Fault is a kind of database error that the flow reacts to.
type Fault int

// The kinds of fault.
const (
	FaultOther Fault = iota
	// FaultDuplicate is a row that repeats a unique key.
	FaultDuplicate
	// FaultConstraint is a row that any other constraint refuses.
	FaultConstraint
	// FaultContention is a deadlock, or too long a wait for a lock. Nothing was committed.
	FaultContention
)

// Table describes the columns of a bulk write.
type Table struct {
	Name    string
	Columns []string
	// With Updates, a row whose Key columns match a stored one replaces those columns of it.
	Key, Updates []string
}

// Row holds a value for each of a table's columns: an int64, a bool, a string,
// or for NULL a nil pointer to one of them.
type Row []any

// Write is some rows for one table.
type Write struct {
	Table
	Rows []Row
}

// updating returns the table as one whose rows may be stored already.
func (t Table) updating(columns ...string) Table {
	t.Updates = columns
	return t
}

// list returns the columns as SQL.
func (t Table) list() string { return strings.Join(t.Columns, ", ") }

// Insert returns the start of a statement that adds rows.
func (t Table) Insert() string { return "INSERT INTO " + t.Name + " (" + t.list() + ") " }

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

// Placeholders returns "(?, ?, …)" for one value or more.
func Placeholders(count int) string { return "(?" + strings.Repeat(", ?", count-1) + ")" }

// Lookup finds rows by many values of one column. It must go through its index
// whatever the planner believes, since a sale always starts on stale statistics.
type Lookup struct {
	Table, Index string
	// Within fixes the columns that come before Column in the index. It is empty or ends in "AND ".
	Within string
	Args   []any
	Column string
	// Values are all different, and there is at least one.
	Values Row
}

// Where returns the lookup as a plain condition.
func (l Lookup) Where() (string, []any) {
	return " WHERE " + l.Within + l.Column + " IN " + Placeholders(len(l.Values)), append(l.Args[:len(l.Args):len(l.Args)], l.Values...)
}
