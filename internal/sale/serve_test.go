package sale

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

// fates returns each entry's reason for losing, or else its status.
func (f *fixture) fates() string {
	var fates []string
	for _, e := range f.entries {
		f.Line().Resolve(&e)
		fates = append(fates, cmp.Or(string(e.Reason), string(e.Status)))
	}
	return strings.Join(fates, " ")
}

func TestServe(t *testing.T) {
	waitlist := []option{withWaitlist, stocked(0), limited(2)}
	ann, bob, cy := joins("ann"), joins("bob"), joins("cy")
	annForTwo := joins("ann", units(2))
	for name, c := range map[string]struct {
		sale  []option
		given []step
		want  string
	}{
		"in order, while stock lasts": {waitlist, []step{ann, bob, cy, restocks(2)}, "served served waiting"},
		"in order across quantities":  {waitlist, []step{annForTwo, bob, restocks(2)}, "served waiting"},
		"past one who wants more":     {waitlist, []step{annForTwo, bob, restocks(1)}, "waiting served"},
		"past one who left":           {waitlist, []step{ann, bob, leaves("ann"), restocks(1)}, "withdrawn served"},
		"past one over the limit": {
			waitlist, []step{annForTwo, bob, restocks(2), edits(limited(1))}, "limit_reached served",
		},
		"not one off the roster":  {waitlist, []step{ann, restocks(1), edits(withRoster)}, "not_eligible"},
		"not in a pause":          {waitlist, []step{ann, restocks(1), edits(paused)}, "waiting"},
		"not after the close":     {waitlist, []step{ann, restocks(1), atClosing}, "closed"},
		"nor if it closes paused": {waitlist, []step{ann, edits(paused), atClosing}, "closed"},
		"not before the draw":     {[]option{withDraw}, []step{ann}, "waiting"},
		"one at once, at a pace":  {[]option{paced(1)}, []step{ann, bob}, "served waiting"},
		"not ahead of the pace": {
			[]option{paced(1)}, []step{ann, bob, served, after(time.Second - 1)}, "served waiting",
		},
		"the next at the pace": {
			[]option{paced(1)}, []step{ann, bob, cy, served, after(time.Second)}, "served served waiting",
		},
		"no burst after a delay": {[]option{paced(1)}, []step{ann, bob, after(time.Minute)}, "served waiting"},
		"a short delay is made up": {
			[]option{paced(5)}, []step{ann, bob, cy, after(time.Minute)}, "served served waiting",
		},
		"the rest lose at sell-out": {
			[]option{paced(1), stocked(1)}, []step{ann, bob, cy}, "served sold_out sold_out",
		},
		"or when too few are left": {
			[]option{paced(1), stocked(2), limited(2)}, []step{bob, annForTwo}, "served not_enough",
		},
		"but wait on a hold":  {[]option{paced(1), stocked(1), withHold}, []step{ann, bob}, "served waiting"},
		"and through a pause": {[]option{paced(1)}, []step{ann, edits(paused), restocks(-3)}, "waiting"},
		"those who lost stay out": {
			[]option{paced(1)}, []step{ann, restocks(-3), restocks(1), bob}, "sold_out served",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.sale...)
			f.given(c.given)
			served(f)
			same(t, "entries", f.fates(), c.want)
			same(t, "waiting", f.Line().Waiting(), int64(strings.Count(c.want, "waiting")))
		})
	}
}

func TestAServedEntryKeepsItsIDAndKey(t *testing.T) {
	for name, c := range map[string]struct {
		given []step
		key   string
	}{
		"as a rule":                        {nil, "k"},
		"unless an operator used that key": {[]step{buys("ann", assigned, keyed("k"))}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, paced(1), limited(2))
			f.join("ann", keyed("k"))
			f.given(append(c.given, served))
			same(t, "id", f.order("ann").ID, "c1")
			same(t, "the entry's order", f.entries[0].Order(), "c1")
			same(t, "key", f.order("ann").Key, c.key)
		})
	}
}

func TestServeStopsWhenTheNextEntryIsNotLoaded(t *testing.T) {
	f := newFixture(t, paced(1), limited(2))
	f.given([]step{joins("ann", units(2)), joins("bob")})
	b := NewBatch(f.State, f.now, f.random, Loaded{Heads: f.entries[1:]})
	b.Serve()
	same(t, "orders", len(b.Changes.NewOrders), 0)
}

func TestHeads(t *testing.T) {
	for name, c := range map[string]struct {
		sale []option
		want []Head
	}{
		"as many as stock serves": {[]option{stocked(7)}, []Head{{Quantity: 2, After: 5, Count: 3}}},
		"as many as pace allows":  {[]option{stocked(99), paced(10)}, []Head{{Quantity: 2, After: 5, Count: 4}}},
		"as many as a batch may":  {[]option{stocked(9999)}, []Head{{Quantity: 2, After: 5, Count: 1000}}},
		"too little stock":        {[]option{stocked(1)}, nil},
		"a pause":                 {[]option{paused}, nil},
		"before the draw":         {[]option{withDraw}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.sale...)
			buckets := []Bucket{{Quantity: 1}, {Quantity: 2, Waiting: 5000, Ended: BulkEnd{Last: 5}}}
			f.Line().Items = []ItemLine{{Buckets: buckets}}
			same(t, "heads", f.Heads(f.now), c.want)
		})
	}
}
