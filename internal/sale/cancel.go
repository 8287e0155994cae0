package sale

// The rules in this file change an order that Batch.Order has returned.

// Cancellation is how an operator ends an order.
type Cancellation struct {
	// Restock puts its units back on sale. Otherwise they are retired, as those of a redeemed order always are.
	Restock bool
	// Refund is nil for the default: a provider's payment goes back, and one at the shop's own checkout does not.
	Refund *bool
}

// CancelAs ends a live order. For one that is due a refund of the shop's own, it says that the refund was made.
// For any that has ended, it can change the choice of a refund that is not on its way.
func (b *Batch) CancelAs(order *Order, c Cancellation) error {
	first := order.FirstPayment()
	asksRefund, declinesRefund := c.Refund != nil && *c.Refund, c.Refund != nil && !*c.Refund
	hasGone := first != nil && first.Refund.hasGone()
	if declinesRefund && hasGone && first.Provider != "" {
		return Refuse(CodeConflict, "refund.hasGone")
	}
	choose := func() {
		switch {
		case asksRefund && first != nil:
			first.Kept = false
		case asksRefund && order.wasPaidWhileLive():
			order.addOwnPayment()
		case declinesRefund && first != nil && !hasGone:
			first.Kept = true
			first.dropRefund()
		}
	}
	isOwnRefundDue := order.Status == StatusRefundDue && (first == nil || first.Provider == "")
	switch {
	case order.Status.Live():
		b.updateOrder(order, func() {
			order.Status = StatusCancelled
			order.Retired = !c.Restock || order.IsRedeemed()
			order.EndedAt = b.Now
			choose()
		})
	case isOwnRefundDue && !asksRefund:
		b.updateOrder(order, func() {
			order.Status = StatusCancelled
			if order.Amount > 0 {
				order.addOwnPayment().markRefunded("")
			}
		})
	case c.Refund != nil && !isOwnRefundDue && !order.PaidAt.IsZero():
		b.updatePayments(order, choose)
	}
	return nil
}

// Cancel is CancelAs, with the default for a refund.
func (b *Batch) Cancel(order *Order, restock bool) {
	_ = b.CancelAs(order, Cancellation{Restock: restock}) // Only a choice of refund can be refused.
}

// GiveUp is a buyer's own cancel, which never touches an order that money depends on, or a code that was shown.
func (b *Batch) GiveUp(order *Order) error {
	item := b.Sale.ItemIndex(order.Item)
	numberedAtNoCost := b.Sale.Items[item].Kind == KindNumbered && order.Amount == 0
	isFinal := order.Status == StatusConfirmed && !numberedAtNoCost
	if order.Status.Live() && order.IsRedeemed() {
		return Refuse(CodeConflict, "order.redeemed")
	}
	if isFinal || order.Status == StatusRefundDue {
		return Refuse(CodeConflict, "order.sellerCancels", Text("status", order.Status))
	}
	b.Cancel(order, true)
	return nil
}
