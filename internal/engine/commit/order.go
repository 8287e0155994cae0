package commit

import "dibs/internal/sale"

// OrderRule is a change to one order.
type OrderRule interface {
	// Needs is as a Command's, for the order as it was last read. It starts from OrderNeeds.
	Needs(order sale.Order) Needs
	// Apply is as a Command's, for the order as it is under the lock.
	Apply(batch *sale.Batch, order *sale.Order) error
}

// OrderNeeds locks an order's lane, and loads its buyer's orders.
func OrderNeeds(order sale.Order) Needs {
	return Needs{Buyers: []string{order.Buyer}, Item: order.Item}
}

// PaymentNeeds adds free units to OrderNeeds, since a late payment may bring an expired order back.
func PaymentNeeds(order sale.Order) Needs {
	needs := OrderNeeds(order)
	needs.FreeUnits = order.Quantity
	return needs
}

// ChangeOrder is the command that runs a rule on an order.
type ChangeOrder struct {
	// Order is as it was last read.
	Order sale.Order
	Rule  OrderRule

	Changed sale.Order
}

// Needs are the rule's.
func (c *ChangeOrder) Needs() Needs { return c.Rule.Needs(c.Order) }

// Apply finds the order again under the lock, and runs the rule.
func (c *ChangeOrder) Apply(batch *sale.Batch) error {
	order := batch.Order(c.Order.Buyer, c.Order.ID)
	if order == nil {
		return sale.ErrNoOrder
	}
	err := c.Rule.Apply(batch, order)
	c.Changed = *order
	return err
}
