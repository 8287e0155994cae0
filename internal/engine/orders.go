package engine

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"

	"dibs/internal/admin"
	"dibs/internal/sale"
)

// Order reads an order.
func (e *Engine) Order(ctx context.Context, id string) (sale.Order, error) {
	if _, err := ulid.ParseStrict(id); err != nil {
		return sale.Order{}, sale.ErrNoOrder
	}
	order, err := e.lookups.get(ctx, e, id, e.ledger.OrdersByID)
	if err == nil && order.ID == "" {
		return order, sale.ErrNoOrder
	}
	return order, err
}

// Orders lists a sale's orders.
func (e *Engine) Orders(ctx context.Context, s *sale.Sale, query admin.OrderQuery) ([]sale.Order, error) {
	if query.Buyer != "" {
		if err := sale.CheckBuyer("buyer", query.Buyer); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.Orders(ctx, s, query)
}

// Assign makes a confirmed order by hand, whatever the window, pause and roster.
func (e *Engine) Assign(ctx context.Context, saleID string, request sale.Request) (sale.Outcome, error) {
	if err := request.Check(); err != nil {
		return sale.Outcome{}, err
	}
	claim := stamp(request, e.Now())
	claim.Assigned = true
	t, err := e.submit(ctx, saleID, claimJob(claim))
	if err != nil {
		return sale.Outcome{}, err
	}
	return t.outcome, nil
}

// Confirm records that an order was paid.
func (e *Engine) Confirm(ctx context.Context, id string, payment sale.Payment) (sale.Order, error) {
	return e.changeOrder(ctx, id, change{takes: true}, func(book *sale.Batch, order *sale.Order) error { return book.Confirm(order, payment) })
}

// Cancel ends an order. Its units go back on sale, or else are retired.
func (e *Engine) Cancel(ctx context.Context, id string, restock bool) (sale.Order, error) {
	return e.changeOrder(ctx, id, change{}, func(book *sale.Batch, order *sale.Order) error {
		book.Cancel(order, restock)
		return nil
	})
}

// CancelAsSeen is Cancel for somebody who decided by the order's status. It is refused if that has changed, unless to cancelled.
func (e *Engine) CancelAsSeen(ctx context.Context, id string, seen sale.Status) (sale.Order, error) {
	return e.changeOrder(ctx, id, change{}, func(book *sale.Batch, order *sale.Order) error {
		if order.Status != seen && order.Status != sale.StatusCancelled {
			return sale.Errorf(sale.CodeConflict, "This order has changed since the page was opened. Look at it again.")
		}
		book.Cancel(order, true)
		return nil
	})
}

// GiveUp cancels a buyer's own order.
func (e *Engine) GiveUp(ctx context.Context, id string, who sale.Identity) (sale.Order, error) {
	return e.changeOrder(ctx, id, change{owner: who.Buyer}, func(book *sale.Batch, order *sale.Order) error {
		if err := book.CheckToken(who); err != nil {
			return err
		}
		return book.GiveUp(order)
	})
}

// Extend moves the end of a hold.
func (e *Engine) Extend(ctx context.Context, id string, until time.Time) (sale.Order, error) {
	return e.changeOrder(ctx, id, change{}, func(book *sale.Batch, order *sale.Order) error { return book.Extend(order, until) })
}

// Swap exchanges one of an order's numbered units.
func (e *Engine) Swap(ctx context.Context, id string, swap sale.Swap) (sale.Order, error) {
	if err := sale.CheckLabel("to", swap.To); err != nil {
		return sale.Order{}, err
	}
	return e.changeOrder(ctx, id, change{takes: true, label: swap.To}, func(book *sale.Batch, order *sale.Order) error { return book.Swap(order, swap) })
}

// change is what a rule about an order needs.
type change struct {
	// owner, unless it is empty, is the only buyer whose order is found.
	owner string
	// takes says that the order may get free units, and label names one.
	takes bool
	label string
}

// changeOrder runs a rule on an order in its lane's next batch.
func (e *Engine) changeOrder(ctx context.Context, id string, c change, rule func(*sale.Batch, *sale.Order) error) (sale.Order, error) {
	found, err := e.Order(ctx, id)
	if err != nil {
		return sale.Order{}, err
	}
	if c.owner != "" && c.owner != found.Buyer {
		return sale.Order{}, sale.ErrNoOrder
	}
	j := job{buyers: []string{found.Buyer}, item: found.Item, decide: func(book *sale.Batch) (sale.Outcome, error) {
		order := book.Order(found.Buyer, id)
		if book.Sale.Erased {
			return sale.Outcome{}, sale.ErrErased
		} else if order == nil {
			return sale.Outcome{}, sale.ErrNoOrder
		}
		err := rule(book, order)
		return sale.Outcome{Order: *order}, err
	}}
	if c.takes {
		j.takes = found.Quantity
	}
	if c.label != "" {
		j.labels, j.wide = []string{c.label}, true
	}
	t, err := e.submit(ctx, found.SaleID, j)
	if err != nil {
		return sale.Order{}, err
	}
	return t.outcome.Order, nil
}
