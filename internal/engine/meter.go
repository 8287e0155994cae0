package engine

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/sale"
)

// AnswerTimes are the upper bounds of a meter's buckets. One more bucket has the rest.
var AnswerTimes = [...]time.Duration{
	1 * time.Millisecond, 2 * time.Millisecond, 5 * time.Millisecond,
	10 * time.Millisecond, 20 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond,
	1 * time.Second, 2 * time.Second, 5 * time.Second,
}

// Meter counts this node's answers to claims.
type Meter struct {
	Buckets        [len(AnswerTimes) + 1]atomic.Uint64
	Refused, Nanos atomic.Int64
}

func (m *Meter) add(refused bool, took time.Duration) {
	bucket, _ := slices.BinarySearch(AnswerTimes[:], took)
	m.Buckets[bucket].Add(1)
	m.Nanos.Add(int64(took))
	if refused {
		m.Refused.Add(1)
	}
}

// Totals are a node's answers to claims since it started.
type Totals struct {
	Meter
	// outcomes has an *atomic.Int64 for each state and code.
	outcomes sync.Map
}

// Outcomes visits the count of each.
func (t *Totals) Outcomes(visit func(outcome string, count int64)) {
	for outcome, count := range t.outcomes.Range {
		visit(outcome.(string), count.(*atomic.Int64).Load())
	}
}

func (t *Totals) countOutcome(outcome string) {
	count, found := t.outcomes.Load(outcome)
	if !found {
		count, _ = t.outcomes.LoadOrStore(outcome, new(atomic.Int64))
	}
	count.(*atomic.Int64).Add(1)
}

// Observe counts the answer to a claim, whoever gave it.
func (e *Engine) Observe(saleID string, verdict Verdict, refusal error, took time.Duration) {
	e.Totals.countOutcome(outcomeName(&verdict, refusal))
	e.Totals.add(refusal != nil, took)
	if rt := e.runtimes.get(saleID); rt != nil {
		rt.meter.add(refusal != nil, took)
	}
}

func outcomeName(verdict *Verdict, refusal error) string {
	switch {
	case refusal != nil:
		return cmp.Or(string(sale.CodeOf(refusal)), "failed")
	case verdict.Queued:
		return "queued"
	case verdict.Receipt != nil:
		return "waiting"
	case verdict.Repeat:
		return "repeat"
	default:
		return "won"
	}
}

// Meter returns a sale's, since this node loaded it.
func (e *Engine) Meter(saleID string) *Meter {
	if rt := e.runtimes.get(saleID); rt != nil {
		return &rt.meter
	}
	return new(Meter)
}
