package engine

import (
	"context"

	"github.com/oklog/ulid/v2"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// Order reads an order.
func (e *Engine) Order(ctx context.Context, id string) (sale.Order, error) {
	if _, err := ulid.ParseStrict(id); err != nil {
		return sale.Order{}, sale.ErrNoOrder
	}
	order, err := e.orders.Get(ctx, id)
	if err == nil && order.ID == "" {
		return sale.Order{}, sale.ErrNoOrder
	}
	return order, err
}

// OwnOrder is Order for a buyer, who must not learn that another's order exists.
func (e *Engine) OwnOrder(ctx context.Context, id string, who sale.Identity) (sale.Order, error) {
	order, err := e.Order(ctx, id)
	if err != nil {
		return sale.Order{}, err
	}
	if order.Buyer != who.Buyer {
		return sale.Order{}, sale.ErrNoOrder
	}
	return order, nil
}

// ChangeOrder runs a rule on an order in its lane's next batch, and returns the order as that left it.
func (e *Engine) ChangeOrder(ctx context.Context, order sale.Order, rule commit.OrderRule) (sale.Order, error) {
	change := &commit.ChangeOrder{Order: order, Rule: rule}
	if _, err := e.Submit(ctx, order.SaleID, change); err != nil {
		return sale.Order{}, err
	}
	return change.Changed, nil
}

// GiveUp cancels a buyer's own order.
func (e *Engine) GiveUp(ctx context.Context, id string, who sale.Identity) (sale.Order, error) {
	order, err := e.OwnOrder(ctx, id, who)
	if err != nil {
		return sale.Order{}, err
	}
	return e.ChangeOrder(ctx, order, giveUp{who})
}

type giveUp struct{ who sale.Identity }

func (giveUp) Needs(order sale.Order) commit.Needs { return commit.OrderNeeds(order) }

func (g giveUp) Apply(batch *sale.Batch, order *sale.Order) error {
	if err := batch.CheckToken(g.who); err != nil {
		return err
	}
	return batch.GiveUp(order)
}
