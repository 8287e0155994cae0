package engine

import (
	"context"

	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
)

// Cache is what nodes share of sales. It may lose anything, and hides its failures.
type Cache interface {
	// State returns a sale at exactly a version: from the cache, or else by load, on one node at a time.
	State(ctx context.Context, version salecache.Version, load func() (sale.State, error)) (sale.State, error)
	// Announce keeps a sale's latest signal as its flag, and Flags reads those that there are.
	Announcer
	Flags(ctx context.Context, sales []sale.Key) []sale.Counts
}

// loadSale reads a sale. One that this node does not have yet goes through the shared cache, since the others are likely to want it too.
func (e *Engine) loadSale(ctx context.Context, id string, version salecache.Version, cold bool) (sale.State, error) {
	fromLedger := func() (sale.State, error) { return e.ledger.State(ctx, id) }
	if cache := e.cache.Load(); cache != nil && cold {
		return (*cache).State(ctx, version, fromLedger)
	}
	return fromLedger()
}

// UseCache shares sales and flags with the other nodes.
func (e *Engine) UseCache(cache Cache) {
	e.cache.Store(&cache)
	e.UseAnnouncer(cache)
}

// readFlags keeps the status current while the ledger cannot be reached.
func (e *Engine) readFlags(ctx context.Context) error {
	cache := e.cache.Load()
	if cache == nil || !e.health.unreachable.Load() {
		return nil
	}
	var keys []sale.Key
	for _, d := range e.allDesks() {
		keys = append(keys, d.snapshot().Sale.Key)
	}
	for _, flag := range (*cache).Flags(ctx, keys) {
		e.Hear(flag)
	}
	return nil
}
