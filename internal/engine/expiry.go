package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/jobs"
	"dibs/internal/sale"
)

const (
	// expiryBatch bounds the holds that end in one step, and so how long a claim waits behind them.
	expiryBatch = 1000
	// expiryRest is how long a sale is passed over after a step of its own failed, so that the others go on.
	expiryRest = 2 * time.Second
)

// expiry puts lapsed holds back on sale. Each is decided again under its lane's
// lock, so any number of nodes may do this at once.
type expiry struct {
	*Engine
	failedAt map[string]time.Time // by sale
}

func (x expiry) run(ctx context.Context) error {
	for {
		if more, err := x.step(ctx); err != nil || !more {
			return err
		}
	}
}

func (x expiry) step(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*readTimeout)
	defer cancel()
	maps.DeleteFunc(x.failedAt, func(_ string, at time.Time) bool { return time.Since(at) > expiryRest })
	holds, err := x.ledger.Lapsed(ctx, x.Now(), slices.Collect(maps.Keys(x.failedAt)), expiryBatch)
	if err != nil {
		return false, err
	}
	type saleLane struct {
		id   string
		lane int
	}
	lanes := map[saleLane][]jobs.Hold{}
	for _, hold := range holds {
		lane := saleLane{hold.SaleID, hold.Lane}
		lanes[lane] = append(lanes[lane], hold)
	}
	var wg sync.WaitGroup
	var mu sync.Mutex
	var expired atomic.Bool
	for lane, holds := range lanes {
		wg.Go(func() {
			if _, failure := x.submit(ctx, lane.id, expiryJob(holds, &expired)); failure != nil && !errors.Is(failure, sale.ErrNoSale) {
				mu.Lock()
				defer mu.Unlock()
				err, x.failedAt[lane.id] = failure, time.Now()
			}
		})
	}
	wg.Wait()
	// If none was left to expire, another node is ahead of this one.
	return len(holds) == expiryBatch && expired.Load(), err
}

func expiryJob(holds []jobs.Hold, expired *atomic.Bool) job {
	j := job{decide: func(book *sale.Batch) (sale.Outcome, error) {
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
