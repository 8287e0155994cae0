package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

const (
	// expiryBatch bounds the holds that end in one step, and so how long a claim waits behind them.
	expiryBatch = 1000
	// expiryTimeout bounds a step.
	expiryTimeout = 6 * time.Second
	// expiryRest is how long a sale is passed over after a step of its own failed, so that the others go on.
	expiryRest = 2 * time.Second
)

// Hold says where to find a held order.
type Hold struct {
	ID, SaleID, Buyer string
	Lane              int
}

type expiryLedger interface {
	// Lapsed lists the holds whose time is up, earliest first, except those of some sales.
	Lapsed(ctx context.Context, now time.Time, except []string, limit int) ([]Hold, error)
}

// expiry puts lapsed holds back on sale. Each is judged again under its lane's
// lock, so a payment and an expiry cannot both win.
type expiry struct {
	engine submitter
	ledger expiryLedger
	// failedAt is by the sale's id.
	failedAt map[string]time.Time
}

func (x *expiry) Run(ctx context.Context) error {
	for {
		more, err := x.step(ctx)
		if err != nil || !more {
			return err
		}
	}
}

func (x *expiry) step(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, expiryTimeout)
	defer cancel()
	maps.DeleteFunc(x.failedAt, func(_ string, at time.Time) bool { return time.Since(at) > expiryRest })
	resting := slices.Collect(maps.Keys(x.failedAt))
	holds, err := x.ledger.Lapsed(ctx, x.engine.Now(), resting, expiryBatch)
	if err != nil {
		return false, err
	}
	commands := byLane(holds)
	failures := make([]error, len(commands))
	var submitting sync.WaitGroup
	for i, command := range commands {
		submitting.Go(func() { _, failures[i] = x.engine.Submit(ctx, command.saleID(), command) })
	}
	submitting.Wait()

	expiredAny := false
	for i, failure := range failures {
		switch {
		case failure == nil:
			expiredAny = expiredAny || commands[i].expiredAny
		case !errors.Is(failure, sale.ErrNoSale):
			x.failedAt[commands[i].saleID()] = time.Now()
			err = failure
		}
	}
	// If none was left to expire, another node is ahead of this one.
	return len(holds) == expiryBatch && expiredAny, err
}

// byLane makes one command for each lane that has some of the holds.
func byLane(holds []Hold) []*expireHolds {
	type saleLane struct {
		saleID string
		lane   int
	}
	commands := map[saleLane]*expireHolds{}
	for _, hold := range holds {
		lane := saleLane{hold.SaleID, hold.Lane}
		if commands[lane] == nil {
			commands[lane] = new(expireHolds)
		}
		commands[lane].holds = append(commands[lane].holds, hold)
	}
	return slices.Collect(maps.Values(commands))
}

// expireHolds ends those of one lane's holds that are still unpaid and lapsed.
type expireHolds struct {
	holds []Hold

	expiredAny bool
}

func (c *expireHolds) saleID() string { return c.holds[0].SaleID }

func (c *expireHolds) Needs() commit.Needs {
	var needs commit.Needs
	for _, hold := range c.holds {
		needs.Buyers = append(needs.Buyers, hold.Buyer)
	}
	return needs
}

func (c *expireHolds) Apply(batch *sale.Batch) error {
	for _, hold := range c.holds {
		order := batch.Order(hold.Buyer, hold.ID)
		if order != nil && batch.Expire(order) {
			c.expiredAny = true
		}
	}
	return nil
}
