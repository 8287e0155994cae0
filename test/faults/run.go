package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/faults/check"
	"dibs/test/rig"
)

const (
	// atOnce is how many buyers are active, and fewInFlight how many of their claims a fault waits for.
	atOnce, fewInFlight = 256, 10
	salesAtOnce         = 12
	// patience bounds the repeats of one request, and longest a whole run.
	patience, longest = 2 * time.Minute, 70 * time.Minute
)

// plan is what one run does.
type plan struct {
	seed      uint64
	dir, dibs string
	log       io.Writer
	ledger    rig.Kind
	// release, if there is one, is the program that the nodes begin as.
	release string
	// tiers adds Redis, memcached and ZooKeeper. A shared ledger needs them.
	tiers bool
	// outsideSales are kept going beside the usual ones, or with onlyOutside in their place. If there are any, the run has
	// a mail server, login services, payment providers and drand.
	outsideSales []shape
	onlyOutside  bool
	// The run goes on until all passes of faults are over, and the claims have been sent.
	passes int
	claims int64
	// brief shortens the faults and the gaps between them.
	brief bool
	// crowd is the number of buyers in each sale.
	crowd int
	// install, if there is one, starts the ledger and the nodes in place of the usual processes.
	install func(context.Context, *run) error
	// meanwhile, if there is one, takes the place of the faults. tamper is called before each sale's last units are sold.
	meanwhile func(context.Context, *world) error
	tamper    func(*world, *check.Sale) error
}

type run struct {
	*plan
	*world
	active            chan struct{}
	inFlight, claimed atomic.Int64
	// upgraded says that no node is the last release.
	upgraded atomic.Bool
	// eventIDs are those that follow has read, in order.
	eventIDs []string

	mu     sync.Mutex
	faults []check.Fault
	sales  []*check.Sale
}

func (p plan) run(ctx context.Context) (*result, error) {
	ctx, stop := context.WithTimeout(ctx, longest)
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &run{plan: &p, world: new(world), active: make(chan struct{}, atOnce)}
	defer r.remove()
	if err := r.begin(ctx); err != nil {
		return nil, err
	}
	began := time.Now()
	var selling, following sync.WaitGroup
	var harmed, sold atomic.Bool
	try := func(err error) {
		if err != nil {
			fail(err)
		}
	}
	selling.Go(func() {
		defer harmed.Store(true)
		if p.meanwhile != nil {
			r.upgraded.Store(true)
			try(p.meanwhile(ctx, r.world))
		} else {
			random := r.random(0, 0)
			try(r.upgradeAll(ctx, random))
			r.upgraded.Store(true)
			try(r.harm(ctx, r.schedule(random)))
		}
	})
	keepSelling := func(sellOne func() error) {
		selling.Go(func() {
			for first := true; ctx.Err() == nil && (first || !harmed.Load() || r.claimed.Load() < p.claims); first = false {
				try(sellOne())
			}
		})
	}
	var number atomic.Uint64
	usualSales := salesAtOnce
	if p.onlyOutside {
		usualSales = 0
	}
	for range usualSales {
		keepSelling(func() error {
			next := number.Add(1)
			return r.sell(ctx, shapes[next%uint64(len(shapes))], next)
		})
	}
	var outsideNumber atomic.Uint64
	for _, shape := range p.outsideSales {
		keepSelling(func() error { return r.sell(ctx, shape, firstOutsideSale+outsideNumber.Add(1)) })
	}
	var feed map[string][]check.Event
	following.Go(func() { feed = r.follow(ctx, &sold) })
	selling.Wait()
	if r.outside != nil && ctx.Err() == nil {
		try(r.settleOutside(ctx))
	}
	sold.Store(true)
	following.Wait()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w\nFaults:\n%s", context.Cause(ctx), lastFaults(r.faults))
	}
	took := time.Since(began)
	for _, s := range r.sales {
		s.Events = feed[s.ID]
	}
	return &result{p.seed, p.ledger, took, r.faults, r.sales}, errors.Join(r.readLedger(ctx), r.checkFeed(ctx), r.recovered(ctx))
}

func (r *run) begin(ctx context.Context) error {
	if len(r.outsideSales) > 0 {
		if err := r.startOutside(ctx); err != nil {
			return err
		}
	}
	if r.install != nil {
		return r.install(ctx, r)
	}
	return r.start(ctx, r.plan)
}

// random is the source for one buyer of one sale, so that each acts alike however the others are timed.
func (r *run) random(sale uint64, buyer int) *rand.Rand {
	return rand.New(rand.NewPCG(r.seed, sale<<32|uint64(buyer))) //nolint:gosec // meant to be repeated
}

func (r *run) anyNode() *part { return r.nodes[rand.N(len(r.nodes))] } //nolint:gosec // as a load balancer

// follow reads the feed from any node as it grows, so that an event which a cursor skips is missed.
func (r *run) follow(ctx context.Context, sold *atomic.Bool) map[string][]check.Event {
	feed, cursor := map[string][]check.Event{}, ""
	for ctx.Err() == nil {
		over := sold.Load()
		brief, cancel := context.WithTimeout(ctx, 3*time.Second)
		page, err := r.anyNode().api.Events(brief, cursor)
		cancel()
		if err == nil && over && len(page.Events) == 0 {
			break
		}
		for _, e := range page.Events {
			r.eventIDs = append(r.eventIDs, e.ID)
			feed[e.Order.Sale] = append(feed[e.Order.Sale], check.Event{Event: e, Seen: time.Now()})
			cursor = page.Next
		}
		if len(page.Events) < 1000 {
			pause(ctx, 50*time.Millisecond)
		}
	}
	return feed
}

// recovered holds that every node goes back to every part by itself.
func (r *run) recovered(ctx context.Context) error {
	return patiently(ctx, func() error {
		for _, p := range r.parts {
			if p.api == nil {
				continue
			}
			reply, err := p.api.Do(ctx, client.Request{Method: http.MethodGet, Path: "/readyz"})
			if err != nil || string(reply.Body) != `{"status":"ok"}`+"\n" {
				return errors.Join(fmt.Errorf("%s has not recovered: %s", p.name, reply.Body), err)
			}
		}
		return nil
	})
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// patiently repeats something until it works.
func patiently(ctx context.Context, try func() error) error {
	for began := time.Now(); ; {
		if err := try(); err == nil || time.Since(began) > patience || !pause(ctx, 200*time.Millisecond) {
			return err
		}
	}
}
