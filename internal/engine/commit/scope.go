package commit

import (
	"errors"

	"dibs/internal/sale"
)

// ErrRejected marks a transaction that was rolled back because a constraint
// refused something in it. The ledger itself works.
var ErrRejected = errors.New("the ledger rejected a row")

// AllLanes in a Scope locks the whole sale.
const AllLanes = -1

// Scope is what a transaction locks and loads: the needs of all its commands together.
type Scope struct {
	// Sale is used as it is, unless the ledger has another revision.
	Sale        *sale.Sale
	Lane        int
	Buyers      []string
	RestockKeys []string
	// Members are further buyers whose place on the roster is needed.
	Members []string
	// Units is by the item's id as requests give it.
	Units map[string]UnitNeed
	// Serve and Draw ask for the entries that those rules need.
	Serve, Draw bool
}

// UnitNeed is what a batch needs of an item's units, besides those of its buyers.
type UnitNeed struct {
	Labels []string
	// Next is how many free ones may be given or withheld.
	Next int64
}
