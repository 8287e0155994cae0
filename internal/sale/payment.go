package sale

import "time"

// The rules in this file change an order that Batch.Order has returned.

// Payment is the shop's word that money arrived. Both fields may be left out.
type Payment struct {
	Ref    string
	Amount *int64
}

// Confirm records a payment. The order then either has its units for good, or is due a refund.
func (b *Batch) Confirm(order *Order, p Payment) error {
	if err := checkText("payment_ref", p.Ref, maxPaymentRef); err != nil {
		return err
	}
	switch {
	case p.Amount != nil && *p.Amount != order.Amount:
		return Refuse(CodeConflict, "order.wrongAmount", Int("amount", order.Amount), Int("paid", *p.Amount))
	case order.PaidAt.IsZero():
		status := StatusRefundDue
		if order.Status.Live() || (order.Status == StatusExpired && b.mayRevive(order)) {
			status = StatusConfirmed
		}
		b.update(order, func() {
			if order.Status == StatusExpired {
				order.Limit = b.Sale.Limit
			}
			order.Status, order.PaidAt, order.PaymentRef, order.ExpiresAt = status, b.Now, p.Ref, time.Time{}
		})
	case p.Ref == "" || p.Ref == order.PaymentRef:
	case order.PaymentRef == "":
		b.update(order, func() { order.PaymentRef = p.Ref })
	default:
		return Refuse(CodeConflict, "order.paidTwice")
	}
	return nil
}

// mayRevive reports whether an expired order can have units again. It gets only those that the line can spare.
func (b *Batch) mayRevive(order *Order) bool {
	item := b.Sale.ItemIndex(order.Item)
	return b.Sale.checkLimit(b.orders[order.Buyer], order.Quantity) == nil && b.checkStock(item, order.Quantity+b.wanted(item)) == nil
}

// Cancel ends a live order, whose units go back on sale or else are retired.
// For an order that is due a refund, it says that the refund was made.
func (b *Batch) Cancel(order *Order, restock bool) {
	switch {
	case order.Status.Live():
		b.update(order, func() { order.Status, order.Retired, order.EndedAt = StatusCancelled, !restock, b.Now })
	case order.Status == StatusRefundDue:
		b.update(order, func() { order.Status = StatusCancelled })
	}
}

// GiveUp is a buyer's own cancel, which never touches an order that money depends on, or a code that was shown.
func (b *Batch) GiveUp(order *Order) error {
	freeUnit := order.Amount == 0 && b.Sale.Items[b.Sale.ItemIndex(order.Item)].Kind == KindNumbered
	if (order.Status == StatusConfirmed && !freeUnit) || order.Status == StatusRefundDue {
		return Refuse(CodeConflict, "order.sellerCancels", Text("status", order.Status))
	}
	b.Cancel(order, true)
	return nil
}

// Extend moves the end of a hold.
func (b *Batch) Extend(order *Order, until time.Time) error {
	if err := cleanTime("expires_at", &until); err != nil {
		return err
	}
	switch {
	case !until.After(b.Now):
		return RefuseField("expires_at", "field.future")
	case until.Sub(b.Now) > maxHoldSeconds*time.Second:
		return RefuseField("expires_at", "field.withinYear")
	case order.Status != StatusHeld:
		return Refuse(CodeConflict, "order.cannotExtend", Text("status", order.Status))
	case !until.Equal(order.ExpiresAt):
		b.update(order, func() { order.ExpiresAt = until })
	}
	return nil
}

// Expire puts the units of a hold back on sale if its time is up, and reports whether it was.
func (b *Batch) Expire(order *Order) bool {
	lapsed := order.Status == StatusHeld && !order.ExpiresAt.After(b.Now)
	if lapsed {
		b.update(order, func() { order.Status, order.EndedAt = StatusExpired, b.Now })
	}
	return lapsed
}
