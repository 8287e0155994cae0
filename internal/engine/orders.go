package engine

import (
	"context"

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
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return e.ledger.Order(ctx, id)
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

// Assign makes an order by hand, whatever the window and pause.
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

// Cancel ends an order. Its units go back on sale, or else are retired.
func (e *Engine) Cancel(ctx context.Context, id string, restock bool) (sale.Order, error) {
	return e.changeOrder(ctx, id, func(book *sale.Book, buyer string) (sale.Order, error) {
		return book.Cancel(buyer, id, restock)
	})
}

// changeOrder runs a rule on an order in its lane's next batch.
func (e *Engine) changeOrder(ctx context.Context, id string, rule func(book *sale.Book, buyer string) (sale.Order, error)) (sale.Order, error) {
	found, err := e.Order(ctx, id)
	if err != nil {
		return sale.Order{}, err
	}
	t, err := e.submit(ctx, found.SaleID, job{buyers: []string{found.Buyer}, decide: func(book *sale.Book) (sale.Outcome, error) {
		order, err := rule(book, found.Buyer)
		return sale.Outcome{Order: order}, err
	}})
	if err != nil {
		return sale.Order{}, err
	}
	return t.outcome.Order, nil
}
