package sale

import (
	"testing"
	"time"
)

func TestStanding(t *testing.T) {
	early, late := opening, opening.Add(time.Minute)
	held := []Order{{Status: StatusHeld}}
	expired := func(at time.Time) []Order { return []Order{{Status: StatusExpired, EndedAt: at}} }
	waiting := []Entry{{Status: EntryWaiting}}
	ended := func(status EntryStatus, reason Code) []Entry {
		return []Entry{{Status: status, Reason: reason, EndedAt: late}}
	}
	for name, c := range map[string]struct {
		record  Record
		queued  bool
		refusal Refusal
		state   BuyerState
		reason  string
	}{
		"nothing":                  {state: BuyerNone},
		"won above waiting":        {record: Record{held, waiting}, state: BuyerWon},
		"won above a later expiry": {record: Record{Orders: append(held, expired(late)...)}, state: BuyerWon},
		"waiting above queued":     {record: Record{Entries: waiting}, queued: true, state: BuyerWaiting},
		"queued above lost":        {record: Record{Orders: expired(early)}, queued: true, state: BuyerQueued},
		"a refusal after an order": {
			record: Record{Orders: expired(early)}, refusal: Refusal{CodePaused, late},
			state: BuyerLost, reason: "paused",
		},
		"an order after a refusal": {
			record: Record{Orders: expired(late)}, refusal: Refusal{CodePaused, early},
			state: BuyerLost, reason: "expired",
		},
		"an entry that lost": {
			record: Record{expired(early), ended(EntryLost, CodeSoldOut)}, state: BuyerLost, reason: "sold_out",
		},
		"an entry withdrawn": {
			record: Record{Entries: ended(EntryWithdrawn, "")}, state: BuyerLost, reason: "withdrawn",
		},
		"an entry that was served": {
			record: Record{expired(early), ended(EntryServed, "")}, state: BuyerLost, reason: "expired",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := draft()
			standing := s.Standing(c.record, c.queued, c.refusal)
			same(t, "state", standing.State, c.state)
			same(t, "reason", standing.Reason, c.reason)
			same(t, "orders", standing.Orders, c.record.Orders)
		})
	}
}
