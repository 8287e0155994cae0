package sale

import "testing"

// Stored orders depend on these, which are the published FNV-1a values.
func TestHomeLane(t *testing.T) {
	for buyer, hash := range map[string]int64{"a": 0xe40c292c, "b": 0xe70c2de5, "foobar": 0xbf9cf968} {
		for _, lanes := range []int{1, 2, 7, MaxLanes} {
			s := Sale{Lanes: lanes}
			same(t, buyer, int64(s.HomeLane(buyer)), hash%int64(lanes))
		}
	}
}

// Of two lanes, "a" has lane 0 and "b" has lane 1.
func TestStockIsSharedBetweenLanes(t *testing.T) {
	for name, c := range map[string]struct {
		given []step
		want  []int64
	}{
		"at first":              {nil, []int64{4, 3}},
		"while each has some":   {[]step{buys("b", units(2))}, []int64{4, 1}},
		"when one runs out":     {[]step{buys("b", units(3))}, []int64{2, 2}},
		"when one has too few":  {[]step{buys("b", units(6))}, []int64{1, 0}},
		"after any edit at all": {[]step{buys("b", units(2)), edits()}, []int64{3, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, laned(2), stocked(7), limited(7))
			f.given(c.given)
			same(t, "available", []int64{f.Lanes[0].Stock[0].Available, f.Lanes[1].Stock[0].Available}, c.want)
		})
	}
}

func TestABatchOnOneLane(t *testing.T) {
	for name, c := range map[string]struct {
		quantity, left int64
		needsAll       bool
	}{
		"has enough":  {3, 0, false},
		"has too few": {4, 3, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, laned(2), stocked(7), limited(7))
			b := f.open(1)
			_, err := b.Claim(f.newClaim("b", units(c.quantity)))
			b.Finish()
			same(t, "refused", err != nil, c.needsAll)
			same(t, "NeedsAllLanes", b.NeedsAllLanes, c.needsAll)
			same(t, "left", b.Available(), c.left)
		})
	}
}
