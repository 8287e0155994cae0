package salecache

import (
	"context"
	"time"

	"dibs/internal/sale"
)

// Ledger is what the cache reads.
type Ledger interface {
	// Shared reports whether other nodes commit too.
	Shared() bool
	// Versions reads, in one statement, those of the sales that exist.
	Versions(ctx context.Context, ids []string) (map[string]Version, error)
	// State reads a sale with all its lanes, as of one moment.
	State(ctx context.Context, id string) (sale.State, error)
	catalogLedger
	buyersLedger
	preloadLedger
}

type catalogLedger interface {
	// Catalog lists the sales with serials above after.
	Catalog(ctx context.Context, after int64, limit int) ([]Listing, error)
}

type buyersLedger interface {
	// Buyers lists the buyers of a lane's orders with serials above after and up to last.
	Buyers(ctx context.Context, key sale.Key, lane int, after, last int64) ([]string, error)
	// Entrants lists the buyers of the entries with numbers above after and up to last.
	Entrants(ctx context.Context, key sale.Key, after, last int64) ([]string, error)
}

type preloadLedger interface {
	// Opening lists the ids of the sales that open last before a time and are not closed now.
	Opening(ctx context.Context, now, before time.Time, limit int) ([]string, error)
	// DueLines lists the ids of the sales whose lines need work before a time.
	DueLines(ctx context.Context, before time.Time, limit int) ([]string, error)
}

// Version tells whether a sale changed, or was replaced by another with its id. It is zero for no sale.
type Version struct {
	Key    sale.Key
	Number int64
}

func versionOf(state sale.State) Version {
	return Version{Key: state.Sale.Key, Number: state.Version()}
}

// Listing is a sale's entry in the catalog. Serials rise in the order of commits.
type Listing struct {
	ID     string
	Serial int64
}
