package check

import (
	"fmt"
	"maps"
	"slices"

	"dibs/internal/tools/client"
)

// Books are the payment providers' own records, by order.
type Books struct {
	// Payments has those that took money.
	Payments map[string][]Payment
	// ExcessRefunds counts the refunds that were asked for beyond what was paid. A provider refuses them.
	ExcessRefunds map[string]int
}

// Payment is in minor units.
type Payment struct{ Amount, Refunded int64 }

// NewBooks returns empty ones.
func NewBooks() Books {
	return Books{Payments: map[string][]Payment{}, ExcessRefunds: map[string]int{}}
}

// All returns the payments for every order.
func (b Books) All() []Payment { return slices.Concat(slices.Collect(maps.Values(b.Payments))...) }

// Orders returns the id of each that the books mention.
func (b Books) Orders() []string {
	ids := slices.Collect(maps.Keys(b.Payments))
	ids = slices.AppendSeq(ids, maps.Keys(b.ExcessRefunds))
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (b Books) String() string {
	payments := b.All()
	var taken, refunded int64
	for _, p := range payments {
		taken += p.Amount
		refunded += p.Refunded
	}
	return fmt.Sprintf("%d payments took %d, of which %d was refunded", len(payments), taken, refunded)
}

func (b Books) kept(order string) (amount int64) {
	for _, p := range b.Payments[order] {
		amount += p.Amount - p.Refunded
	}
	return amount
}

// Mismatch is a way in which the books and the ledger differ. It may concern one buyer.
type Mismatch struct{ Buyer, Cause string }

// Compare holds that the providers keep the amount of each order that ended confirmed, and nothing else. It is given
// all the orders, once nothing is left to do.
func (b Books) Compare(orders []client.Order) (found []Mismatch) {
	note := func(buyer, format string, args ...any) {
		found = append(found, Mismatch{buyer, fmt.Sprintf(format, args...)})
	}
	buyerOf := map[string]string{}
	for _, o := range orders {
		buyerOf[o.ID] = o.Buyer
		var owed int64
		if o.Status == "confirmed" {
			owed = o.Amount
		}
		isUnsettled := o.Status == "held" || o.Status == "refund_due"
		if kept := b.kept(o.ID); kept != owed || isUnsettled {
			note(o.Buyer, "order %s is %s, and the providers keep %d for it", o.ID, o.Status, kept)
		}
	}
	for _, id := range b.Orders() {
		buyer, isStored := buyerOf[id]
		if !isStored {
			note("", "the providers know of order %s, which the ledger lacks", id)
		}
		if excess := b.ExcessRefunds[id]; excess > 0 {
			note(buyer, "order %s had %d refunds asked for beyond what was paid", id, excess)
		}
	}
	return found
}
