package sqldb

// Dialect is what a database does in its own way.
type Dialect interface {
	// Find returns what follows FROM in a query for a lookup's rows.
	Find(lookup Lookup) (from string, args []any)
	// Classify says what kind of error the driver returned.
	Classify(err error) Fault
}

// Fault is a kind of database error that a caller reacts to.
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
