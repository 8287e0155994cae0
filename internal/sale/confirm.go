package sale

import "time"

// The rules in this file change an order that Batch.Order has returned.

// Confirmation is the shop's word that money arrived. Both fields may be left out.
type Confirmation struct {
	Ref    string
	Amount *int64
}

// Confirm records a payment. The order then either has its units for good, or is due a refund.
func (b *Batch) Confirm(order *Order, p Confirmation) error {
	if err := checkText("payment_ref", p.Ref, maxPaymentRef); err != nil {
		return err
	}
	if p.Amount != nil && *p.Amount != order.Amount {
		return Refuse(CodeConflict, "order.wrongAmount", Int("amount", order.Amount), Int("paid", *p.Amount))
	}
	if order.PaidAt.IsZero() {
		b.recordPayment(order, p.Ref)
		return nil
	}
	isRepeat := p.Ref == "" || p.Ref == order.PaymentRef
	if isRepeat {
		return nil
	}
	if order.PaymentRef != "" {
		return Refuse(CodeConflict, "order.paidTwice")
	}
	b.updateOrder(order, func() { order.PaymentRef = p.Ref })
	return nil
}

func (b *Batch) recordPayment(order *Order, ref string) {
	late := order.Status == StatusExpired
	status := StatusRefundDue
	if order.Status.Live() || (late && b.mayRevive(order)) {
		status = StatusConfirmed
	}
	b.updateOrder(order, func() {
		if late {
			order.Limit = b.Sale.Limit
		}
		order.Status = status
		order.PaidAt = b.Now
		order.PaymentRef = ref
		order.ExpiresAt = time.Time{}
	})
}

// mayRevive reports whether an expired order can have units again. It gets only those that the line can spare.
func (b *Batch) mayRevive(order *Order) bool {
	item := b.Sale.ItemIndex(order.Item)
	if b.Sale.checkLimit(b.orders[order.Buyer], item, order.Quantity) != nil {
		return false
	}
	return b.checkStock(item, order.Quantity+b.lineDemand(item)) == nil
}
