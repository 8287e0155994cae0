package admission

import (
	"time"

	"github.com/maypok86/otter/v2"

	"dibs/internal/sale"
)

// A node remembers up to maxRefusals refusals, each for refusalAge.
const (
	maxRefusals = 50_000
	refusalAge  = 5 * time.Minute
)

// Refusals keeps the verdicts on claims that were answered "queued" and then lost, which the ledger does not.
type Refusals struct {
	now     func() time.Time
	byBuyer *otter.Cache[buyerKey, sale.Refusal]
}

type buyerKey struct {
	sale  sale.Key
	buyer string
}

// NewRefusals dates refusals by a clock.
func NewRefusals(now func() time.Time) *Refusals {
	return &Refusals{now: now, byBuyer: otter.Must(&otter.Options[buyerKey, sale.Refusal]{MaximumSize: maxRefusals})}
}

// Last returns a buyer's last refusal, or the zero one.
func (r *Refusals) Last(key sale.Key, buyer string) sale.Refusal {
	refusal, _ := r.byBuyer.GetIfPresent(buyerKey{key, buyer})
	if r.now().Sub(refusal.At) > refusalAge {
		return sale.Refusal{}
	}
	return refusal
}

func (r *Refusals) remember(key sale.Key, buyer string, verdict error) {
	if IsFinal(verdict) {
		r.byBuyer.Set(buyerKey{key, buyer}, sale.Refusal{Code: sale.CodeOf(verdict), At: r.now()})
	} else {
		r.byBuyer.Invalidate(buyerKey{key, buyer})
	}
}

// IsFinal reports whether an error says that a claim lost. One that was dropped
// or failed has not lost: its buyer should claim again.
func IsFinal(verdict error) bool {
	code := sale.CodeOf(verdict)
	return code != "" && code != sale.CodeBusy && code != sale.CodeUnavailable
}
