package engine

import (
	"context"
	"time"

	"dibs/internal/admin"
	"dibs/internal/engine/commit"
	"dibs/internal/engine/salecache"
	"dibs/internal/jobs"
	"dibs/internal/sale"
)

// Ledger is the database, the only thing that says yes. Its methods return a
// *sale.Error for what does not exist; any other error is a failure.
type Ledger interface {
	// Shared reports whether other nodes commit too.
	Shared() bool
	// Now reads the ledger's clock.
	Now(ctx context.Context) (time.Time, error)
	// Probe writes something, to learn whether writing works.
	Probe(ctx context.Context) error

	// Create stores a new sale.
	Create(ctx context.Context, state sale.State, seed sale.Seed) error
	// Transact locks and loads a scope, lets decide change the book, and
	// commits. It may call decide again with a fresh book; the last call counts.
	Transact(ctx context.Context, scope commit.Scope, decide func(*sale.Batch)) (*sale.Batch, error)
	// Erase removes the personal data of a sale that has been marked. It can be run again.
	Erase(ctx context.Context, state sale.State) error
	// Purge removes some of what deleted sales left, and says whether more remains.
	Purge(ctx context.Context) (more bool, err error)

	// Versions reads, in one statement, those of the sales that exist.
	Versions(ctx context.Context, ids []string) (map[string]salecache.Version, error)
	// Catalog lists the sales with serials above after.
	Catalog(ctx context.Context, after int64, limit int) ([]salecache.Listing, error)
	// Opening lists the ids of the sales that open last before a time and are not closed now.
	Opening(ctx context.Context, now, before time.Time, limit int) ([]string, error)
	// State reads a sale with all its lanes, as of one moment.
	State(ctx context.Context, id string) (sale.State, error)
	// States lists sales by id.
	States(ctx context.Context, after string, limit int) ([]sale.State, error)

	// OrdersByID reads those of the orders that exist.
	OrdersByID(ctx context.Context, ids []string) (map[string]sale.Order, error)
	// Records reads every order and entry of some buyers, as of one moment.
	Records(ctx context.Context, s *sale.Sale, buyers []string) (map[string]sale.Record, error)
	// Lapsed lists the holds whose time is up, earliest first, except those of some sales.
	Lapsed(ctx context.Context, now time.Time, except []string, limit int) ([]jobs.Hold, error)
	// Orders lists a sale's orders lane by lane, in the order of their commits.
	Orders(ctx context.Context, s *sale.Sale, query admin.OrderQuery) ([]sale.Order, error)
	// Buyers lists the buyers of a lane's orders with serials above after and up to last.
	Buyers(ctx context.Context, key sale.Key, lane int, after, last int64) ([]string, error)
	// Entries lists a sale's entries with numbers above after, as they are stored.
	Entries(ctx context.Context, key sale.Key, after int64, limit int) ([]sale.Entry, error)
	// Entrants lists the buyers of the entries with numbers above after and up to last.
	Entrants(ctx context.Context, key sale.Key, after, last int64) ([]string, error)
	// Drawn reads a sale's seed, and its first entries.
	Drawn(ctx context.Context, key sale.Key, entrants int64) (sale.Seed, []sale.DrawEntry, error)
	// DueLines lists the ids of the sales whose lines need work before a time.
	DueLines(ctx context.Context, before time.Time, limit int) ([]string, error)
	// Units lists an item's units by label.
	Units(ctx context.Context, key sale.Key, item int, page admin.TextPage) ([]*sale.Unit, error)
	// Roster lists a sale's members by buyer.
	Roster(ctx context.Context, key sale.Key, page admin.TextPage) ([]sale.Member, error)
	// Members reads those of some buyers who are on the roster.
	Members(ctx context.Context, key sale.Key, buyers []string) (map[string]sale.Member, error)
	// Audit recounts a sale as of one moment, and returns what is wrong.
	Audit(ctx context.Context, id string) ([]string, error)

	// NumberEvents numbers the committed events that have no number, and returns the highest.
	NumberEvents(ctx context.Context) (last int64, err error)
	// Events lists the events with numbers above after.
	Events(ctx context.Context, after int64, limit int) ([]sale.Event, error)
}
