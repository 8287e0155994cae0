package sale

import (
	"testing"
	"time"
)

func TestClaimRecognisesRepeats(t *testing.T) {
	plain, withKey := buys("ann"), buys("ann", keyed("k"))
	for name, c := range map[string]struct {
		given  []step
		claim  []ask
		order  string
		repeat bool
		want   verdict
	}{
		"the same request": {given: []step{plain}, order: "c1", repeat: true},
		"after the close":  {given: []step{plain, atClosing}, order: "c1", repeat: true},
		"however old":      {given: []step{plain}, claim: []ask{aged(time.Hour)}, order: "c1", repeat: true},
		"delivered twice":  {given: []step{plain}, claim: []ask{withID("c1")}, order: "c1"},
		"delivered after its end": {
			given: []step{plain, cancels("ann")}, claim: []ask{withID("c1")}, order: "c1", repeat: true,
		},
		"another quantity":      {given: []step{plain}, claim: []ask{units(2)}, want: refused(CodeConflict)},
		"another item":          {given: []step{plain}, claim: []ask{ofItem("hat")}, order: "c2"},
		"after the order ended": {given: []step{plain, cancels("ann")}, order: "c2"},
		"sent before the order ended": {
			given: []step{plain, cancels("ann")}, claim: []ask{aged(1)}, order: "c1", repeat: true,
		},
		"a live order before an ended one": {
			given: []step{plain, withKey, cancels("ann")}, claim: []ask{aged(1)}, order: "c1", repeat: true,
		},
		"the latest live order": {given: []step{plain, withKey}, order: "c2", repeat: true},
		"one of two quantities": {given: []step{plain, buys("ann", keyed("k"), units(2))}, order: "c1", repeat: true},
		"the same key": {
			given: []step{withKey, cancels("ann")}, claim: []ask{keyed("k")}, order: "c1", repeat: true,
		},
		"a new key":           {given: []step{withKey}, claim: []ask{keyed("new")}, order: "c2"},
		"another buyer's key": {given: []step{buys("bob", keyed("k"))}, claim: []ask{keyed("k")}, order: "c2"},
		"a key for another item": {
			given: []step{withKey}, claim: []ask{keyed("k"), ofItem("hat")}, want: refused(CodeKeyReused),
		},
		"a key for another quantity": {
			given: []step{withKey}, claim: []ask{keyed("k"), units(2)}, want: refused(CodeKeyReused),
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, limited(3))
			f.given(c.given)
			f.do(func(b *Batch) error { return b.AddItem(Item{ID: "hat", Total: 1}) })
			outcome, err := f.claim("ann", append([]ask{ofItem("shoe")}, c.claim...)...)
			expect(t, err, c.want)
			same(t, "order", outcome.Order.ID, c.order)
			same(t, "repeat", outcome.Repeat, c.repeat)
		})
	}
}
