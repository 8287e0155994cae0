package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"time"

	"github.com/oklog/ulid/v2"

	rl "dibs/internal/engine/relay"
	"dibs/internal/sale"
)

const (
	// maxClaims bounds the undecided claims of one sale on one node.
	maxClaims = 4096
	// targetDelay is the wait in a queue beyond which new claims are shed.
	targetDelay = 500 * time.Millisecond
)

// Verdict is the answer to a claim that was not refused.
type Verdict struct {
	// Queued says that the claim is undecided, and that there is no outcome.
	Queued bool
	sale.Outcome
}

// attempt is one buyer's claim on its way in.
type attempt struct {
	request   sale.Request
	arrivedAt time.Time
	async     bool
	// read is the sale as a read that began after arrival found it, if there was one.
	read sale.State
}

// admission is what a desk decided to do with a claim.
// With no field set, the desk must be refreshed first.
type admission struct {
	// refusal stands unless the roster of this sale has a graver one.
	refusal error
	sale    *sale.Sale

	ticket *ticket
	// mayRepeat says that the ticket's buyer may have an order already.
	mayRepeat bool
	// wait closes when there may be room.
	wait <-chan struct{}
}

// Claim asks for units. With async, a new claim returns as soon as it is queued.
func (e *Engine) Claim(ctx context.Context, saleID string, request sale.Request, async bool) (Verdict, error) {
	if err := request.Check(); err != nil {
		return Verdict{}, err
	}
	a := attempt{request: request, arrivedAt: e.Now(), async: async}
	deadline := time.Now().Add(claimWait)
	return atDesk(ctx, e, saleID, func(d *desk) (Verdict, error) {
		a.read = sale.State{} // that was another desk's
		for {
			next, err := e.admit(d, &a)
			switch {
			case err != nil:
				return Verdict{}, err
			case next.refusal != nil:
				return Verdict{}, cmp.Or(e.checkRoster(ctx, d, next.sale, request, sale.CodeOf(next.refusal) != sale.CodeInvalid), next.refusal)
			case next.ticket != nil && async && !next.mayRepeat:
				return e.detach(d, next.ticket)
			case next.ticket != nil:
				verdict, refusal := e.await(ctx, d, next.ticket, deadline)
				if !errors.Is(refusal, errNoRoom) || time.Now().After(deadline) {
					return verdict, refusal
				}
				a.read, err = e.reload(ctx, d, saleID)
			case next.wait != nil:
				err = e.waitForRoom(ctx, next.wait, deadline)
			default:
				a.read, err = e.reload(ctx, d, saleID)
			}
			if err != nil {
				return Verdict{}, err
			}
		}
	})
}

// admit refuses a claim from memory, queues it, or says what it must wait for.
func (e *Engine) admit(d *desk, a *attempt) (admission, error) {
	now := e.Now()
	if err := d.enter(); err != nil {
		return admission{}, err
	}
	defer d.mu.Unlock()

	s, buyer := d.state.Sale, a.request.Buyer
	lane := s.HomeLane(buyer)
	known, refusal := d.mayKnow(buyer), d.state.Screen(a.request, sale.BuyerFacts{RosterUnread: true}, now)
	item, _ := s.PickItem(a.request.Item) // if there is none, that is the refusal
	passes := refusal == nil
	contends := passes && !d.state.Joins(item, a.request.Quantity)
	if !passes && !known {
		basis, fresh := e.basis(d, lane, a.read)
		if !fresh {
			return admission{}, nil
		}
		if a.read.Sale != nil {
			refusal = basis.Screen(a.request, sale.BuyerFacts{RosterUnread: true}, now)
		}
		if refusal != nil && d.knowsAll(basis, lane) && (sale.CodeOf(refusal) != sale.CodeClosed || d.sawClosing(basis.Sale, lane)) {
			return admission{refusal: refusal, sale: basis.Sale}, nil
		}
	}

	if d.claims >= maxClaims || (contends && d.contenders >= rl.AdmitMargin && int64(d.contenders) >= d.state.Available()+rl.AdmitMargin) {
		if d.room == nil {
			d.room = make(chan struct{})
		}
		return admission{wait: d.room}, nil
	}
	claim := stamp(a.request, a.arrivedAt)
	t := &ticket{job: claimJob(claim), claim: true, contends: contends, async: a.async}
	if passes && e.openRelay() != nil {
		if claim.Item, t.relayed = s.ItemID(item), &claim; contends && !known {
			t.uses = claim.Quantity
		}
	}
	if code := sale.CodeOf(refusal); code == sale.CodeSoldOut || code == sale.CodeNotEnough {
		t.wide = true // or it would make its lane's whole batch start again
	}
	if shed(d.queues[d.queueOf(t)].delay()) {
		return admission{}, sale.ErrBusy
	}
	if err := e.enqueue(d, t); err != nil {
		return admission{}, err
	}
	d.pending[buyer]++
	d.claims++
	if contends {
		d.contenders++
	}
	return admission{ticket: t, mayRepeat: known || !passes}, nil
}

