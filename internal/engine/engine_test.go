package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"dibs/internal/admin"
	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/engine/relay"
	"dibs/internal/jobs"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
	"dibs/internal/sqldb/sqlite"
	"dibs/internal/store"
	"dibs/test/rig"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// watched is a real ledger whose transactions a test can count, hold up and spoil.
type watched struct {
	*store.Store
	// gate holds up transactions while it is locked.
	gate         sync.RWMutex
	transactions atomic.Int64
	orderReads   atomic.Int64
	// spoil, when set, is called after each decision, and gives the error to report after the commit.
	spoil atomic.Pointer[func(*sale.Batch) error]
}

func (w *watched) Transact(ctx context.Context, scope commit.Scope, decide func(*sale.Batch)) (*sale.Batch, error) {
	w.transactions.Add(1)
	w.gate.RLock()
	defer w.gate.RUnlock()
	var spoilt error
	batch, err := w.Store.Transact(ctx, scope, func(batch *sale.Batch) {
		decide(batch)
		if spoil := w.spoil.Load(); spoil != nil {
			spoilt = (*spoil)(batch)
		}
	})
	return batch, errors.Join(err, spoilt)
}

func (w *watched) Records(ctx context.Context, s *sale.Sale, buyers []string) (map[string]sale.Record, error) {
	w.orderReads.Add(1)
	return w.Store.Records(ctx, s, buyers)
}

// shop is an engine with one open sale.
type shop struct {
	*engine.Engine
	*admin.Admin
	jobs   *jobs.Scheduler
	t      *testing.T
	ledger *watched
	ahead  atomic.Int64 // how far the clock has been put forward
}

func open(t *testing.T, stock int64) *shop {
	s := &shop{t: t}
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"), sqldb.Options{Clock: s.now})
	rig.Need(t, err)
	stored := store.New(db)
	s.ledger = &watched{Store: stored}
	s.start()
	t.Cleanup(func() {
		s.Close()
		rig.Need(t, stored.Close())
	})
	terms := sale.DefaultTerms()
	terms.Title, terms.OpensAt = "Drop", time.Now().Add(-time.Hour)
	_, err = s.CreateSale(t.Context(), sale.Sale{ID: "drop", Lanes: 1, Terms: terms, Items: []sale.Item{{ID: "shoe", Total: stock}}})
	rig.Need(t, err)
	return s
}

func (s *shop) now() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }

func (s *shop) start() {
	log := slog.New(slog.NewTextHandler(s.t.Output(), nil))
	e, err := engine.Start(s.t.Context(), engine.Options{Ledger: s.ledger, Clock: s.now, Log: log})
	rig.Need(s.t, err)
	s.Engine = e
	s.Admin = admin.New(e, s.ledger)
	s.jobs = jobs.Start(jobs.Options{Engine: e, Ledger: s.ledger, Log: log, Tick: time.Second, Reread: time.Second})
}

func (s *shop) Close() {
	s.Engine.Close()
	s.jobs.Stop()
}

// claim sums up the answer as won, repeat, queued or a code.
func (s *shop) claim(buyer string, async bool) string {
	verdict, err := s.Claim(s.t.Context(), "drop", sale.Request{Identity: sale.Identity{Buyer: buyer}, Quantity: 1}, async)
	switch {
	case err != nil:
		return string(sale.CodeOf(err))
	case verdict.Queued:
		return "queued"
	case verdict.Repeat:
		return "repeat"
	default:
		return "won"
	}
}

func (s *shop) expect(want, got string) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("got %q, want %q", got, want)
	}
}

// hold stops the worker in a transaction with the claim of "first", and queues more behind it.
func (s *shop) hold(more int) (release func()) {
	s.ledger.gate.Lock()
	release = sync.OnceFunc(s.ledger.gate.Unlock)
	s.t.Cleanup(release)
	before := s.ledger.transactions.Load()
	s.expect("queued", s.claim("first", true))
	rig.Await(s.t, "the worker is in its transaction", func() bool { return s.ledger.transactions.Load() > before })
	for n := range more {
		s.expect("queued", s.claim(fmt.Sprint(n), true))
	}
	return release
}

// standing waits until a buyer's claim is decided.
func (s *shop) standing(buyer string) (summary string) {
	rig.Await(s.t, "the claim is decided", func() bool {
		standing, err := s.Standing(s.t.Context(), "drop", sale.Identity{Buyer: buyer})
		rig.Need(s.t, err)
		summary = fmt.Sprint(standing.State, " ", standing.Reason)
		return standing.State != sale.BuyerQueued
	})
	return summary
}

func (s *shop) balanced(available int64) {
	s.t.Helper()
	state, err := s.Sale(s.t.Context(), "drop")
	rig.Need(s.t, err)
	if report, err := s.Audit(s.t.Context(), "drop"); err != nil || len(report.Problems) > 0 || state.Available() != available {
		s.t.Fatalf("want %d available, got %d, %q, %v", available, state.Available(), report.Problems, err)
	}
}

