package sale

import (
	"cmp"
	"time"
)

// BuyerState sums up how a buyer fares in a sale.
type BuyerState string

// The states of a buyer.
const (
	BuyerWon     BuyerState = "won"
	BuyerWaiting BuyerState = "waiting"
	BuyerQueued  BuyerState = "queued"
	BuyerLost    BuyerState = "lost"
	BuyerNone    BuyerState = "none"
)

// Refusal is the verdict on a claim whose buyer had stopped waiting for it.
type Refusal struct {
	Code Code
	At   time.Time
}

// Record is all that the ledger has of a buyer in a sale, oldest first.
type Record struct {
	Orders  []Order
	Entries []Entry
}

// Standing is a buyer's state with what is behind it.
type Standing struct {
	State  BuyerState
	Orders []Order
	// Entry is their place in the line, if they have one.
	Entry *Receipt
	// Reason is, with BuyerLost, a refusal's code, or the fate of an order or entry.
	Reason string
}

// Standing judges a buyer by their record, by whether a claim of theirs is
// undecided, and by their last refusal, which may be zero.
func (s *Sale) Standing(record Record, queued bool, refusal Refusal) Standing {
	standing, at, won := Standing{State: BuyerNone, Orders: record.Orders}, refusal.At, false
	reason := string(refusal.Code)
	for _, order := range record.Orders {
		if won = won || order.Status.Live(); !order.EndedAt.Before(at) {
			reason, at = string(order.Status), order.EndedAt
		}
	}
	for _, e := range record.Entries {
		if e.Status == EntryWaiting && e.Item < len(s.Items) {
			standing.Entry = s.receipt(&e)
		} else if e.Status != EntryServed && !e.EndedAt.Before(at) {
			reason, at = cmp.Or(string(e.Reason), string(e.Status)), e.EndedAt
		}
	}
	switch {
	case won:
		standing.State = BuyerWon
	case standing.Entry != nil:
		standing.State = BuyerWaiting
	case queued:
		standing.State = BuyerQueued
	case reason != "":
		standing.State, standing.Reason = BuyerLost, reason
	}
	return standing
}
