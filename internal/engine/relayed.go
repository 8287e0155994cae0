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
		commands := make([]*commit.Claim, len(batch.Claims))
		for i, claim := range batch.Claims {
			commands[i] = relayedCommand(claim)
		}
		requests := rt.queues.EnqueueTogether(commands)
		for i, command := range commands {
			request := requests[command]
			if request == nil {
				continue
			}
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-request.Done():
				results[i] = resultOf(command, request.Err())
			}
		}
		return results, nil
	})
}

// relayedCommand returns nil for a damaged claim, which stays undecided. What came through Redis is not trusted.
func relayedCommand(claim sale.Claim) *commit.Claim {
	claim.Relayed = true
	claim.Assigned = false
	claim.Unit = ""
	_, err := ulid.ParseStrict(claim.ID)
	if err != nil || claim.Check() != nil {
		return nil
	}
	return &commit.Claim{Claim: claim}
}

func resultOf(command *commit.Claim, err error) relay.Result {
	switch {
	case err == nil:
		outcome := command.Outcome
		outcome.Order.Units = "" // A held code stays in the ledger.
		return relay.Result{Outcome: outcome}
	case admission.IsFinal(err):
		refusal, _ := errors.AsType[*sale.Error](err)
		return relay.Result{Refusal: refusal}
	default:
		return relay.Result{}
	}
}
