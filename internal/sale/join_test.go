package sale

import (
	"testing"
	"time"
)

func TestJoiningTheLine(t *testing.T) {
	inLine := joins("ann", keyed("k"))
	manyEntries := func(f *fixture) {
		f.run(func(b *Batch) {
			for range MaxOrdersPerBuyer {
				_, err := b.Claim(f.newClaim("ann"))
				must(f.t, err)
				must(f.t, b.Leave(Identity{Buyer: "ann"}))
			}
		})
	}
	for name, c := range map[string]struct {
		given  []step
		claim  []ask
		number int64
		want   verdict
	}{
		"the first":             {number: 1},
		"behind another":        {given: []step{joins("bob")}, number: 2},
		"a repeat with no key":  {given: []step{inLine}, number: 1},
		"a repeat with the key": {given: []step{inLine}, claim: []ask{keyed("k")}, number: 1},
		"a repeat, however old": {given: []step{inLine}, claim: []ask{aged(time.Hour)}, number: 1},
		"the key for more": {
			given: []step{inLine}, claim: []ask{keyed("k"), units(2)}, want: refused(CodeKeyReused),
		},
		"another key":               {given: []step{inLine}, claim: []ask{keyed("new")}, want: refused(CodeConflict)},
		"another quantity":          {given: []step{inLine}, claim: []ask{units(2)}, want: refused(CodeConflict)},
		"at the back after leaving": {given: []step{inLine, leaves("ann")}, number: 2},
		"delivered again after that": {
			given: []step{inLine, leaves("ann")}, claim: []ask{withID("c1")}, want: refused(CodeBusy),
		},
		"relayed from before that": {
			given: []step{inLine, after(time.Second), leaves("ann")}, claim: []ask{relayed, aged(1)},
			want: refused(CodeBusy),
		},
		"too many units":          {claim: []ask{units(MaxUnitsPerOrder + 1)}, want: badField("quantity")},
		"too many times":          {given: []step{manyEntries}, want: refused(CodeLimitReached)},
		"an operator never waits": {given: []step{inLine}, claim: []ask{assigned}, want: refused(CodeSoldOut)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, withWaitlist, stocked(0), limited(200))
			f.given(c.given)
			outcome, err := f.claim("ann", c.claim...)
			expect(t, err, c.want)
			if c.want == accepted {
				want := &Receipt{Number: c.number, Position: c.number, Quantity: 1, Item: "shoe"}
				same(t, "receipt", outcome.Receipt, want)
			}
		})
	}
}

func TestAnEntrantWhoLeftGetsTheirNumberBack(t *testing.T) {
	f := newFixture(t, withDraw, limited(2))
	f.given([]step{beforeOpening, joins("ann"), joins("bob"), leaves("ann")})
	want := Receipt{Number: 1, Quantity: 2, Item: "shoe", Commitment: f.Sale.Commitment}
	same(t, "receipt", f.join("ann", units(2)), want)
	same(t, "entrants", f.Line().Entrants, 2)
}

func TestAFullDrawRefuses(t *testing.T) {
	f := newFixture(t, withDraw)
	f.Line().Entries = MaxEntrants
	_, err := f.claim("ann")
	expect(t, err, refused(CodeSoldOut))
}

func TestLeave(t *testing.T) {
	for name, c := range map[string]struct {
		who    Identity
		status EntryStatus
		want   verdict
	}{
		"in the line":     {Identity{Buyer: "ann"}, EntryWithdrawn, accepted},
		"not in the line": {Identity{Buyer: "bob"}, EntryWaiting, accepted},
		"a foreign token": {
			Identity{Buyer: "ann", Scope: TokenScope{Sale: 99}}, EntryWaiting, refused(CodeUnauthorized),
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, paced(1))
			f.join("ann")
			expect(t, f.try(func(b *Batch) error { return b.Leave(c.who) }), c.want)
			same(t, "status", f.entries[0].Status, c.status)
			same(t, "order", f.entries[0].Order(), "")
		})
	}
}
