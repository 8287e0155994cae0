package sale

import "time"

// The rules in this file are the operator's say in refunds.

// wasPaidWhileLive tells a paid order that was cancelled from a late payment, whose refund has been dealt with.
func (o *Order) wasPaidWhileLive() bool {
	return o.Amount > 0 && !o.PaidAt.IsZero() && (o.Status.Live() || !o.WasPaidAfterItsEnd())
}

// WasPaidAfterItsEnd is for an order that is not live.
func (o *Order) WasPaidAfterItsEnd() bool { return o.PaidAt.After(o.EndedAt) }

// addOwnPayment returns the order's first payment, and makes a record of it if the shop's own checkout took it.
func (o *Order) addOwnPayment() *Payment {
	if o.FirstPayment() == nil {
		o.HasPayments = true
		o.Payments = append(o.Payments, Payment{
			ID: o.ID + paymentSeparator + "shop", Status: PaymentPaid, Amount: o.Amount, Ref: o.PaymentRef, PaidAt: o.PaidAt,
			Particulars: Particulars{CreatedAt: o.PaidAt},
		})
	}
	return o.FirstPayment()
}

func (p *Payment) markRefunded(ref string) {
	p.dropRefund()
	p.Refund = Refund{Status: RefundDone, Amount: p.Amount - p.Elsewhere, Ref: ref}
	p.RefundByHand = true
}

// RecordRefundMade says that a refund was made by other means: the first that is open, or else of the order's price.
// A live order stays live.
func (b *Batch) RecordRefundMade(order *Order, ref string) error {
	if err := checkText("ref", ref, maxPaymentRef); err != nil {
		return err
	}
	if ref == "" {
		return RefuseField("ref", "field.required")
	}
	for _, r := range order.Refunds() {
		if r.Ref == ref && r.Status == RefundDone {
			return nil
		}
	}
	open := order.findPayment(func(p Payment) bool { return p.Refund.IsOpen() })
	switch {
	case open != nil && open.isUnderWay(b.Now):
		return Refuse(CodeConflict, "refund.hasGone")
	case open != nil:
		b.updatePayments(order, func() { open.markRefunded(ref) })
	case order.Unrefunded() > 0:
		b.updatePayments(order, func() { order.addOwnPayment().markRefunded(ref) })
	default:
		return ErrNothingToSend
	}
	return nil
}

// isUnderWay is also true after a call that failed, since the provider may have acted on it.
func (p *Payment) isUnderWay(now time.Time) bool {
	return p.Refund.Status == RefundSent && now.Sub(p.RefundSentAt) < stuckAfter
}

// RetryRefunds has an order's provider asked again now for the refunds that are open.
func (b *Batch) RetryRefunds(order *Order) error {
	isProviders := func(p Payment) bool { return p.Provider != "" && p.Refund.IsOpen() }
	if order.findPayment(isProviders) == nil {
		return Refuse(CodeConflict, "refund.noneToRetry")
	}
	b.updatePayments(order, func() {
		for i := range order.Payments {
			if isProviders(order.Payments[i]) {
				order.Payments[i].askAboutRefund(b.Now)
			}
		}
	})
	return nil
}
