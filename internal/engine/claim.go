package engine

import (
	"context"
	"errors"
	"time"

	"dibs/internal/engine/admission"
	"dibs/internal/engine/commit"
	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
)

// claimWait is how long a buyer waits for a verdict before hearing "queued" or "busy".
const claimWait = 2 * time.Second

// Verdict is the answer to a claim that was not refused.
type Verdict struct {
	// Queued says that the claim is undecided, and that there is no outcome.
	Queued bool
	sale.Outcome
}

// attempt is one buyer's claim on its way in.
type attempt struct {
	request sale.Request
	// arrivedAt is by the ledger's clock, and began by this node's.
	arrivedAt, began time.Time
	async            bool
	// verdict is kept here, since returning it through every call would double the stack of each connection.
	verdict Verdict
}

// deadline is when the claim stops waiting for its verdict.
func (a *attempt) deadline() time.Time { return a.began.Add(claimWait) }

// limitReads gives all the reads of a claim one deadline, since it may need several in a row.
func (a *attempt) limitReads(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, a.began.Add(salecache.LongestWait))
}

// Claim asks for units. With async, a new claim returns as soon as it is queued.
func (e *Engine) Claim(ctx context.Context, saleID string, request sale.Request, async bool) (Verdict, error) {
	if err := request.Check(); err != nil {
		return Verdict{}, err
	}
	a := attempt{request: request, arrivedAt: e.Now(), began: time.Now(), async: async}
	_, err := withSaleWithin(ctx, e, saleID, a.limitReads, func(rt *saleRuntime) (struct{}, error) {
		return struct{}{}, e.claim(ctx, rt, &a)
	})
	return a.verdict, err
}

// claim takes the steps in order. It starts again after any wait, since the sale has moved on.
func (e *Engine) claim(ctx context.Context, rt *saleRuntime, a *attempt) error {
	// read is the sale as a read that began after the claim's arrival found it, once there was one.
	var read sale.State
	for {
		screened, err := rt.screen(a.request, read, e.Now())
		if err != nil {
			return err
		}
		if screened.refusalStands {
			return rt.rankWithRoster(ctx, a, &screened)
		}
		if screened.needsRead {
			if read, err = e.reloadFor(ctx, rt, a); err != nil {
				return err
			}
			continue
		}

		ticket, room := rt.claims.Admit(a.request.Buyer, screened.contends, screened.state.Available)
		if ticket == nil {
			if err := e.Load.WaitForRoom(ctx, room, a.deadline()); err != nil {
				return err
			}
			continue
		}

		err = e.commitClaim(ctx, rt, a, &screened, ticket)
		turnedAwayByGate := errors.Is(err, commit.ErrNoRoom)
		if !turnedAwayByGate || time.Now().After(a.deadline()) {
			return err
		}
		if read, err = e.reloadFor(ctx, rt, a); err != nil {
			return err
		}
	}
}

// reloadFor waits for a read of the sale that begins now, for as long as the claim may.
func (e *Engine) reloadFor(ctx context.Context, rt *saleRuntime, a *attempt) (sale.State, error) {
	ctx, cancel := a.limitReads(ctx)
	defer cancel()
	return e.Cache.Reload(ctx, rt.entry, rt.id)
}

// commitClaim queues an admitted claim, and waits for its verdict until the deadline.
func (e *Engine) commitClaim(
	ctx context.Context, rt *saleRuntime, a *attempt, screened *screening, ticket *admission.Ticket,
) error {
	claim := commit.NewClaim(a.request, a.arrivedAt)
	claim.ExpectShortage = screened.prospect.PassesOver
	relayed := e.prepareRelay(claim, screened, a.async)
	queued, err := rt.queues.EnqueueClaim(claim, ticket, relayed)
	if err != nil {
		return err
	}
	// A likely repeat is worth waiting for, since its order can be told at once.
	if a.async && !screened.mayRepeat() {
		rt.claims.Detach(ticket)
		a.verdict.Queued = true
		return nil
	}
	timeout := time.NewTimer(time.Until(a.deadline()))
	defer timeout.Stop()
	select {
	case <-queued.Done():
		if err := queued.Err(); err != nil {
			return err
		}
		a.verdict.Outcome = claim.Outcome
		return nil
	case <-timeout.C:
		rt.claims.Detach(ticket)
		a.verdict.Queued = true
		return nil
	case <-ctx.Done():
		queued.Abandon()
		return sale.ErrUnavailable
	}
}

// prepareRelay has a claim name its item, as the relay needs, or returns nil if this node should commit it.
func (e *Engine) prepareRelay(claim *commit.Claim, screened *screening, async bool) *commit.Relayed {
	if screened.refusal != nil || e.Committer.OpenRelay() == nil {
		return nil
	}
	if !screened.state.Sale.MayBeRelayed() {
		return nil
	}
	claim.Claim.Item = screened.state.Sale.ItemID(screened.prospect.Item)
	relayed := &commit.Relayed{Claim: claim, Async: async}
	if screened.contends && !screened.mayRepeat() {
		relayed.Uses = claim.Claim.Quantity
	}
	return relayed
}
