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
func (e *Engine) Standing(ctx context.Context, saleID string, who sale.Identity) (sale.Standing, error) {
	buyer := who.Buyer
	return atDesk(ctx, e, saleID, func(d *desk) (sale.Standing, error) {
		if err := d.enter(); err != nil {
			return sale.Standing{}, err
		}
		// The queue is looked at before the ledger, so a claim that commits in between is seen in one.
		s, queued := d.state.Sale, d.pending[buyer] > 0
		d.mu.Unlock()
		stranger, err := e.isStranger(ctx, d, s, buyer)
		if err == nil {
			err = e.checkRoster(ctx, d, s, sale.Request{Identity: who}, false)
		}
		var record sale.Record
		if err == nil && !stranger {
			record, err = d.standings.get(ctx, e, buyer, func(ctx context.Context, buyers []string) (map[string]sale.Record, error) {
				return e.ledger.Records(ctx, s, buyers)
			})
		}
		refusal, _ := e.refusals.GetIfPresent(buyerKey{s.Key, buyer})
		if e.Now().Sub(refusal.At) > refusalAge {
			refusal = sale.Refusal{}
		}
		return d.snapshot().Sale.Standing(record, queued, refusal), err
	})
}

// isStranger is true only for a buyer who had no order or entry at some moment since it was called.
func (e *Engine) isStranger(ctx context.Context, d *desk, s *sale.Sale, buyer string) (stranger bool, err error) {
	for lane, read := s.HomeLane(buyer), (sale.State{}); err == nil; read, err = e.reload(ctx, d, s.ID) {
		d.mu.Lock()
		basis, fresh := e.basis(d, lane, read)
		known, complete := d.buyers.mayHave(buyer), d.knowsAll(basis, lane)
		d.mu.Unlock()
		if known || fresh {
			return !known && complete, nil
		}
	}
	return false, err
}
