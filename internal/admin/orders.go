package admin

import (
	"context"
	"errors"
	"time"

	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

type ordersLedger interface {
	// Orders lists a sale's orders lane by lane, in the order of their commits.
	Orders(ctx context.Context, s *sale.Sale, query OrderQuery) ([]sale.Order, error)
}

// Orders lists a sale's orders.
func (a *Admin) Orders(ctx context.Context, s *sale.Sale, query OrderQuery) ([]sale.Order, error) {
	if query.Buyer != "" {
		if err := sale.CheckBuyer("buyer", query.Buyer); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	return a.ledger.Orders(ctx, s, query)
}

// Assign makes a confirmed order by hand, whatever the window, pause and roster.
func (a *Admin) Assign(ctx context.Context, saleID string, request sale.Request) (sale.Outcome, error) {
	if err := request.Check(); err != nil {
		return sale.Outcome{}, err
	}
	command := commit.NewClaim(request, a.engine.Now())
	command.Claim.Assigned = true
	if _, err := a.engine.Submit(ctx, saleID, command); err != nil {
		return sale.Outcome{}, err
	}
	return command.Outcome, nil
}

func (a *Admin) changeOrder(ctx context.Context, id string, rule commit.OrderRule) (sale.Order, error) {
	order, err := a.engine.Order(ctx, id)
	if err != nil {
		return sale.Order{}, err
	}
	return a.engine.ChangeOrder(ctx, order, rule)
}

// locksOrdersLane is embedded by the rules that need nothing but their order.
type locksOrdersLane struct{}

func (locksOrdersLane) Needs(order sale.Order) commit.Needs { return commit.OrderNeeds(order) }

// Confirm records that an order was paid.
func (a *Admin) Confirm(ctx context.Context, id string, payment sale.Confirmation) (sale.Order, error) {
	order, err := a.changeOrder(ctx, id, confirm{payment})
	if errors.Is(err, sale.ErrErased) {
		return sale.Order{}, a.paymentAfterErasure(ctx, id)
	}
	return order, err
}

// paymentAfterErasure tells the shop what to do with money that can no longer be recorded.
func (a *Admin) paymentAfterErasure(ctx context.Context, id string) error {
	order, err := a.engine.Order(ctx, id)
	switch {
	case err != nil:
		return err
	case order.PaidAt.IsZero():
		return sale.Refuse(sale.CodeConflict, "order.erasedUnpaid")
	default:
		return sale.Refuse(sale.CodeConflict, "order.erasedPaid")
	}
}

type confirm struct{ payment sale.Confirmation }

func (confirm) Needs(order sale.Order) commit.Needs { return commit.PaymentNeeds(order) }

func (c confirm) Apply(batch *sale.Batch, order *sale.Order) error {
	return batch.Confirm(order, c.payment)
}

// Cancel ends an order.
func (a *Admin) Cancel(ctx context.Context, id string, how sale.Cancellation) (sale.Order, error) {
	return a.changeOrder(ctx, id, cancelOrder{how: how})
}

// CancelAsSeen is Cancel for somebody who decided by the order's status.
// It is refused if that has changed, unless to cancelled.
func (a *Admin) CancelAsSeen(ctx context.Context, id string, seen sale.Status, how sale.Cancellation) (sale.Order, error) {
	isAsSeen := func(now sale.Status) bool { return now == seen || now == sale.StatusCancelled }
	return a.changeOrder(ctx, id, cancelOrder{how: how, isAsSeen: isAsSeen})
}

type cancelOrder struct {
	locksOrdersLane
	how sale.Cancellation
	// isAsSeen is nil if any status will do.
	isAsSeen func(sale.Status) bool
}

func (c cancelOrder) Apply(batch *sale.Batch, order *sale.Order) error {
	if c.isAsSeen != nil && !c.isAsSeen(order.Status) {
		return sale.Refuse(sale.CodeConflict, "order.changed")
	}
	return batch.CancelAs(order, c.how)
}

// Extend moves the end of a hold.
func (a *Admin) Extend(ctx context.Context, id string, until time.Time) (sale.Order, error) {
	return a.changeOrder(ctx, id, extend{until: until})
}

type extend struct {
	locksOrdersLane
	until time.Time
}

func (c extend) Apply(batch *sale.Batch, order *sale.Order) error {
	return batch.Extend(order, c.until)
}

// Swap exchanges one of an order's numbered units.
func (a *Admin) Swap(ctx context.Context, id string, swap sale.Swap) (sale.Order, error) {
	if err := sale.CheckLabel("to", swap.To); err != nil {
		return sale.Order{}, err
	}
	return a.changeOrder(ctx, id, swapUnit{swap})
}

type swapUnit struct{ swap sale.Swap }

// Needs locks all lanes, since the new unit may be in any.
func (c swapUnit) Needs(order sale.Order) commit.Needs {
	needs := commit.OrderNeeds(order)
	needs.AllLanes = true
	needs.Labels = []string{c.swap.To}
	needs.FreeUnits = order.Quantity
	return needs
}

func (c swapUnit) Apply(batch *sale.Batch, order *sale.Order) error { return batch.Swap(order, c.swap) }
