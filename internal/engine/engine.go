// Package engine is a claim's way through a node: screen, admit, commit, answer.
// It also has what else a buyer can do, and the door to the queues for everybody else.
package engine

import (
	"context"
	"log/slog"
	"time"

	"dibs/internal/engine/admission"
	"dibs/internal/engine/commit"
	"dibs/internal/engine/readiness"
	"dibs/internal/engine/salecache"
	"dibs/internal/engine/signals"
	"dibs/internal/sale"
)

// ListTimeout bounds the reads that may go through a whole sale.
const ListTimeout = 50 * time.Second

// Ledger is what the engine's parts need of the database. Its methods return a
// *sale.Error for what does not exist, and any other error is a failure.
type Ledger interface {
	readiness.Ledger
	salecache.Ledger
	commit.Ledger
	buyerLedger
}

// buyerLedger has the reads that buyers' requests cause.
type buyerLedger interface {
	// OrdersByID reads those of the orders that exist.
	OrdersByID(ctx context.Context, ids []string) (map[string]sale.Order, error)
	// Records reads every order and entry of some buyers, as of one moment.
	Records(ctx context.Context, s *sale.Sale, buyers []string) (map[string]sale.Record, error)
	// Members reads those of some buyers who are on the roster.
	Members(ctx context.Context, key sale.Key, buyers []string) (map[string]sale.Member, error)
	// Lookalikes reads the members whose ids are like some others. The result is by sale.LooseID.
	Lookalikes(ctx context.Context, key sale.Key, ids []string) (map[string][]sale.Member, error)
	// MembersAt reads the members who have some mailboxes. The result is by sale.Mailbox.
	MembersAt(ctx context.Context, key sale.Key, mailboxes []string) (map[string][]sale.Member, error)
	// Drawn reads a sale's seed, and its first entries.
	Drawn(ctx context.Context, key sale.Key, entrants int64) (sale.Seed, []sale.DrawEntry, error)
}

// Options are an engine's surroundings.
type Options struct {
	Ledger Ledger
	Log    *slog.Logger
	// Clock is this machine's clock; nil means time.Now.
	Clock func() time.Time
}

// Engine is one node's selling machinery. Its exported parts are for the wiring, the jobs and the metrics.
type Engine struct {
	Clock     *readiness.Clock
	Health    *readiness.Monitor
	Cache     *salecache.Cache
	Load      *admission.Load
	Committer *commit.Committer
	Outbox    *signals.Outbox
	Totals    Totals

	ledger   Ledger
	refusals *admission.Refusals
	runtimes *runtimes
	orders   *Batcher[string, sale.Order]
}

// Start loads the sales that are open or about to be. Package jobs keeps them current.
func Start(ctx context.Context, opts Options) (*Engine, error) {
	clock, err := readiness.NewClock(ctx, opts.Ledger, opts.Clock)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		Clock:    clock,
		Health:   readiness.NewMonitor(opts.Log),
		Load:     new(admission.Load),
		Outbox:   new(signals.Outbox),
		ledger:   opts.Ledger,
		refusals: admission.NewRefusals(clock.Now),
	}
	e.orders = NewBatcher(e, opts.Ledger.OrdersByID)
	e.runtimes = &runtimes{create: e.newRuntime, byID: map[string]*saleRuntime{}}
	e.Cache = salecache.Start(salecache.Options{Ledger: opts.Ledger, Health: e.Health, Now: clock.Now, Observer: e.runtimes})
	e.Committer = commit.New(commit.Options{
		Ledger: opts.Ledger, Cache: e.Cache, Health: e.Health, Load: e.Load, Outbox: e.Outbox, Log: opts.Log,
	})
	e.Cache.Warm(ctx)
	return e, nil
}

// Close refuses anything new, decides what is queued, and stops.
func (e *Engine) Close() {
	e.Health.Stop()
	e.Committer.Close()
	e.Cache.Close()
}

// Now is the time by the ledger's clock.
func (e *Engine) Now() time.Time { return e.Clock.Now() }

// Ready says why the node cannot sell, or returns nil.
func (e *Engine) Ready() error { return e.Health.Ready() }

// UseCache shares sales and flags with the other nodes.
func (e *Engine) UseCache(shared salecache.Shared) {
	e.Cache.UseShared(shared)
	e.Outbox.Use(shared)
}

// Submit queues a command that needs no admission, and waits for its commit.
// It returns the lanes that were locked, as the commit left them.
func (e *Engine) Submit(ctx context.Context, saleID string, command commit.Command) (sale.State, error) {
	began := time.Now()
	return withSale(ctx, e, saleID, func(rt *saleRuntime) (sale.State, error) {
		if _, err := rt.entry.Use(); err != nil {
			return sale.State{}, err
		}
		queued, err := rt.queues.Enqueue(command)
		if err != nil {
			return sale.State{}, err
		}
		return queued.Wait(ctx, began)
	})
}

// Status returns a sale as this node last saw it, and its counts from there or
// from a later signal. It does no I/O once the sale is loaded.
func (e *Engine) Status(ctx context.Context, saleID string) (*sale.Sale, sale.Counts, error) {
	var s *sale.Sale
	counts, err := withSale(ctx, e, saleID, func(rt *saleRuntime) (counts sale.Counts, err error) {
		s, counts, err = rt.entry.Status()
		return counts, err
	})
	return s, counts, err
}

// SaleIf returns a sale as this node last saw it. If that does not suit, another node may just have changed it,
// so it is read again.
func (e *Engine) SaleIf(ctx context.Context, saleID string, suits func(*sale.Sale) bool) (*sale.Sale, error) {
	return withSale(ctx, e, saleID, func(rt *saleRuntime) (*sale.Sale, error) {
		state, err := rt.entry.Use()
		if err == nil && !suits(state.Sale) && e.ledger.Shared() {
			state, err = e.Cache.Reload(ctx, rt.entry, rt.id)
		}
		return state.Sale, err
	})
}
