package sale

import "time"

// The rules in this file take in what a provider says of a payment. Each is safe to repeat, in any order.

const (
	// CloseGrace is how long a lapsed hold waits for its payment to be closed.
	CloseGrace = 10 * time.Second
	// WatchLimit is how long after its deadline a payment is given up, if its provider never says how it ended.
	WatchLimit = 30 * 24 * time.Hour
	// deadlineSlack allows for a provider whose clock is behind.
	deadlineSlack = time.Minute

	shortestPause = 5 * time.Second
	// headStart puts a query that somebody waits for ahead of those that are merely due.
	headStart = time.Hour
)

// Trade is a payment's state at its provider.
type Trade string

// The states of a trade.
const (
	// TradeAbsent is one whose link works, though the provider has not heard of it yet.
	TradeAbsent Trade = "absent"
	TradeUnpaid Trade = "unpaid"
	// TradePending is one that the buyer has completed, by a way that takes days.
	TradePending Trade = "pending"
	TradePaid    Trade = "paid"
	TradeClosed  Trade = "closed"
)

// Report is a provider's word on a payment. With TradePaid it says what was paid, in minor units by ISO 4217.
type Report struct {
	Trade    Trade
	Ref      string
	Amount   int64
	Currency string
}

// Call is a kind of work at a provider.
type Call string

// The calls that are made in the background.
const (
	CallQuery  Call = "query"
	CallClose  Call = "close"
	CallRefund Call = "refund"
)

// IsDue reports whether a call should be made for the payment.
func (p *Payment) IsDue(call Call, now time.Time) bool { return hasCome(p.dueAt(call), now) }

func (p *Payment) dueAt(call Call) time.Time {
	return map[Call]time.Time{CallQuery: p.QueryAt, CallClose: p.CloseAt, CallRefund: p.RefundAt}[call]
}

// pauseAfter spaces calls out as the thing that they ask about grows old.
func pauseAfter(age time.Duration) time.Duration { return min(max(age/4, shortestPause), time.Hour) }

// nextCall returns when to repeat a query or a close that was made now.
func (p *Payment) nextCall(now time.Time) time.Time {
	return now.Add(pauseAfter(now.Sub(p.CreatedAt)))
}

// RecordReport takes in a notification, or the answer to a query.
func (b *Batch) RecordReport(order *Order, p *Payment, r Report) error {
	if r.Trade == TradePaid {
		return b.recordPaid(order, p, r)
	}
	if !p.mayBePaid() {
		return nil
	}
	b.updatePayments(order, func() {
		p.Trouble = ""
		p.QueryAt = p.nextCall(b.Now)
		linkHasRunOut := b.Now.After(p.Deadline.Add(deadlineSlack))
		switch {
		case r.Trade == TradeClosed, r.Trade == TradeAbsent && linkHasRunOut:
			p.end(PaymentClosed)
		case r.Trade == TradePending:
			p.watch()
		case r.Trade == TradeUnpaid:
			p.Status = PaymentOpen
		}
	})
	b.Expire(order)
	return nil
}

// RecordClose takes in the answer to a close. TradeUnpaid then means that it did not work, and a query must tell why.
func (b *Batch) RecordClose(order *Order, p *Payment, trade Trade) {
	if p.Status != PaymentOpen {
		return
	}
	b.updatePayments(order, func() {
		p.Trouble = ""
		switch trade {
		case TradeClosed:
			p.end(PaymentClosed)
		case TradeAbsent:
			p.watch()
		default:
			p.putOffClose(b.Now)
		}
	})
	b.Expire(order)
}

// RecordTrouble notes that a call failed, and when to make it again.
func (b *Batch) RecordTrouble(order *Order, p *Payment, call Call, reason string) {
	if p.dueAt(call).IsZero() {
		return // Something else has settled it meanwhile.
	}
	b.updatePayments(order, func() {
		p.Trouble = reason
		switch {
		case call == CallRefund:
			p.followRefund(b.Now)
		case b.Now.After(p.Deadline.Add(WatchLimit)):
			p.end(PaymentClosed)
		case call == CallClose:
			p.putOffClose(b.Now)
		default:
			p.QueryAt = p.nextCall(b.Now)
		}
	})
}

// Hurry has the provider asked soon about a payment that may have been paid.
func (b *Batch) Hurry(order *Order, p *Payment) {
	if p.CanBeHurried(b.Now) {
		b.updatePayments(order, func() { p.hurry(b.Now) })
	}
}

// CanBeHurried reports whether Hurry would change anything.
func (p *Payment) CanBeHurried(now time.Time) bool {
	return p.mayBePaid() && p.QueryAt.After(now.Add(-headStart))
}

func (p *Payment) hurry(now time.Time) { p.QueryAt = earlier(p.QueryAt, now.Add(-headStart)) }

func (p *Payment) putOffClose(now time.Time) {
	p.CloseAfter = p.nextCall(now)
	p.hurry(now)
}

func (p *Payment) watch() {
	p.Status = PaymentWatched
	p.CloseAt = time.Time{}
}

func (p *Payment) end(status PaymentStatus) {
	p.Status = status
	p.QueryAt, p.CloseAt = time.Time{}, time.Time{}
	p.Link = ""
}

// recordPaid gives the order to its first payment, if that can be done. planPayments sends all other money back.
func (b *Batch) recordPaid(order *Order, p *Payment, r Report) error {
	switch {
	case r.Amount != p.Amount || r.Currency != order.Currency:
		return Refuse(CodeConflict, "pay.otherAmount", Int("amount", p.Amount), Text("currency", order.Currency),
			Int("paid", r.Amount), Quoted("other", r.Currency))
	case r.Ref == "" || checkText("payment_ref", r.Ref, maxPaymentRef) != nil:
		return Refuse(CodeConflict, "pay.noRef")
	case p.Status == PaymentPaid:
		return nil
	}
	// An operator who confirmed with no reference has most likely seen the receipt of this very payment.
	first := order.FirstPayment()
	isOwedByHand := first != nil && first.Provider == "" && first.Refund.Status == RefundDue
	explainsConfirmation := order.PaymentRef == "" && (first == nil || isOwedByHand)
	markPaid := func() {
		p.end(PaymentPaid)
		p.Ref, p.PaidAt, p.Trouble = r.Ref, b.Now, ""
	}
	switch {
	case order.PaidAt.IsZero():
		markPaid()
		b.recordPayment(order, r.Ref)
	case explainsConfirmation:
		markPaid()
		b.updateOrder(order, func() {
			order.PaymentRef = r.Ref
			if isOwedByHand {
				b.removePayment(order, first.ID) // The provider makes that refund instead.
			}
		})
	default:
		b.updatePayments(order, markPaid)
	}
	return nil
}

// awaitsClose reports whether a hold whose time is up should wait to hear from its provider.
func (o *Order) awaitsClose(now time.Time) bool {
	return o.Paying() != "" && now.Before(o.ExpiresAt.Add(CloseGrace))
}
