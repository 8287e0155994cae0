package sale

import (
	"strings"
	"testing"
)

// states returns where the units A, B and C stand.
func (f *fixture) states() string {
	var states []string
	for _, label := range []string{"A", "B", "C"} {
		states = append(states, string(f.unit(label).State()))
	}
	return strings.Join(states, " ")
}

func TestWhichUnitsAnOrderGets(t *testing.T) {
	for name, c := range map[string]struct {
		kind  Kind
		sale  []option
		given []step
		want  Cells
	}{
		"the first two":            {KindNumbered, nil, nil, "A\tB"},
		"not an owned one":         {KindNumbered, nil, []step{buys("a")}, "B\tC"},
		"not a withheld one":       {KindNumbered, nil, []step{withholds("B")}, "A\tC"},
		"one that came back":       {KindNumbered, nil, []step{buys("a"), cancels("a")}, "A\tB"},
		"not a code that was seen": {KindCodes, nil, []step{buys("a"), cancels("a")}, "B\tC"},
		"a code that was unseen":   {KindCodes, []option{withHold}, []step{buys("a"), expires("a")}, "A\tB"},
		"the home lane's first":    {KindNumbered, []option{laned(2)}, nil, "C\tA"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newListed(t, c.kind, append(c.sale, limited(2))...)
			f.given(c.given)
			same(t, "units", f.buy("b", units(2)).Units, c.want)
		})
	}
}

func TestWhatAnOrderShows(t *testing.T) {
	unitA := []ShownUnit{{Label: "A", Details: []Detail{{"Floor", "1"}}}}
	for name, c := range map[string]struct {
		kind  Kind
		given []step
		want  []ShownUnit
	}{
		"a held locker":  {KindNumbered, nil, unitA},
		"a held code":    {KindCodes, nil, nil},
		"a paid code":    {KindCodes, []step{pays("ann", "")}, unitA},
		"an ended order": {KindNumbered, []step{cancels("ann")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newListed(t, c.kind, withHold)
			f.buy("ann")
			f.given(c.given)
			same(t, "shown", f.order("ann").Shown, c.want)
		})
	}
}

func TestRetire(t *testing.T) {
	for name, c := range map[string]struct {
		given   []step
		retired bool
		state   UnitState
		want    verdict
	}{
		"withhold":       {nil, true, UnitRetired, accepted},
		"withhold twice": {[]step{withholds("A")}, true, UnitRetired, accepted},
		"put back":       {[]step{withholds("A")}, false, UnitAvailable, accepted},
		"an owned code":  {[]step{buys("ann")}, true, UnitOwned, refused(CodeConflict)},
		"a seen code":    {[]step{buys("ann"), cancels("ann")}, false, UnitRetired, refused(CodeConflict)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newListed(t, KindCodes)
			f.given(c.given)
			expect(t, f.retire("A", c.retired), c.want)
			same(t, "state", f.unit("A").State(), c.state)
		})
	}
	_, err := newListed(t, KindCodes).open().Retire("hat", "A", true)
	expect(t, err, refused(CodeNotFound))
}

func TestSwap(t *testing.T) {
	one, two := buys("ann"), buys("ann", units(2))
	conflict := refused(CodeConflict)
	for name, c := range map[string]struct {
		given  []step
		swap   Swap
		states string
		want   verdict
	}{
		"with a restock":     {[]step{one}, Swap{To: "C", Restock: true}, "available available owned", accepted},
		"with none":          {[]step{one}, Swap{To: "C"}, "retired available owned", accepted},
		"for a withheld one": {[]step{one, withholds("C")}, Swap{To: "C"}, "retired available owned", accepted},
		"one of two":         {[]step{two}, Swap{From: "B", To: "C"}, "owned retired owned", accepted},
		"a repeat":           {[]step{one}, Swap{From: "C", To: "A"}, "owned available available", accepted},
		"for itself":         {[]step{one}, Swap{To: "A"}, "owned available available", accepted},
		"which of two":       {[]step{two}, Swap{To: "C"}, "owned owned available", badField("from")},
		"not the order's":    {[]step{one}, Swap{From: "B", To: "C"}, "owned available available", conflict},
		"for somebody's":     {[]step{one, buys("bob")}, Swap{To: "B"}, "owned owned available", conflict},
		"for an unknown one": {[]step{one}, Swap{To: "Z"}, "owned available available", refused(CodeNotFound)},
		"an ended order":     {[]step{one, cancels("ann")}, Swap{To: "C"}, "available available available", conflict},
	} {
		t.Run(name, func(t *testing.T) {
			f := newListed(t, KindNumbered, limited(2))
			f.given(c.given)
			expect(t, f.try(func(b *Batch) error { return b.Swap(f.orderIn(b, "ann"), c.swap) }), c.want)
			same(t, "units", f.states(), c.states)
		})
	}
	f := newListed(t, KindCodes)
	f.buy("ann")
	expect(t, f.try(func(b *Batch) error { return b.Swap(f.orderIn(b, "ann"), Swap{To: "C"}) }), conflict)
}

func TestMissingUnitsDamageABatch(t *testing.T) {
	for name, rule := range map[string]func(*fixture, *Batch){
		"to give":      func(f *fixture, b *Batch) { _, _ = b.Claim(f.newClaim("bob")) },
		"to take back": func(f *fixture, b *Batch) { b.Cancel(f.orderIn(b, "ann"), true) },
	} {
		f := newListed(t, KindNumbered)
		f.buy("ann")
		f.units = nil
		b := f.open()
		rule(f, b)
		same(t, name, b.Damaged, true)
	}
}
