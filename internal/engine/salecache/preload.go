package salecache

import (
	"context"
	"time"

	"dibs/internal/engine/readiness"
)

const (
	// The preloadSales sales that open last before preloadAhead from now are loaded unasked.
	preloadSales = 200
	preloadAhead = 5 * time.Minute
	// warmWait bounds how long a starting node waits for its filters. It sells
	// correctly without them, only slower.
	warmWait = 3 * time.Second
)

// Reread loads the sales that are about to open or whose lines need work, checks
// those in memory against the ledger, and evicts the idle ones.
func (c *Cache) Reread(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readiness.ReadTimeout)
	defer cancel()
	wanted, err := c.wantedSoon(ctx)
	if err != nil {
		return err
	}
	for _, id := range wanted {
		if entry := c.entries.get(id); entry != nil {
			_, _ = entry.Use() // The round replaces one that is retired.
		}
	}
	r := c.next.askForAndEvict(append(wanted, c.entries.ids()...)...)
	if err := r.wait(ctx); err != nil {
		return err
	}
	for _, result := range r.results {
		if result.err != nil {
			return result.err
		}
	}
	return nil
}

func (c *Cache) wantedSoon(ctx context.Context) ([]string, error) {
	now := c.now()
	opening, err := c.ledger.Opening(ctx, now, now.Add(preloadAhead), preloadSales)
	if err != nil {
		return nil, err
	}
	due, err := c.ledger.DueLines(ctx, now.Add(preloadAhead), preloadSales)
	return append(opening, due...), err
}

// Warm is the first Reread, and waits a while for the filters of buyers to fill.
func (c *Cache) Warm(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, warmWait)
	defer cancel()
	c.next.askForCatalog()
	if c.Reread(ctx) != nil {
		return
	}
	for {
		r := c.next.askFor()
		if r.wait(ctx) != nil || len(r.unfinished) == 0 {
			return
		}
	}
}
