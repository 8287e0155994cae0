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

func TestDrawReceipt(t *testing.T) {
	for name, c := range map[string]struct {
		entry Entry
		drawn bool
		want  bool
	}{
		"before the draw":    {entry: Entry{Number: 2, Status: EntryWaiting}, want: true},
		"after it has won":   {entry: Entry{Number: 2, Position: 1, Status: EntryServed}, drawn: true, want: true},
		"after it has lost":  {entry: Entry{Number: 2, Position: 2, Status: EntryLost}, drawn: true, want: true},
		"leaving afterwards": {entry: Entry{Number: 2, Position: 2, Status: EntryWithdrawn}, drawn: true, want: true},
		"leaving before":     {entry: Entry{Number: 2, Status: EntryWithdrawn}, drawn: true},
		"coming too late":    {entry: Entry{Number: 3, Position: 3, Status: EntryWaiting}, drawn: true},
	} {
		drawn := draft(withDraw)
		state := State{Sale: &drawn, Lanes: make([]Lane, 1)}
		state.Lanes[0].Line = Line{Entries: 3, Entrants: 2, Drawn: c.drawn}
		if got := state.DrawReceipt(Record{Entries: []Entry{c.entry}}); (got != nil) != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
