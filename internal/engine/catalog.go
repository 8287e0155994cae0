package engine

import (
	"context"
	"sync"

	"github.com/maypok86/otter/v2"
)

const (
	// catalogStep bounds the ids that one round takes in.
	catalogStep = 20_000
	maxMisses   = 10_000
)

// catalog knows which sales there may be, so that invented ids reach neither the ledger nor any cache.
type catalog struct {
	mu  sync.RWMutex
	ids filter
	// version is the serial up to which ids is complete, and behind says that there are more.
	version int64
	behind  bool
	// misses has ids that pass the filter but were not found, each with the version at the time.
	misses *otter.Cache[string, int64]
}

// mayHave is false for a sale that did not exist when the catalog was last read.
func (c *catalog) mayHave(id string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.behind || !c.ids.mayHave(id) {
		return c.behind
	}
	missedAt, missed := c.misses.GetIfPresent(id)
	return !missed || missedAt != c.version
}

// The methods below are for readRounds alone.

func (c *catalog) miss(id string) { c.misses.Set(id, c.version) }

func (c *catalog) catchUp(ctx context.Context, ledger Ledger) error {
	added, err := ledger.Catalog(ctx, c.version, catalogStep)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, listing := range added {
		c.ids.add(listing.ID)
		c.version = listing.Serial
	}
	c.behind = len(added) == catalogStep
	return nil
}
