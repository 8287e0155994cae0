// Package engine runs the use cases of a node. It queues requests, commits them
// to the ledger in batches, and turns away from memory those that cannot win.
package engine

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	rl "dibs/internal/engine/relay"
	"dibs/internal/sale"
)

const (
	// claimWait is how long a buyer waits for a verdict before hearing "queued" or "busy".
	claimWait = 2 * time.Second
	// readTimeout bounds the short reads that requests wait for.
	readTimeout = 3 * time.Second
	// writeTimeout bounds a transaction, and an operator's wait for one.
	writeTimeout = 15 * time.Second
	// uploadTimeout takes its place for a long list.
	uploadTimeout = 2 * time.Minute
	// listTimeout bounds the reads that may go through a whole sale.
	listTimeout = 50 * time.Second
)

// Options are an engine's surroundings.
type Options struct {
	Ledger Ledger
	Log    *slog.Logger
	// Clock is this machine's clock; nil means time.Now.
	Clock func() time.Time
	// Tick is how often to look for holds that have lapsed.
	Tick time.Duration
	// Reread is how often to check the sales in memory against the ledger.
	Reread time.Duration
}

// Engine is one node's selling machinery.
type Engine struct {
	Totals Totals

	ledger Ledger
	log    *slog.Logger
	clock  func() time.Time
	offset atomic.Int64 // the ledger's clock less this machine's

	desksMu sync.RWMutex
	desks   map[string]*desk
	rounds  rounds
	lookups lookups[sale.Order]

	catalog catalog
	cache   atomic.Pointer[Cache]
	relay   atomic.Pointer[rl.Relay]
	// news has the sales that are to be announced, by id.
	newsMu     sync.Mutex
	news       map[string]sale.Key
	announcers []Announcer

	refusals *otter.Cache[buyerKey, sale.Refusal]
	health   health

	// load counts the requests that are queued, or waiting to be.
	load atomic.Int64
	// workers is added to under a desk's lock, unless closing is set.
	workers sync.WaitGroup
	closing atomic.Bool

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start loads the sales that are open or about to be, and begins background work.
func Start(ctx context.Context, opts Options) (*Engine, error) {
	e := &Engine{
		ledger:   opts.Ledger,
		log:      opts.Log,
		clock:    opts.Clock,
		desks:    map[string]*desk{},
		news:     map[string]sale.Key{},
		rounds:   rounds{kick: make(chan struct{}, 1)},
		refusals: otter.Must(&otter.Options[buyerKey, sale.Refusal]{MaximumSize: maxRefusals}),
		health:   health{log: opts.Log},
	}
	e.health.reach()
	e.catalog.behind, e.catalog.misses = true, otter.Must(&otter.Options[string, int64]{MaximumSize: maxMisses})
	if e.clock == nil {
		e.clock = time.Now
	}
	e.offset.Store(math.MaxInt64) // unknown
	if err := e.syncClock(ctx); err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	e.stop = stop
	e.background.Go(func() { e.readRounds(life) })
	e.warm(ctx)
	e.every(life, time.Second, e.checkLedger)
	e.every(life, opts.Reread, e.reread)
	e.every(life, min(opts.Tick, lineGap), e.tendLines)
	e.every(life, signalGap, e.announce)
	e.every(life, time.Second, e.stockGate)
	e.every(life, time.Second, e.readFlags)
	e.every(life, time.Second, e.purge)
	e.every(life, time.Second, e.numberEvents)
	e.every(life, opts.Tick, expiry{e, map[string]time.Time{}}.run)
	return e, nil
}

// Close decides what is queued, refuses anything new, and stops.
func (e *Engine) Close() {
	e.closing.Store(true)
	for _, d := range e.allDesks() {
		d.mu.Lock()
		d.wake()
		d.mu.Unlock()
	}
	e.workers.Wait()
	e.stop()
	e.background.Wait()
}

// Now is the time by the ledger's clock.
func (e *Engine) Now() time.Time {
	return e.clock().Add(time.Duration(e.offset.Load())).UTC()
}

// every repeats a job until ctx ends. A job that fails is logged once, not each time.
func (e *Engine) every(ctx context.Context, interval time.Duration, job func(context.Context) error) {
	e.background.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		failing := false
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			err := job(ctx)
			if err != nil && !failing && e.Ready() == nil { // an outage has been logged already
				e.log.Warn("background work failed and will be tried again", "error", err)
			}
			failing = err != nil
		}
	})
}
