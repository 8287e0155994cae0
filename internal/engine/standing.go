package engine

import (
	"context"
	"time"

	"dibs/internal/sale"
)

const (
	// A node remembers up to maxRefusals refusals of queued claims, for refusalAge.
	maxRefusals = 50_000
	refusalAge  = 5 * time.Minute
)

type buyerKey struct {
	sale  sale.Key
	buyer string
}

// remember keeps the verdict on a detached claim for Standing. It needs d.mu.
func (e *Engine) remember(d *desk, buyer string, verdict error) {
	key := buyerKey{d.state.Sale.Key, buyer}
	// A claim that was dropped or failed has not lost: its buyer should claim again.
	if code := sale.CodeOf(verdict); code == "" || code == sale.CodeBusy || code == sale.CodeUnavailable {
		e.refusals.Invalidate(key)
	} else {
		e.refusals.Set(key, sale.Refusal{Code: code, At: e.Now()})
	}
}

// Standing tells a buyer how they fare. It reads orders only for one who may have any.
func (e *Engine) Standing(ctx context.Context, saleID, buyer string) (sale.Standing, error) {
	return atDesk(ctx, e, saleID, func(d *desk) (sale.Standing, error) {
		if err := d.enter(); err != nil {
			return sale.Standing{}, err
		}
		// The queue is looked at before the ledger, so a claim that commits in between is seen in one.
		s, queued := d.state.Sale, d.pending[buyer] > 0
		stranger := d.current(s.HomeLane(buyer)) && !d.buyers.mayHave(buyer)
		d.mu.Unlock()

		var orders []sale.Order
		if !stranger {
			ctx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			var err error
			if orders, err = e.ledger.Orders(ctx, s, OrderQuery{Buyer: buyer, Limit: sale.MaxOrdersPerBuyer}); err != nil {
				return sale.Standing{}, err
			}
		}
		refusal, _ := e.refusals.GetIfPresent(buyerKey{s.Key, buyer})
		if e.Now().Sub(refusal.At) > refusalAge {
			refusal = sale.Refusal{}
		}
		return sale.StandingOf(orders, queued, refusal), nil
	})
}
