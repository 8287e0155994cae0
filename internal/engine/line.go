package engine

import (
	"context"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// Leave takes a buyer out of the line.
func (e *Engine) Leave(ctx context.Context, saleID string, who sale.Identity) error {
	standing, err := e.Standing(ctx, saleID, who)
	if err != nil {
		return err
	}
	// Those who are not in the line must not cost a lock.
	if standing.Entry == nil && standing.State != sale.BuyerQueued {
		return nil
	}
	_, err = e.Submit(ctx, saleID, leaveLine{who})
	return err
}

type leaveLine struct{ who sale.Identity }

func (l leaveLine) Needs() commit.Needs           { return commit.Needs{Buyers: []string{l.who.Buyer}} }
func (l leaveLine) Apply(batch *sale.Batch) error { return batch.Leave(l.who) }

// Draw returns a sale as this node last saw it, if it has a draw.
func (e *Engine) Draw(ctx context.Context, saleID string) (sale.State, error) {
	return withSale(ctx, e, saleID, func(rt *saleRuntime) (sale.State, error) {
		state, err := rt.entry.Use()
		if err != nil {
			return sale.State{}, err
		}
		// Another node may just have added the draw, or made it.
		if !state.Sale.HasDraw() || state.DrawIsLate(e.Now()) {
			if state, err = e.Cache.Reload(ctx, rt.entry, rt.id); err != nil {
				return sale.State{}, err
			}
		}
		if !state.Sale.HasDraw() {
			return sale.State{}, sale.Refuse(sale.CodeNotFound, "line.noDraw")
		}
		return state, nil
	})
}

// Drawn reads the seed and the entrants, by number, of a draw that has been made.
func (e *Engine) Drawn(ctx context.Context, state sale.State) (sale.Seed, []sale.DrawEntry, error) {
	if !state.Line().Drawn {
		return sale.Seed{}, nil, sale.Refuse(sale.CodeConflict, "line.notDrawn")
	}
	ctx, cancel := context.WithTimeout(ctx, ListTimeout)
	defer cancel()
	return e.ledger.Drawn(ctx, state.Sale.Key, state.Line().Entrants)
}
