package sale

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// RefundStatus is where a refund stands.
type RefundStatus string

// The statuses of a refund.
const (
	RefundDue RefundStatus = "due"
	// RefundSent is stored before the provider is called, so the provider may or may not have it.
	RefundSent   RefundStatus = "sent"
	RefundDone   RefundStatus = "done"
	RefundFailed RefundStatus = "failed"
)

const (
	// refundPause is the least time before a provider is asked how a refund went.
	refundPause = 10 * time.Second
	// automaticTries is how often a refund is requested before it is left to the operator.
	automaticTries = 6
	// stuckAfter is when an operator may take over a refund that the provider has not finished.
	stuckAfter = time.Hour
)

// Refund is the money that Dibs sends back for a payment. It is zero where there is none.
type Refund struct {
	Status RefundStatus
	Amount int64
	Ref    string
}

// IsOpen reports whether the buyer still waits for it.
func (r Refund) IsOpen() bool { return r.Status != "" && r.Status != RefundDone }

// hasGone reports whether it is on its way, or has arrived.
func (r Refund) hasGone() bool { return r.Status == RefundSent || r.Status == RefundDone }

// AwaitsRequest reports whether it is owed, and no request for it is under way.
func (r Refund) AwaitsRequest() bool { return r.Status == RefundDue || r.Status == RefundFailed }

// OutsideRefund is one that was made in the provider's dashboard.
type OutsideRefund struct {
	Ref    string `json:"ref"`
	Amount int64  `json:"amount"`
	Failed bool   `json:"failed,omitzero"`
}

// ShownRefund is all that goes back of one payment.
type ShownRefund struct {
	PaymentID, PaymentRef string
	// The Amount includes Elsewhere.
	Refund
	Elsewhere int64
}

// Refunds returns one for each payment that goes back.
func (o *Order) Refunds() (refunds []ShownRefund) {
	if o.Status == StatusRefundDue && o.Amount > 0 && o.FirstPayment() == nil {
		// A late payment at the shop's own checkout has no record but its order.
		refunds = append(refunds, ShownRefund{PaymentRef: o.PaymentRef, Refund: Refund{Status: RefundDue, Amount: o.Amount}})
	}
	for i := range o.Payments {
		if shown := o.Payments[i].ShownRefund(); shown.Amount > 0 {
			refunds = append(refunds, shown)
		}
	}
	return refunds
}

// ShownRefund sums up what goes back. Its amount is 0 if nothing does.
func (p *Payment) ShownRefund() ShownRefund {
	shown := ShownRefund{PaymentID: p.ID, PaymentRef: p.Ref, Refund: p.Refund, Elsewhere: p.Elsewhere}
	shown.Amount += p.Elsewhere
	if p.Elsewhere > 0 {
		shown.Status = cmp.Or(shown.Status, RefundDone)
	}
	if len(p.Outside) > 0 {
		shown.Ref = cmp.Or(shown.Ref, p.Outside[len(p.Outside)-1].Ref)
	}
	return shown
}

// Refunded is how much has arrived back.
func (p *Payment) Refunded() int64 { return amountRefunded([]ShownRefund{p.ShownRefund()}) }

// Unrefunded is what is left of the money that the order counts as paid by.
func (o *Order) Unrefunded() int64 {
	if o.PaidAt.IsZero() {
		return 0
	}
	if first := o.FirstPayment(); first != nil {
		return first.Amount - first.Refunded()
	}
	if o.Status == StatusRefundDue || o.wasPaidWhileLive() {
		return o.Amount
	}
	return 0
}

func amountRefunded(refunds []ShownRefund) (amount int64) {
	for _, r := range refunds {
		if r.Status == RefundDone {
			amount += r.Amount
		} else {
			amount += r.Elsewhere
		}
	}
	return amount
}

// RefundID is the provider's idempotency key for the latest request of a refund.
func (p *Payment) RefundID() string {
	return p.ID + paymentSeparator + strconv.FormatInt(p.RefundTry, 10)
}

// oweRefund makes what is left of the payment due, unless that is on its way or has arrived.
func (p *Payment) oweRefund(now time.Time) {
	if p.Refund.hasGone() {
		return
	}
	p.Refund.Amount = p.Amount - p.Elsewhere
	switch {
	case p.Refund.Amount == 0:
		p.dropRefund()
	case p.Refund.Status == "":
		p.Refund.Status = RefundDue
		p.askAboutRefund(now)
	}
}

func (p *Payment) dropRefund() {
	p.Refund = Refund{}
	p.RefundAt = time.Time{}
	p.Trouble = ""
}

