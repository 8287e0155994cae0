package sale

import "time"

// The rules in this file change an order that Batch.Order has returned.

// CleanDeadline checks the new end of a hold, and rounds it to what is stored.
func CleanDeadline(until *time.Time, now time.Time) error {
	switch err := cleanTime("expires_at", until); {
	case err != nil:
		return err
	case !until.After(now):
		return RefuseField("expires_at", "field.future")
	case until.Sub(now) > maxHoldSeconds*time.Second:
		return RefuseField("expires_at", "field.withinYear")
	}
	return nil
}

// Extend moves the end of a hold.
func (b *Batch) Extend(order *Order, until time.Time) error {
	switch err := CleanDeadline(&until, b.Now); {
	case err != nil:
		return err
	case order.Status != StatusHeld:
		return Refuse(CodeConflict, "order.cannotExtend", Text("status", order.Status))
	case !until.Equal(order.ExpiresAt):
		b.updateOrder(order, func() { order.ExpiresAt = until })
	}
	return nil
}

// Expire puts the units of a hold back on sale if its time is up, and reports whether it was.
func (b *Batch) Expire(order *Order) bool {
	lapsed := order.Status == StatusHeld && !order.ExpiresAt.After(b.Now) && !order.awaitsClose(b.Now)
	if lapsed {
		b.updateOrder(order, func() {
			order.Status = StatusExpired
			order.EndedAt = b.Now
		})
	}
	return lapsed
}
