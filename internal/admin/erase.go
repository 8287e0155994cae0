package admin

import (
	"context"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// eraseTimeout bounds the removal of one sale's personal data.
const eraseTimeout = 10 * time.Minute

type eraseLedger interface {
	// Erase removes the personal data of a sale that has been marked. It can be run again.
	Erase(ctx context.Context, state sale.State) error
}

// Erase removes a closed sale's buyers, names, keys and payment references, and
// keeps its counts. After an error, call it again.
func (a *Admin) Erase(ctx context.Context, id string) error {
	state, err := a.Sale(ctx, id)
	if err != nil {
		return err
	}
	refundsDue, err := a.Orders(ctx, state.Sale, OrderQuery{Status: sale.StatusRefundDue, Limit: 1})
	if err != nil {
		return err
	}
	if len(refundsDue) > 0 && !state.Sale.Erased {
		return sale.Refuse(sale.CodeConflict, "sale.refundDue")
	}
	state, err = a.engine.Submit(ctx, id, markErased{})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), eraseTimeout)
	defer cancel()
	return a.ledger.Erase(ctx, state)
}

type markErased struct{}

func (markErased) Needs() commit.Needs           { return commit.Needs{AllLanes: true, OwnTransaction: true} }
func (markErased) Apply(batch *sale.Batch) error { return batch.Erase() }
