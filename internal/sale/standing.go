package sale

import "time"

// BuyerState sums up how a buyer fares in a sale.
type BuyerState string

// The states of a buyer.
const (
	BuyerWon    BuyerState = "won"
	BuyerQueued BuyerState = "queued"
	BuyerLost   BuyerState = "lost"
	BuyerNone   BuyerState = "none"
)

// Refusal is the verdict on a claim whose buyer had stopped waiting for it.
type Refusal struct {
	Code Code
	At   time.Time
}

// Standing is a buyer's state with the orders behind it.
type Standing struct {
	State  BuyerState
	Orders []Order
	// Reason is, with BuyerLost, a refusal's code or an ended order's status.
	Reason string
}

// StandingOf judges a buyer by their orders, by whether a claim of theirs is
// undecided, and by their last refusal, which may be zero.
func StandingOf(orders []Order, queued bool, refusal Refusal) Standing {
	reason, at := string(refusal.Code), refusal.At
	for _, order := range orders {
		if order.Status.Live() {
			return Standing{State: BuyerWon, Orders: orders}
		}
		if !order.EndedAt.Before(at) {
			reason, at = string(order.Status), order.EndedAt
		}
	}
	switch {
	case queued:
		return Standing{State: BuyerQueued, Orders: orders}
	case reason != "":
		return Standing{State: BuyerLost, Orders: orders, Reason: reason}
	default:
		return Standing{State: BuyerNone}
	}
}