// askAboutRefund has the provider called at a time, if the refund is its to make.
func (p *Payment) askAboutRefund(at time.Time) {
	if p.Provider != "" && p.Refund.Status != "" && !p.RefundByHand {
		p.RefundAt = at
	}
}

func (p *Payment) followRefund(now time.Time) {
	p.askAboutRefund(now.Add(max(refundPause, pauseAfter(now.Sub(later(p.RefundSentAt, p.PaidAt))))))
}

// RefundReport is a provider's word on a refund. Its status is empty for one that the provider has not heard of.
type RefundReport struct {
	Status      RefundStatus
	Ref, Reason string
	// IsStuck says of a failed one that the money has left the shop, so that another must not be requested.
	IsStuck bool
}

// LeavesMoney reports whether the request that was asked about has moved no money, and never will.
func (r RefundReport) LeavesMoney() bool {
	return r.Status == "" || (r.Status == RefundFailed && !r.IsStuck)
}

// ErrNothingToSend says that another node, or the operator, has dealt with a refund.
var ErrNothingToSend = Refuse(CodeConflict, "refund.none")

// SendRefund numbers the next request, after the one with a number has come to nothing. It comes before the call.
func (b *Batch) SendRefund(order *Order, p *Payment, lastTry int64) error {
	if !p.Refund.AwaitsRequest() || p.RefundTry != lastTry {
		return ErrNothingToSend
	}
	b.updatePayments(order, func() {
		p.Refund.Status, p.Refund.Ref = RefundSent, ""
		p.RefundTry++
		p.RefundSentAt = b.Now
		p.followRefund(b.Now) // After a crash, that finds out whether the call was made.
	})
	return nil
}

// RecordRefund takes in how the request with a number went.
func (b *Batch) RecordRefund(order *Order, p *Payment, try int64, r RefundReport) {
	if try != p.RefundTry || p.RefundByHand || p.Refund.Status == "" {
		return
	}
	b.updatePayments(order, func() {
		p.RefundAt, p.Trouble = time.Time{}, r.Reason
		// A bank can send a refund back after it was done, but nothing else undoes that.
		if p.Refund.Status == RefundDone && r.Status != RefundFailed {
			return
		}
		p.Refund.Status = cmp.Or(r.Status, p.Refund.Status)
		p.Refund.Ref = cmp.Or(r.Ref, p.Refund.Ref)
		switch {
		case p.Refund.Status == RefundDone:
		case p.Refund.Status != RefundFailed || r.IsStuck:
			p.followRefund(b.Now)
		case p.RefundTry < automaticTries:
			p.askAboutRefund(b.Now.Add(time.Minute << (2 * (p.RefundTry - 1))))
		}
	})
}

// CheckOnRefund has the provider asked, since a notification spoke of the refund. Those come in any order.
func (b *Batch) CheckOnRefund(order *Order, p *Payment) {
	if p.RefundTry > 0 && p.Refund.Status != RefundFailed {
		b.updatePayments(order, func() { p.askAboutRefund(b.Now) })
	}
}

// maxOutside is more refunds than any provider allows of one payment.
const maxOutside = 100

// RecordOutsideRefund takes in one from the provider's dashboard, and leaves the order as it is. With isTotal, its
// amount is that of all refunds so far.
func (b *Batch) RecordOutsideRefund(order *Order, p *Payment, r OutsideRefund, isTotal bool) error {
	if isTotal {
		r.Amount -= p.Refunded()
	}
	known := slices.IndexFunc(p.Outside, func(other OutsideRefund) bool { return other.Ref == r.Ref })
	switch {
	case known >= 0 && (!r.Failed || p.Outside[known].Failed), r.Amount <= 0:
		return nil
	case checkText("ref", r.Ref, maxPaymentRef) != nil || len(p.Outside) >= maxOutside:
		return Refuse(CodeConflict, "pay.noRef")
	case known < 0 && !r.Failed && p.Elsewhere+r.Amount > p.Amount:
		return Refuse(CodeConflict, "refund.tooMuch")
	}
	b.updatePayments(order, func() {
		p.Outside = slices.Clone(p.Outside)
		if known >= 0 {
			p.Outside[known].Failed = true
			p.Elsewhere -= p.Outside[known].Amount
			return
		}
		p.Outside = append(p.Outside, r)
		if !r.Failed {
			p.Elsewhere += r.Amount
		}
		// The operator may be recording this very refund.
		if p.RefundByHand {
			p.Refund.Amount = p.Amount - p.Elsewhere
		}
	})
	return nil
}
