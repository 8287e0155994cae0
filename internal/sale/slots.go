package sale

import (
	"cmp"
	"slices"
	"time"
)

// Rules are an item's own: who may have it, how many, and when.
type Rules struct {
	// Groups, unless it is empty, has the ids of those that may have it.
	Groups []string
	// Limit is the most units for one buyer, or 0 for the sale's.
	Limit int64
	// OpensAt and ClosesAt are its slot. Either is zero where the sale's time counts.
	OpensAt, ClosesAt time.Time
	// Releases are in the order of their times.
	Releases []Release
}

func (r *Rules) hasSlot() bool { return !r.OpensAt.IsZero() || !r.ClosesAt.IsZero() }

func (r *Rules) slotClosedAt(now time.Time) bool { return hasCome(r.ClosesAt, now) }

// HasNewerRules reports whether the sale uses any that release 2317b57 does not know.
func (s *Sale) HasNewerRules() bool { return s.HasAllocationRules() || len(s.Payment) > 0 || s.Redeem }

// MayBeRelayed reports whether a sale's claims can go through the gate. That knows one item for each claim, no groups,
// and stock that changes only with a version. Its verdicts have no passes.
func (s *Sale) MayBeRelayed() bool { return !s.HasAllocationRules() && !s.Redeem }

// HasAllocationRules reports whether the sale has groups, slots, releases, ranked choices or the like.
func (s *Sale) HasAllocationRules() bool {
	if len(s.Groups) > 0 || s.Ranked || s.Beacon != nil {
		return true
	}
	for i := range s.Items {
		item := &s.Items[i]
		if item.Limit > 0 || item.hasSlot() || len(item.Releases) > 0 || item.IsRemoved() {
			return true
		}
	}
	return false
}

// LastClosing returns the latest time, up to now, at which the sale or a slot closed. It is zero if none has.
func (s *Sale) LastClosing(now time.Time) (last time.Time) {
	if s.closedAt(now) {
		return s.ClosesAt
	}
	for i := range s.Items {
		if s.Items[i].slotClosedAt(now) {
			last = later(last, s.Items[i].ClosesAt)
		}
	}
	return last
}

// cleanRules checks an item's rules against the terms. The path goes in front of the name of the field at fault.
func (i *Item) cleanRules(path string, t *Terms) error {
	i.Groups = slices.Compact(slices.Sorted(slices.Values(i.Groups)))
	err := cmp.Or(
		checkRange(path+"limit", cmp.Or(i.Limit, 1), 1, MaxStock),
		cleanOptionalTime(path+"opens_at", &i.OpensAt),
		cleanOptionalTime(path+"closes_at", &i.ClosesAt),
		i.cleanReleases(path),
	)
	if err != nil {
		return err
	}
	if !i.ClosesAt.IsZero() && !i.ClosesAt.After(i.OpensAt) {
		return RefuseField(path+"closes_at", "field.afterOpening")
	}
	return i.checkFits(path, t)
}

// checkFits refuses rules that the terms do not allow, whatever the sale's window is.
func (i *Item) checkFits(path string, t *Terms) error {
	for _, id := range i.Groups {
		if t.GroupIndex(id) < 0 {
			return RefuseField(path+"groups", "field.unknownGroup", Quoted("group", id), Text("item", i.Name()))
		}
	}
	slotField := path + "opens_at"
	if i.OpensAt.IsZero() {
		slotField = path + "closes_at"
	}
	switch {
	case i.hasSlot() && t.HasDraw():
		return RefuseField(slotField, "field.slotInDraw", Text("item", i.Name()))
	case i.hasSlot() && t.Ranked && t.HasLine():
		return RefuseField(slotField, "field.slotInRankedLine", Text("item", i.Name()))
	}
	return i.checkPayable(path, t)
}

// checkSlotIsInside refuses a slot that reaches outside the sale's window.
func (i *Item) checkSlotIsInside(path string, t *Terms) error {
	opens, closes := cmp.Or(i.OpensAt, t.OpensAt), cmp.Or(i.ClosesAt, t.ClosesAt)
	item := Text("item", i.Name())
	switch {
	case opens.Before(t.OpensAt) || t.closedAt(opens):
		return RefuseField(path+"opens_at", "field.slotOutside", item)
	case !closes.IsZero() && !closes.After(opens):
		return RefuseField(path+"closes_at", "field.slotOutside", item)
	case !t.ClosesAt.IsZero() && closes.After(t.ClosesAt):
		return RefuseField(path+"closes_at", "field.slotOutside", item)
	}
	return nil
}
