package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"dibs/internal/app"
	"dibs/test/faults/check"
	"dibs/test/rig"
)

const (
	// sharingNodes is how many nodes sell from a database server.
	sharingNodes = 3
	// longestGap, times the number of nodes, bounds the pause between one node's faults.
	longestGap = 15 * time.Millisecond
	// mostSkipped bounds the operations that a trap lets pass before it strikes.
	mostSkipped = 2
)

// seeded is a run whose nodes are in this process, and whose faults strike at the store's boundary.
type seeded struct {
	*run
	kinds []storeFault
	count int
	local []*localNode
}

// seededPlan turns a plan into a seeded run, of count faults of some kinds.
func seededPlan(p plan, kinds []storeFault, count int) plan {
	if p.ledger == rig.SQLite {
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(f storeFault) bool { return f.effect.needsServer })
	}
	s := &seeded{kinds: kinds, count: count}
	p.claims = 0
	p.install = s.install
	p.meanwhile = s.inject
	return p
}

// install starts the ledger and the nodes. With tiers, all nodes but the last send their claims through Redis.
func (s *seeded) install(ctx context.Context, r *run) error {
	s.run = r
	storage, err := s.startLedger(ctx)
	if err != nil {
		return err
	}
	configs := []app.Config{{
		Listen:        "127.0.0.1:0",
		Storage:       storage,
		DBConnections: 20,
		Secrets:       app.Secrets{AdminKey: rig.AdminKey, BuyerSecret: rig.BuyerSecret},
		Log:           slog.New(slog.DiscardHandler),
	}}
	if s.outside != nil {
		s.outside.addresses.configure(&configs[0])
	}
	if s.ledger != rig.SQLite {
		configs = slices.Repeat(configs, sharingNodes)
	}
	if s.tiers && len(configs) > 1 {
		redis, err := rig.Redis(ctx)
		if err != nil {
			return err
		}
		s.add("redis", "redis", redis)
		for i := range len(configs) - 1 {
			configs[i].Redis = "redis://" + redis.Address
		}
	}
	for i, config := range configs {
		n, err := startLocalNode(ctx, fmt.Sprint("node ", i+1), config)
		if err != nil {
			return err
		}
		s.local = append(s.local, n)
		s.parts = append(s.parts, n.part)
		s.nodes = append(s.nodes, n.part)
		s.undo = append(s.undo, n.end)
	}
	return nil
}

// startLedger also opens the runner's own connection, by which it reads the evidence.
func (s *seeded) startLedger(ctx context.Context) (storage app.Storage, err error) {
	storage.Data, err = os.MkdirTemp(s.dir, "")
	if err != nil {
		return storage, err
	}
	if s.ledger == rig.SQLite {
		s.db, err = sql.Open("sqlite", "file:"+storage.LedgerPath()+"?_pragma=busy_timeout(10000)")
	} else {
		var server *rig.Database
		server, err = s.ledger.Start(ctx)
		if err != nil {
			return storage, err
		}
		s.add("database", "database", server.Service)
		storage.DB = server.URL.String()
		s.db, err = rig.OpenSQL(server.URL)
	}
	if err == nil {
		s.undo = append(s.undo, func() { _ = s.db.Close() })
	}
	return storage, err
}

// inject deals the faults out to the nodes, which each take theirs in turn.
func (s *seeded) inject(ctx context.Context, _ *world) error {
	faults := deal(s.kinds, s.count, s.random(0, 0))
	errs := make([]error, len(s.local))
	var wg sync.WaitGroup
	for i, n := range s.local {
		wg.Go(func() {
			random := s.random(0, 1+i)
			for next := i; next < len(faults) && errs[i] == nil; next += len(s.local) {
				errs[i] = s.spring(ctx, n, faults[next], random)
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// spring sets a trap once claims are in flight, and returns when it has struck and the node is running.
// A stall goes on meanwhile, so faults overlap.
func (s *seeded) spring(ctx context.Context, n *localNode, kind storeFault, random *rand.Rand) error {
	t := &trap{storeFault: kind, sprung: make(chan time.Time, 1)}
	t.skip.Store(random.Int64N(mostSkipped + 1))
	if kind.effect.takesTime {
		t.lasts = faultLength(random, s.brief)
	}
	pause(ctx, time.Duration(random.IntN(len(s.local)*int(longestGap))))
	for s.inFlight.Load() == 0 && pause(ctx, time.Millisecond) {
	}
	fault := check.Fault{Kind: kind.effect.name, At: string(kind.at), Part: n.kind, Name: n.name}
	fault.InFlight = s.inFlight.Load()
	current := n.life.Load()
	current.trap.Store(t)
	select {
	case fault.Begin = <-t.sprung:
	case <-time.After(patience):
		return fmt.Errorf("for %v nothing on %s came %s", patience, n.name, kind.at)
	case <-ctx.Done():
		return ctx.Err()
	}
	var err error
	fault.End = fault.Begin.Add(t.lasts)
	if kind.effect.name == kill.name {
		err = n.startAgain(ctx)
		fault.End = time.Now()
	}
	s.record(fault)
	return err
}

func (s *seeded) record(fault check.Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fault)
	if len(s.faults)%1000 == 0 {
		_, _ = fmt.Fprintf(s.log, "%s, %d claims so far: %d faults\n", s.ledger, s.claimed.Load(), len(s.faults))
	}
}

// runSeeded makes a seeded run on each ledger, and prints the figures.
func runSeeded(ctx context.Context, p plan, ledgers []rig.Kind, count int) error {
	p.tiers = true
	p.outsideSales = outsideShapes
	p.crowd = 500 // Small sales sell out often, which is when most can go wrong.
	var results []*result
	for _, p.ledger = range ledgers {
		r, err := seededPlan(p, storeFaults, count).run(ctx)
		if err != nil {
			return fmt.Errorf("on %s with --seed %d: %w", p.ledger, p.seed, err)
		}
		if err := r.judge(); err != nil {
			return err
		}
		results = append(results, r)
	}
	printStoreHits(results)
	printSignIns(results)
	printOutside(results)
	printTotals(results...)
	return nil
}

// storeHits counts the faults of each kind, by their effect and point.
func storeHits(results ...*result) map[string]int {
	hits := map[string]int{}
	for _, r := range results {
		for _, f := range r.faults {
			hits[f.Kind+" "+f.At]++
		}
	}
	return hits
}

func printStoreHits(results []*result) {
	hits := storeHits(results...)
	fmt.Println("| Fault | Times |\n|---|---|")
	for _, kind := range slices.Sorted(maps.Keys(hits)) {
		fmt.Printf("| %s | %d |\n", kind, hits[kind])
	}
	fmt.Println()
}
