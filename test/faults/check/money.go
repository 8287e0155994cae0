package check

import (
	"slices"
	"time"

	"dibs/internal/tools/client"
)

// Money is the evidence of what a sale charged, once nothing is left to do.
type Money struct {
	// Price is that of each order. The operator began to stop charging at Waiving, to sell the last units.
	Price   int64
	Waiving time.Time
	Books
}

func (k *checker) wasPaidAtProvider(o *order) bool {
	return k.Money != nil && len(k.Money.Payments[o.ID]) > 0
}

// paymentExplains reports whether an event may be a hold that gained the wait for its turn, or a refund's progress.
func (k *checker) paymentExplains(o *order, was, now client.Order) bool {
	if k.Money == nil {
		return false
	}
	if was.Status == "held" {
		return now.Status == "held" && now.ExpiresAt.After(was.ExpiresAt) && k.asked(Checkout, o)
	}
	wasRefunded := slices.ContainsFunc(k.Money.Payments[o.ID], func(p Payment) bool { return p.Refunded > 0 })
	moneyIsBack := was.Status == "refund_due" && now.Status == "cancelled"
	return wasRefunded && (was.Status == now.Status || moneyIsBack)
}

// checkoutWasRightlyRefused holds that a buyer can pay for as long as their order is held.
func (k *checker) checkoutWasRightlyRefused(c *Call) {
	o := k.orders[c.Target]
	if c.Kind != Checkout || c.Status != 409 || o == nil {
		return
	}
	isOver := func(then client.Order) bool {
		return then.Status != "held" || then.ExpiresAt.Before(c.Heard.Add(slack))
	}
	if !o.mayHaveBeen(c, isOver) {
		k.breach(MoneyAddsUp, c.Buyer, "they were not allowed to pay for a live hold: %s", c)
	}
}

// moneyAddsUp compares the providers' books with the ledger.
func (k *checker) moneyAddsUp() {
	if k.Money == nil {
		return
	}
	var orders []client.Order
	for _, o := range k.orders {
		priced := client.Order{ID: o.ID, Buyer: o.Buyer, Status: o.Status}
		if !k.wasWaived(o) {
			priced.Amount = k.Money.Price
		}
		orders = append(orders, priced)
	}
	for _, m := range k.Money.Compare(orders) {
		k.breach(MoneyAddsUp, m.Buyer, "%s", m.Cause)
	}
}

func (k *checker) wasWaived(o *order) bool {
	if len(o.events) == 0 {
		return false
	}
	made := o.events[0]
	return made.Order.Status == "confirmed" && made.At.Add(slack).After(k.Money.Waiving)
}
