package engine

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"

	"dibs/internal/sale"
)

// ErrBadCursor refuses a list's cursor.
var ErrBadCursor = sale.Invalid("after", "must be the next of an earlier page of this list")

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
func (e *Engine) Orders(ctx context.Context, saleID string, query OrderQuery) ([]sale.Order, error) {
	if query.Buyer != "" {
		if err := sale.CheckBuyer("buyer", query.Buyer); err != nil {
			return nil, err
		}
	}
	state, err := e.Sale(ctx, saleID)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.Orders(ctx, state.Sale, query)
}

// Assign makes a confirmed order by hand, whatever the window and pause.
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
	return e.changeOrder(ctx, id, anyBuyer, func(book *sale.Book, order *sale.Order) error { return book.Confirm(order, payment) })
}

// Cancel ends an order. Its units go back on sale, or else are retired.
func (e *Engine) Cancel(ctx context.Context, id string, restock bool) (sale.Order, error) {
	return e.changeOrder(ctx, id, anyBuyer, func(book *sale.Book, order *sale.Order) error {
		book.Cancel(order, restock)
		return nil
	})
}

// GiveUp cancels a buyer's own order.
func (e *Engine) GiveUp(ctx context.Context, id, buyer string) (sale.Order, error) {
	return e.changeOrder(ctx, id, func(o sale.Order) bool { return o.Buyer == buyer }, (*sale.Book).GiveUp)
}

// Extend moves the end of a hold.
func (e *Engine) Extend(ctx context.Context, id string, until time.Time) (sale.Order, error) {
	return e.changeOrder(ctx, id, anyBuyer, func(book *sale.Book, order *sale.Order) error { return book.Extend(order, until) })
}

func anyBuyer(sale.Order) bool { return true }

// changeOrder runs a rule on an order in its lane's next batch. An order that is not visible does not exist.
func (e *Engine) changeOrder(ctx context.Context, id string, visible func(sale.Order) bool, rule func(*sale.Book, *sale.Order) error) (sale.Order, error) {
	found, err := e.Order(ctx, id)
	if err != nil {
		return sale.Order{}, err
	}
	if !visible(found) {
		return sale.Order{}, sale.ErrNoOrder
	}
	t, err := e.submit(ctx, found.SaleID, job{buyers: []string{found.Buyer}, decide: func(book *sale.Book) (sale.Outcome, error) {
		order := book.Order(found.Buyer, id)
		if order == nil {
			return sale.Outcome{}, sale.ErrNoOrder
		}
		err := rule(book, order)
		return sale.Outcome{Order: *order}, err
	}})
	if err != nil {
		return sale.Order{}, err
	}
	return t.outcome.Order, nil
}
