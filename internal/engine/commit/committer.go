// Package commit is group commit. Every change to a sale is a Command, and waits
// in a queue. The queue's worker takes all that is waiting, applies it in one
// transaction, and answers everybody after the commit.
package commit

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"dibs/internal/engine/admission"
	"dibs/internal/engine/readiness"
	"dibs/internal/engine/relay"
	"dibs/internal/engine/salecache"
	"dibs/internal/engine/signals"
	"dibs/internal/sale"
)

// Options are a committer's surroundings.
type Options struct {
	Ledger Ledger
	Cache  *salecache.Cache
	Health *readiness.Monitor
	Load   *admission.Load
	Outbox *signals.Outbox
	Log    *slog.Logger
}

// Committer is what the queues of all sales share.
type Committer struct {
	Options
	relay atomic.Pointer[relay.Relay]
	// commits and orders count what this node has committed.
	commits, orders atomic.Int64

	mu      sync.Mutex
	closed  bool
	workers sync.WaitGroup
}

// New returns a committer, which has no workers until something is queued.
func New(opts Options) *Committer { return &Committer{Options: opts} }

// Committed counts this node's transactions, and the orders that they made.
func (c *Committer) Committed() (transactions, orders int64) {
	return c.commits.Load(), c.orders.Load()
}

// UseRelay sends later claims through a relay, whenever it is open.
func (c *Committer) UseRelay(to relay.Relay) { c.relay.Store(&to) }

// OpenRelay returns the relay if there is one and it is open, and otherwise nil.
func (c *Committer) OpenRelay() relay.Relay {
	to := c.relay.Load()
	if to == nil || c.Health.Stopping() || !(*to).Open() {
		return nil
	}
	return *to
}

// Close waits until all that is queued has been decided.
func (c *Committer) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.workers.Wait()
}

func (c *Committer) spawn(worker func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return sale.ErrUnavailable
	}
	c.workers.Go(worker)
	return nil
}