// shed turns claims away by chance, so that repeating fast gains no place. The
// share grows from none at the target to nearly all at twice that.
func shed(delay time.Duration) bool {
	return delay > targetDelay && mathrand.N(targetDelay) < min(delay-targetDelay, targetDelay*19/20) //nolint:gosec // no secret
}

// basis returns the state on which a request may be answered from memory. If
// that is not fresh, the request must first wait for a read. It needs d.mu.
func (e *Engine) basis(d *desk, lane int, read sale.State) (state sale.State, fresh bool) {
	if read.Sale != nil {
		return read, true
	}
	return d.state, !e.ledger.Shared() && d.doubts == d.resolved && d.knowsAll(d.state, lane)
}

// settle takes a decided claim off the desk's counts. It needs d.mu.
func (e *Engine) settle(d *desk, t *ticket) {
	buyer := t.buyers[0]
	if d.pending[buyer]--; d.pending[buyer] == 0 {
		delete(d.pending, buyer)
	}
	d.claims--
	if t.contends {
		d.contenders--
	}
	t.settled = true
	if t.detached {
		e.remember(d, buyer, t.err)
	}
}

func stamp(request sale.Request, arrivedAt time.Time) sale.Claim {
	id := ulid.MustNew(ulid.Timestamp(arrivedAt), rand.Reader)
	return sale.Claim{Request: request, ID: id.String(), ArrivedAt: arrivedAt}
}

func claimJob(claim sale.Claim) job {
	j := job{
		buyers: []string{claim.Buyer}, item: claim.Item, takes: claim.Quantity,
		decide: func(book *sale.Batch) (sale.Outcome, error) { return book.Claim(claim) },
	}
	if claim.Unit != "" {
		j.labels, j.wide = []string{claim.Unit}, true
	}
	return j
}

func (e *Engine) waitForRoom(ctx context.Context, room <-chan struct{}, deadline time.Time) error {
	if !e.reserve(maxLoad) {
		return sale.ErrBusy
	}
	defer e.load.Add(-1)
	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	select {
	case <-room:
		return nil
	case <-timeout.C:
	case <-ctx.Done():
	}
	return sale.ErrBusy
}

func (e *Engine) await(ctx context.Context, d *desk, t *ticket, deadline time.Time) (Verdict, error) {
	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	select {
	case <-t.done:
		return Verdict{Outcome: t.outcome}, t.err
	case <-timeout.C:
		return e.detach(d, t)
	case <-ctx.Done():
		t.abandoned.Store(true)
		return Verdict{}, sale.ErrUnavailable
	}
}

// detach answers "queued", and leaves the verdict for the buyer to ask for.
func (e *Engine) detach(d *desk, t *ticket) (Verdict, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t.detached = true
	if t.settled {
		e.remember(d, t.buyers[0], t.err)
	}
	return Verdict{Queued: true}, nil
}
