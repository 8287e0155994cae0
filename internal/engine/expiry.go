package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"dibs/internal/sale"
)

// expiryBatch bounds the holds that end in one step, and so how long a claim waits behind them.
const expiryBatch = 1000

// expire puts lapsed holds back on sale. Each is decided again under its lane's
// lock, so any number of nodes may do this at once.
func (e *Engine) expire(ctx context.Context) error {
	for {
		holds, err := e.lapsed(ctx)
		if err != nil {
			return err
		}
		type saleLane struct {
			id   string
			lane int
		}
		lanes := map[saleLane][]Hold{}
		for _, hold := range holds {
			lane := saleLane{hold.SaleID, hold.Lane}
			lanes[lane] = append(lanes[lane], hold)
		}
		var wg sync.WaitGroup
		var mu sync.Mutex
		var expired atomic.Bool
		for lane, holds := range lanes {
			wg.Go(func() {
				if _, failure := e.submit(ctx, lane.id, expiryJob(holds, &expired)); failure != nil && !errors.Is(failure, sale.ErrNoSale) {
					mu.Lock()
					defer mu.Unlock()
					err = failure
				}
			})
		}
		// If none was left to expire, another node is ahead of this one.
		if wg.Wait(); err != nil || len(holds) < expiryBatch || !expired.Load() {
			return err
		}
	}
}

func (e *Engine) lapsed(ctx context.Context) ([]Hold, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return e.ledger.Lapsed(ctx, e.Now(), expiryBatch)
}

func expiryJob(holds []Hold, expired *atomic.Bool) job {
	j := job{decide: func(book *sale.Book) (sale.Outcome, error) {
		for _, hold := range holds {
			if order := book.Order(hold.Buyer, hold.ID); order != nil && book.Expire(order) {
				expired.Store(true)
			}
		}
		return sale.Outcome{}, nil
	}}
	for _, hold := range holds {
		j.buyers = append(j.buyers, hold.Buyer)
	}
	return j
}
