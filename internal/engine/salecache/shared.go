package salecache

import (
	"context"
	"errors"

	"dibs/internal/engine/signals"
	"dibs/internal/sale"
)

// Shared is the cache that all nodes share. It may lose anything, and hides its failures.
type Shared interface {
	// State returns a sale at exactly a version: from the cache, or else by load, on one node at a time.
	State(ctx context.Context, version Version, load func() (sale.State, error)) (sale.State, error)
	// Announce keeps a sale's latest signal as its flag.
	signals.Announcer
	// Flags reads the flags that there are.
	Flags(ctx context.Context, sales []sale.Key) []sale.Counts
}

// ErrLoading says that another node is loading the sale, and that it is worth asking again.
var ErrLoading = errors.New("another node is loading the sale")

// UseShared loads sales through a shared cache from now on.
func (c *Cache) UseShared(shared Shared) { c.shared.Store(&shared) }

// ReadFlags keeps the sales' status current while the ledger cannot be reached.
func (c *Cache) ReadFlags(ctx context.Context) error {
	shared := c.shared.Load()
	if shared == nil || !c.health.Unreachable() {
		return nil
	}
	var keys []sale.Key
	for _, state := range c.InMemory() {
		keys = append(keys, state.Sale.Key)
	}
	for _, flag := range (*shared).Flags(ctx, keys) {
		c.Hear(flag)
	}
	return nil
}
