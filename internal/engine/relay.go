package engine

import (
	"context"
	"errors"
	"time"

	"github.com/oklog/ulid/v2"

	rl "dibs/internal/engine/relay"
	"dibs/internal/sale"
)

// relayWait is how long claims wait for a worker elsewhere, takeover included, before this node decides them itself.
const relayWait = 3 * time.Second

// errNoRoom sends a claim back to be screened again.
var errNoRoom = sale.Errorf(sale.CodeBusy, "%s", sale.ErrBusy.Detail)

// UseRelay sends later claims through a relay, whenever it is open.
func (e *Engine) UseRelay(relay rl.Relay) { e.relay.Store(&relay) }

func (e *Engine) openRelay() rl.Relay {
	if relay := e.relay.Load(); relay != nil && !e.closing.Load() && (*relay).Open() {
		return *relay
	}
	return nil
}

// Decide implements Queue, for claims that another node has admitted.
func (e *Engine) Decide(ctx context.Context, batch rl.Batch) ([]rl.Result, error) {
	return atDesk(ctx, e, batch.SaleID, func(d *desk) ([]rl.Result, error) {
		if err := d.enter(); err != nil {
			return nil, err
		}
		s, tickets := d.state.Sale, make([]*ticket, len(batch.Claims))
		for i, claim := range batch.Claims {
			claim.Relayed, claim.Assigned, claim.Unit = true, false, ""
			if _, err := ulid.ParseStrict(claim.ID); err == nil && s.Key == batch.Sale && claim.Check() == nil {
				if t := (&ticket{job: claimJob(claim)}); e.enqueue(d, t) == nil {
					tickets[i] = t
				}
			}
		}
		d.mu.Unlock()
		results := make([]rl.Result, len(tickets))
		for i, t := range tickets {
			if t == nil {
				continue
			}
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-t.done:
			}
			results[i].Outcome = t.outcome
			results[i].Order.Units = "" // a held code stays in the ledger
			if refusal, ok := errors.AsType[*sale.Error](t.err); ok && refusal.Code != sale.CodeBusy && refusal.Code != sale.CodeUnavailable {
				results[i].Refusal = refusal
			}
		}
		return results, nil
	})
}

// forward has a batch decided elsewhere, and itself decides whatever comes back undecided. A claim
// keeps its id, so it cannot buy twice.
func (e *Engine) forward(d *desk, lane int, tickets []*ticket) {
	state := d.snapshot()
	batch := rl.Batch{Route: rl.Route{SaleID: state.Sale.ID, Sale: state.Sale.Key, Lane: lane, Lanes: state.Sale.Lanes}, Counts: state.Counts()}
	var sent, own []*ticket
	for _, t := range tickets {
		if t.abandoned.Load() {
			own = append(own, t)
		} else {
			sent, batch.Claims, batch.Uses = append(sent, t), append(batch.Claims, *t.relayed), append(batch.Uses, t.uses)
		}
	}
	results := make([]rl.Result, len(sent))
	if relay := e.openRelay(); relay != nil && len(sent) > 0 {
		ctx, cancel := context.WithTimeout(*e.health.reachable.Load(), relayWait)
		if decided, err := relay.Decide(ctx, batch); err == nil {
			results = decided
		}
		cancel()
	}
	var answered []*ticket
	outdated := false
	for i, t := range sent {
		switch r := results[i]; {
		case r.NoRoom && !t.async: // nobody would send an async one again
			t.err = errNoRoom
		case r.Refusal != nil:
			t.err, outdated = r.Refusal, true
		case r.Receipt != nil:
			t.outcome = r.Outcome
		case r.Order.ID != "":
			t.outcome = sale.Outcome{Order: r.Order, Repeat: r.Repeat || r.Order.ID != t.relayed.ID}
		default:
			own = append(own, t)
			continue
		}
		answered = append(answered, t)
	}
	d.mu.Lock()
	d.doubts++ // orders were made that this desk has not seen
	e.answer(d, answered)
	if outdated {
		e.rounds.join([]string{state.Sale.ID}, false)
	}
	if len(own) > 0 {
		e.commit(d, lane, own)
	}
}
