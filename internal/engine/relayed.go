package engine

import (
	"context"
	"errors"

	"github.com/oklog/ulid/v2"

	"dibs/internal/engine/admission"
	"dibs/internal/engine/commit"
	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

// Decide commits claims that another node has admitted. It makes the engine a relay.Queue.
func (e *Engine) Decide(ctx context.Context, batch relay.Batch) ([]relay.Result, error) {
	return withSale(ctx, e, batch.SaleID, func(rt *saleRuntime) ([]relay.Result, error) {
		state, err := rt.entry.Use()
		if err != nil {
			return nil, err
		}
		results := make([]relay.Result, len(batch.Claims))
		if state.Sale.Key != batch.Sale {
			return results, nil
		}
		queued := make([]*relayedClaim, len(batch.Claims))
		for i, claim := range batch.Claims {
			queued[i] = rt.enqueueRelayed(claim)
		}
		for i, claim := range queued {
			if claim == nil {
				continue
			}
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-claim.request.Done():
				results[i] = claim.result()
			}
		}
		return results, nil
	})
}

type relayedClaim struct {
	command commit.Claim
	request *commit.Request
}

// enqueueRelayed returns nil for a claim that stays undecided. What came through Redis is not trusted.
func (rt *saleRuntime) enqueueRelayed(claim sale.Claim) *relayedClaim {
	claim.Relayed = true
	claim.Assigned = false
	claim.Unit = ""
	_, err := ulid.ParseStrict(claim.ID)
	if err != nil || claim.Check() != nil {
		return nil
	}
	queued := &relayedClaim{command: commit.Claim{Claim: claim}}
	queued.request, err = rt.queues.Enqueue(&queued.command)
	if err != nil {
		return nil
	}
	return queued
}

func (c *relayedClaim) result() relay.Result {
	err := c.request.Err()
	switch {
	case err == nil:
		outcome := c.command.Outcome
		outcome.Order.Units = "" // A held code stays in the ledger.
		return relay.Result{Outcome: outcome}
	case admission.IsFinal(err):
		refusal, _ := errors.AsType[*sale.Error](err)
		return relay.Result{Refusal: refusal}
	default:
		return relay.Result{}
	}
}
