package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// expiryPatience is how long the other sales wait for one whose step is slow, as behind an upload.
	expiryPatience = 500 * time.Millisecond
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
	// passedOver has the ids of the sales that have a step under way, or that rest after one.
	passedOver sync.Map
	working    sync.WaitGroup
	// failures keeps one for the scheduler to log, since a sale's step may outlast the run that began it.
	failures chan error
}

func (x *expiry) Run(ctx context.Context) error {
	for {
		more, err := x.step(ctx)
		if err != nil {
			return err
		}
		if !more {
			return x.lastFailure()
		}
	}
}

func (x *expiry) Wait() { x.working.Wait() }

func (x *expiry) lastFailure() error {
	select {
	case err := <-x.failures:
		return err
	default:
		return nil
	}
}

func (x *expiry) step(ctx context.Context) (more bool, err error) {
	holds, err := x.lapsed(ctx)
	if err != nil {
		return false, err
	}
	bySale := map[string][]Hold{}
	for _, hold := range holds {
		bySale[hold.SaleID] = append(bySale[hold.SaleID], hold)
	}
	results := make(chan bool, len(bySale))
	for id, holds := range bySale {
		x.passedOver.Store(id, true)
		x.working.Go(func() { x.work(ctx, holds, results) })
	}
	isFull := len(holds) == expiryBatch
	patience := time.After(expiryPatience)
	expiredAny := false
	for range bySale {
		select {
		case expired := <-results:
			expiredAny = expiredAny || expired
		case <-patience:
			return isFull, nil
		}
	}
	// If none was left to expire, another node is ahead of this one.
	return isFull && expiredAny, nil
}

func (x *expiry) lapsed(ctx context.Context) ([]Hold, error) {
	ctx, cancel := context.WithTimeout(ctx, expiryTimeout)
	defer cancel()
	var except []string
	for id := range x.passedOver.Range {
		except = append(except, fmt.Sprint(id))
	}
	return x.ledger.Lapsed(ctx, x.engine.Now(), except, expiryBatch)
}

// work ends some holds of one sale, and sends whether any had lapsed.
func (x *expiry) work(ctx context.Context, holds []Hold, result chan<- bool) {
	id := holds[0].SaleID
	expiredAny, err := x.expire(ctx, holds)
	if err == nil || errors.Is(err, sale.ErrNoSale) {
		x.passedOver.Delete(id)
		result <- expiredAny
		return
	}
	select {
	case x.failures <- err:
	default:
	}
	result <- expiredAny
	select {
	case <-ctx.Done():
	case <-time.After(expiryRest):
	}
	x.passedOver.Delete(id)
}

func (x *expiry) expire(ctx context.Context, holds []Hold) (expiredAny bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, expiryTimeout)
	defer cancel()
	commands := byLane(holds)
	failures := make([]error, len(commands))
	var submitting sync.WaitGroup
	for i, command := range commands {
		submitting.Go(func() { _, failures[i] = x.engine.Submit(ctx, command.saleID(), command) })
	}
	submitting.Wait()
	for i, failure := range failures {
		if failure == nil && commands[i].expiredAny {
			expiredAny = true
		}
	}
	return expiredAny, cmp.Or(failures...)
}

// byLane makes one command for each lane that has some of a sale's holds.
func byLane(holds []Hold) []*expireHolds {
	commands := map[int]*expireHolds{}
	for _, hold := range holds {
		if commands[hold.Lane] == nil {
			commands[hold.Lane] = new(expireHolds)
		}
		commands[hold.Lane].holds = append(commands[hold.Lane].holds, hold)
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
