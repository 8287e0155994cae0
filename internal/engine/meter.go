package engine

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/sale"
)

// AnswerTimes are the upper bounds of a meter's buckets. One more bucket has the rest.
var AnswerTimes = [...]time.Duration{
	time.Millisecond, 2 * time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond, time.Second, 2 * time.Second, 5 * time.Second,
}

// Meter counts this node's answers to claims.
type Meter struct {
	Buckets        [len(AnswerTimes) + 1]atomic.Uint64
	Refused, Nanos atomic.Int64
}

func (m *Meter) add(refused bool, took time.Duration) {
	bucket, _ := slices.BinarySearch(AnswerTimes[:], took)
	m.Buckets[bucket].Add(1)
	if m.Nanos.Add(int64(took)); refused {
		m.Refused.Add(1)
	}
}

// Totals are what a node has done since it started.
type Totals struct {
	Meter
	Orders, Commits atomic.Int64
	// outcomes has an *atomic.Int64 for each state and code.
	outcomes sync.Map
}

// Outcomes visits the count of each.
func (t *Totals) Outcomes(visit func(outcome string, count int64)) {
	for outcome, count := range t.outcomes.Range {
		visit(outcome.(string), count.(*atomic.Int64).Load())
	}
}

// Observe counts the answer to a claim, whoever gave it.
func (e *Engine) Observe(saleID string, verdict Verdict, refusal error, took time.Duration) {
	outcome := "won"
	switch {
	case refusal != nil:
		if outcome = string(sale.CodeOf(refusal)); outcome == "" {
			outcome = "failed"
		}
	case verdict.Queued:
		outcome = "queued"
	case verdict.Receipt != nil:
		outcome = "waiting"
	case verdict.Repeat:
		outcome = "repeat"
	}
	count, found := e.Totals.outcomes.Load(outcome)
	if !found {
		count, _ = e.Totals.outcomes.LoadOrStore(outcome, new(atomic.Int64))
	}
	count.(*atomic.Int64).Add(1)
	e.Totals.add(refusal != nil, took)
	if d := e.desk(saleID); d != nil {
		d.meter.add(refusal != nil, took)
	}
}

// Meter returns a sale's, since this node loaded it.
func (e *Engine) Meter(saleID string) *Meter {
	if d := e.desk(saleID); d != nil {
		return &d.meter
	}
	return new(Meter)
}

// Load counts the requests that are queued, or waiting to be.
func (e *Engine) Load() int64 { return e.load.Load() }

// InMemory returns the sales that this node has, as it last saw them.
func (e *Engine) InMemory() (states []sale.State) {
	for _, d := range e.allDesks() {
		states = append(states, d.snapshot())
	}
	return states
}
