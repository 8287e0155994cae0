package sale

import (
	"encoding/json"
	"testing"
	"time"
)

func TestJoins(t *testing.T) {
	one := stocked(1)
	for name, c := range map[string]struct {
		sale  []option
		given []step
		want  bool
	}{
		"no line":                      {},
		"no line, and all held":        {sale: []option{one, withHold}, given: []step{buys("bob")}},
		"before a draw, with no stock": {sale: []option{withDraw, stocked(0)}, want: true},
		"after a draw, with stock":     {sale: []option{withDraw}, given: []step{drawn}},
		"after a draw, and all held": {
			sale: []option{withDraw, one, withHold}, given: []step{drawn, buys("bob")}, want: true,
		},
		"a waiting room":               {sale: []option{paced(1)}, want: true},
		"a waiting room with no stock": {sale: []option{paced(1), stocked(0)}},
		"a waitlist, with stock":       {sale: []option{withWaitlist}},
		"a waitlist, with none":        {sale: []option{withWaitlist, stocked(0)}, want: true},
		"the free unit is waited for": {
			sale: []option{withWaitlist, stocked(0)}, given: []step{joins("bob"), restocks(1)}, want: true,
		},
		"those who wait want more": {
			sale: []option{withWaitlist, one, limited(2)}, given: []step{joins("bob", units(2))},
		},
		"several lanes": {sale: []option{laned(2), stocked(0)}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.sale...)
			f.given(c.given)
			same(t, "Joins", f.Joins(0, 1), c.want)
		})
	}
}

func TestLineDue(t *testing.T) {
	closing := opening.Add(time.Hour)
	twoWait := []step{joins("ann"), joins("bob"), served}
	for name, c := range map[string]struct {
		sale  []option
		given []step
		want  time.Time
	}{
		"nobody waits": {sale: []option{paced(1)}},
		"a draw":       {sale: []option{withDraw}, want: opening},
		"no stock":     {sale: []option{withWaitlist, stocked(0)}, given: []step{joins("ann")}, want: closing},
		"stock": {
			sale: []option{withWaitlist, stocked(0)}, given: []step{joins("ann"), restocks(1)}, want: opening,
		},
		"a pace":  {sale: []option{paced(2)}, given: twoWait, want: opening.Add(time.Second / 2)},
		"a pause": {sale: []option{paced(2)}, given: append(twoWait, edits(paused)), want: closing},
		"a pace beyond the close": {
			sale: []option{paced(0.001)}, given: append([]step{after(59 * time.Minute)}, twoWait...), want: closing,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.sale...)
			f.given(c.given)
			same(t, "LineDue", f.LineDue(), c.want)
		})
	}
}

func TestResolve(t *testing.T) {
	end := BulkEnd{From: 2, Last: 4, Reason: CodeSoldOut, Serial: 9, At: opening}
	line := Line{Items: []ItemLine{{Buckets: []Bucket{{Quantity: 1, Ended: end}}}}}
	for name, c := range map[string]struct {
		entry Entry
		lost  bool
		left  int64
	}{
		"the last that it ended":  {Entry{Number: 4, Quantity: 1, Status: EntryWaiting}, true, 9},
		"ended by an earlier one": {Entry{Number: 2, Quantity: 1, Status: EntryWaiting, Joined: 3}, true, 3},
		"joined after it":         {entry: Entry{Number: 5, Quantity: 1, Status: EntryWaiting}},
		"another quantity":        {entry: Entry{Number: 3, Quantity: 2, Status: EntryWaiting}},
		"another item":            {entry: Entry{Number: 3, Quantity: 1, Status: EntryWaiting, Item: 1}},
		"served before it":        {entry: Entry{Number: 3, Quantity: 1, Status: EntryServed}},
	} {
		t.Run(name, func(t *testing.T) {
			want := c.entry
			if c.lost {
				want.Status = EntryLost
				want.Reason = CodeSoldOut
				want.EndedAt = opening
				want.Left = c.left
			}
			line.Resolve(&c.entry)
			same(t, "entry", c.entry, want)
		})
	}
}

// Ledgers of earlier releases hold these names.
func TestALineIsStoredUnderFixedNames(t *testing.T) {
	end := BulkEnd{From: 7, Last: 8, Reason: CodeClosed, Serial: 9, At: opening}
	item := ItemLine{Positions: 3, Serving: 4, Buckets: []Bucket{{Quantity: 5, Waiting: 6, Ended: end}}}
	text, err := json.Marshal(Line{Entries: 1, Entrants: 2, Drawn: true, Paced: opening, Items: []ItemLine{item}})
	must(t, err)
	same(t, "JSON", string(text), `{"entries":1,"entrants":2,"drawn":true,"paced":"2030-03-01T12:00:00Z",`+
		`"items":[{"positions":3,"serving":4,"groups":[{"quantity":5,"waiting":6,`+
		`"cut":{"from":7,"last":8,"reason":"closed","serial":9,"at":"2030-03-01T12:00:00Z"}}]}]}`)
}
