package readiness

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

// ReadTimeout bounds the short reads of the ledger that requests wait for.
const ReadTimeout = 3 * time.Second

// Ledger has the clock that all nodes go by.
type Ledger interface {
	Now(ctx context.Context) (time.Time, error)
}

// Clock tells the ledger's time without asking the ledger.
type Clock struct {
	ledger Ledger
	local  func() time.Time
	// offset is the ledger's clock less this machine's, in nanoseconds.
	offset atomic.Int64
}

// NewClock reads the ledger's clock for the first time. A nil local clock is time.Now.
func NewClock(ctx context.Context, ledger Ledger, local func() time.Time) (*Clock, error) {
	if local == nil {
		local = time.Now
	}
	c := &Clock{ledger: ledger, local: local}
	c.offset.Store(math.MaxInt64) // Any read shows this to be wrong.
	return c, c.Sync(ctx)
}

// Now is the time by the ledger's clock.
func (c *Clock) Now() time.Time {
	return c.local().Add(time.Duration(c.offset.Load())).UTC()
}

// Sync moves the offset when a read shows it to be wrong. It measures from before
// the read, so Now errs late, by the quickest trip to the ledger so far: a claim
// that was dated too early could pass for a repeat of an order that had just ended.
func (c *Clock) Sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	before := c.local()
	now, err := c.ledger.Now(ctx)
	if err != nil {
		return fmt.Errorf("reading the ledger's clock: %w", err)
	}
	least := int64(now.Sub(c.local()))
	most := int64(now.Sub(before))
	if offset := c.offset.Load(); offset < least || offset > most {
		c.offset.Store(most)
	}
	return nil
}