func TestWhatQueuesDuringACommitSharesTheNext(t *testing.T) {
	s := open(t, 1000)
	s.hold(500)()
	s.expect("won ", s.standing("499"))
	if got := s.ledger.transactions.Load(); got != 2 {
		t.Errorf("501 claims took %d transactions, want 2", got)
	}
	s.balanced(499)
}

func TestLateBuyersAreRefusedFromMemory(t *testing.T) {
	s := open(t, 1)
	s.expect("won", s.claim("ann", false))
	for range 2 {
		before := s.ledger.transactions.Load()
		for n := range 1000 {
			s.expect("sold_out", s.claim(fmt.Sprint(n), false))
			s.expect("none ", s.standing(fmt.Sprint(n)))
		}
		if writes, reads := s.ledger.transactions.Load()-before, s.ledger.orderReads.Load(); writes+reads > 0 {
			t.Errorf("refusals took %d transactions and %d reads", writes, reads)
		}
		s.expect("repeat", s.claim("ann", false))
		s.Close()
		s.start()
	}
}

func TestTheQueueAdmitsAboutTheStock(t *testing.T) {
	s := open(t, 10)
	release := s.hold(10 + 64 - 1)
	s.expect("busy", s.claim("late", false))
	release()
	s.expect("lost sold_out", s.standing("72"))
	s.balanced(0)
}

func TestASlowCommitIsAnsweredQueued(t *testing.T) {
	s := open(t, 10)
	release := s.hold(0)
	s.expect("queued", s.claim("ann", false))
	release()
	s.expect("won ", s.standing("ann"))
}

func TestAClaimThatWaitedAMinuteIsDropped(t *testing.T) {
	s := open(t, 10)
	release := s.hold(1)
	s.ahead.Add(int64(sale.MaxClaimAge + time.Second))
	release()
	s.expect("none ", s.standing("0"))
	s.balanced(10)
}

func TestClosingDecidesWhatIsQueued(t *testing.T) {
	s := open(t, 100)
	release := s.hold(50)
	var closing sync.WaitGroup
	closing.Go(s.Close)
	rig.Await(t, "the engine is closing", func() bool { return s.Ready() != nil })
	s.expect("unavailable", s.claim("late", false))
	release()
	closing.Wait()
	s.balanced(49)
}

func TestABadRowFailsAlone(t *testing.T) {
	s := open(t, 100)
	s.ledger.spoil.Store(new(func(batch *sale.Batch) error {
		if i := slices.IndexFunc(batch.Changes.NewOrders, func(o *sale.Order) bool { return o.Buyer == "17" }); i >= 0 {
			batch.Changes.NewOrders[i].Quantity = 0 // which the schema refuses
		}
		return nil
	}))
	s.hold(50)()
	s.expect("won ", s.standing("49"))
	s.expect("none ", s.standing("17"))
	s.balanced(50)
}

func TestARetryFindsACommitWhoseAnswerWasLost(t *testing.T) {
	s := open(t, 1)
	s.ledger.spoil.Store(new(func(*sale.Batch) error { return errors.New("the connection broke") }))
	s.expect("unavailable", s.claim("ann", false))
	s.ledger.spoil.Store(nil)
	// Bob's refusal teaches the node that the stock is gone, but not yet who has it.
	s.expect("sold_out", s.claim("bob", false))
	s.expect("repeat", s.claim("ann", false))
	s.balanced(0)
}

func TestAQueueThatLagsShedsAShareButNotTheOperator(t *testing.T) {
	s := open(t, 1_000_000)
	release := s.hold(1)
	next, answers := 1, map[string]int{}
	rig.Await(t, "a claim is shed", func() bool { next++; return s.claim(fmt.Sprint(next), true) == "busy" })
	for n := range 1000 {
		answers[s.claim(fmt.Sprint("late-", n), true)]++
	}
	if answers["busy"] == 0 || answers["queued"] == 0 || len(answers) != 2 {
		t.Errorf("got %v", answers)
	}
	var pausing sync.WaitGroup
	pausing.Go(func() {
		if _, err := s.EditSale(t.Context(), "drop", func(terms *sale.Terms) { terms.Paused = true }); err != nil {
			t.Error(err)
		}
	})
	release()
	pausing.Wait()
}

func TestClaimsFromAnotherNodeShareOneTransaction(t *testing.T) {
	s := open(t, 1000)
	state, err := s.Sale(t.Context(), "drop")
	rig.Need(t, err)
	batch := relay.Batch{Route: relay.Route{SaleID: "drop", Sale: state.Sale.Key, Lanes: 1}}
	for n := range 1000 {
		request := sale.Request{Identity: sale.Identity{Buyer: fmt.Sprint(n)}, Quantity: 1}
		batch.Claims = append(batch.Claims, commit.NewClaim(request, s.Now()).Claim)
	}
	_, err = s.Decide(t.Context(), batch)
	rig.Need(t, err)
	if got := s.ledger.transactions.Load(); got != 1 {
		t.Errorf("they took %d transactions", got)
	}
	s.balanced(0)
}
