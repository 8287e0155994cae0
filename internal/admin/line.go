package admin

import (
	"context"

	"dibs/internal/engine"
	"dibs/internal/sale"
)

type lineLedger interface {
	// Entries lists a sale's entries with numbers above after, as they are stored.
	Entries(ctx context.Context, key sale.Key, after int64, limit int) ([]sale.Entry, error)
}

// Entries lists a sale's line by number.
func (a *Admin) Entries(ctx context.Context, state sale.State, after int64, limit int) ([]sale.Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	entries, err := a.ledger.Entries(ctx, state.Sale.Key, after, limit)
	for i := range entries {
		state.Line().Resolve(&entries[i])
	}
	return entries, err
}
