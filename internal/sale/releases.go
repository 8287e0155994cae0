package sale

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	maxReleases = 1000
	// A release of listed units rewrites their rows while claims wait, and scheduling them is one write.
	maxListedRelease   = 50_000
	maxListedScheduled = 1_000_000
)

// Release is stock that goes on sale at a time. It is stored as JSON.
//
// The first transaction at or after that time makes it, before it judges anything. So no claim sees it early or late.
type Release struct {
	At    time.Time `json:"at"`
	Units int64     `json:"units"`
}

func (r Release) equal(other Release) bool { return r.At.Equal(other.At) && r.Units == other.Units }

func unitsOf(releases []Release) (units int64) {
	for _, r := range releases {
		units += r.Units
	}
	return units
}

// PastAt counts the releases whose time has come, even if no transaction has made them yet.
func (i *Item) PastAt(now time.Time) int {
	count := i.Released
	for count < len(i.Releases) && !i.Releases[count].At.After(now) {
		count++
	}
	return count
}

// ComingUnits adds up the releases that have not been made.
func (i *Item) ComingUnits() int64 { return unitsOf(i.Releases[i.Released:]) }

// DueUnits returns how many scheduled units should have gone on sale by a time.
func (i *Item) DueUnits(now time.Time) int64 {
	return min(unitsOf(i.Releases[i.Released:i.PastAt(now)]), i.Scheduled)
}

// nextRelease returns the time of the first release that has not been made, or zero.
func (i *Item) nextRelease() time.Time {
	if i.Released == len(i.Releases) {
		return time.Time{}
	}
	return i.Releases[i.Released].At
}

// NextReleaseAt returns when buyers can next expect more of an item, or zero.
func (s *Sale) NextReleaseAt(index int) time.Time {
	item := &s.Items[index]
	next := item.nextRelease()
	if item.Scheduled == 0 || s.closedAt(next) || item.slotClosedAt(next) {
		return time.Time{}
	}
	return next
}

// Scheduled counts the units of all items that wait for a release.
func (s *Sale) Scheduled() (units int64) {
	for i := range s.Items {
		units += s.Items[i].Scheduled
	}
	return units
}

// ReleaseDue returns the time of the first release of any item that has not been made, or zero.
func (s *Sale) ReleaseDue() (due time.Time) {
	for i := range s.Items {
		due = earlier(due, s.Items[i].nextRelease())
	}
	return due
}

// ReleaseIsDue reports whether the stock is behind the clock.
func (s *Sale) ReleaseIsDue(now time.Time) bool { return hasCome(s.ReleaseDue(), now) }

// SkipPastReleases has a new item's releases that are past count as made.
func (i *Item) SkipPastReleases(now time.Time) {
	i.Released = 0
	for _, r := range i.Releases {
		if !r.At.After(now) {
			i.Released++
		}
	}
}

// cleanReleases checks the releases, and sorts a copy of them.
func (i *Item) cleanReleases(path string) error {
	if len(i.Releases) > maxReleases {
		return RefuseField(path+"releases", "field.tooMany", Int("most", maxReleases))
	}
	most := int64(MaxStock)
	if i.Kind.Listed() {
		most = maxListedRelease
	}
	i.Releases = append([]Release(nil), i.Releases...)
	for n := range i.Releases {
		r := &i.Releases[n]
		field := fmt.Sprintf("%sreleases[%d].", path, n)
		if err := cmp.Or(cleanTime(field+"at", &r.At), checkRange(field+"units", r.Units, 1, most)); err != nil {
			return err
		}
	}
	slices.SortStableFunc(i.Releases, func(a, b Release) int { return a.At.Compare(b.At) })
	if i.Kind.Listed() && unitsOf(i.Releases[min(i.Released, len(i.Releases)):]) > maxListedScheduled {
		return RefuseField(path+"releases", "field.tooManyScheduled", Int("most", maxListedScheduled))
	}
	return nil
}

// checkReleasesAtOnce bounds the listed units that go on sale at one time, over a new or edited item and the others.
func (s *Sale) checkReleasesAtOnce(path string, item *Item) error {
	if !item.Kind.Listed() || len(item.Releases) == 0 {
		return nil
	}
	unitsAt := map[int64]int64{}
	for _, other := range s.Offered() {
		if other.ID != item.ID && other.Kind.Listed() {
			for _, r := range other.Releases {
				unitsAt[r.At.UnixMilli()] += r.Units
			}
		}
	}
	for _, r := range item.Releases {
		at := r.At.UnixMilli()
		unitsAt[at] += r.Units
		if unitsAt[at] > maxListedRelease {
			return RefuseField(path+"releases", "field.tooManyAtOnce", Int("most", maxListedRelease))
		}
	}
	return nil
}

// scheduleNew holds back a new item's stock for its releases.
func (i *Item) scheduleNew(path string) error {
	if i.Kind.Listed() {
		return nil // It has no units yet.
	}
	if units := unitsOf(i.Releases); units > i.Total {
		return errReleasesExceedStock(path, units, i.Total)
	}
	i.Scheduled = i.ComingUnits()
	return nil
}

func errReleasesExceedStock(path string, units, stock int64) error {
	return RefuseField(path+"releases", "field.releasesExceedStock", Int("units", units), Int("stock", stock))
}

// makeDueReleases puts on sale what the clock says should be.
func (b *Batch) makeDueReleases() {
	if !b.Sale.ReleaseIsDue(b.Now) {
		return
	}
	if !b.hasAllLanes() {
		b.NeedsAllLanes = true
		return
	}
	s := b.changeSale()
	for index := range s.Items {
		item := &s.Items[index]
		units := item.DueUnits(b.Now)
		item.Released = item.PastAt(b.Now)
		b.unschedule(index, units)
	}
}

// checkNewReleases refuses a change to the past, and more units than a counted item has to spare.
func (b *Batch) checkNewReleases(index int, edited *Item) error {
	item := &b.Sale.Items[index]
	past := item.Releases[:item.Released]
	keepsPast := len(edited.Releases) >= len(past) && slices.EqualFunc(edited.Releases[:len(past)], past, Release.equal)
	if !keepsPast || edited.PastAt(b.Now) != len(past) {
		return RefuseField("releases", "field.pastRelease")
	}
	if spare := item.Scheduled + b.Stock(index).Available; !item.Kind.Listed() && edited.ComingUnits() > spare {
		return errReleasesExceedStock("", edited.ComingUnits(), spare)
	}
	return nil
}

// reschedule follows a change of an item's releases, which came to so many units before. It takes no more off sale
// than they have grown by.
func (b *Batch) reschedule(index int, unitsBefore int64) {
	item := &b.Sale.Items[index]
	coming := item.ComingUnits()
	if coming <= item.Scheduled {
		b.unschedule(index, item.Scheduled-coming)
		return
	}
	count := min(max(coming-unitsBefore, 0), b.Stock(index).Available)
	if !item.Kind.Listed() {
		item.Scheduled += count
		b.Lanes[0].Stock[index].Available -= count
		return
	}
	free := b.sortedUnits(index, (*Unit).isFree)
	if int64(len(free)) < count {
		b.Damaged = true
		return
	}
	for _, unit := range free[int64(len(free))-count:] {
		b.lane(unit.Lane).Stock[index].Available--
		b.schedule(unit)
		b.markUnitChanged(unit)
	}
	b.indexFreeUnits()
}

// schedule holds back a unit that has a place in its item's order, and is in no lane's count.
func (b *Batch) schedule(unit *Unit) {
	unit.Lane = 0
	unit.SortKey = -unit.SortKey
	b.Sale.Items[unit.Item].Scheduled++
}

// unschedule puts the first of an item's scheduled units on sale. The sale must have been changed.
func (b *Batch) unschedule(index int, count int64) {
	if count == 0 {
		return
	}
	item := &b.Sale.Items[index]
	item.Scheduled -= count
	if !item.Kind.Listed() {
		b.Lanes[0].Stock[index].Available += count
		return
	}
	scheduled := b.sortedUnits(index, (*Unit).IsScheduled)
	if int64(len(scheduled)) < count {
		b.Damaged = true
		return
	}
	b.divideAmongLanes(scheduled[:count], index)
	for _, unit := range scheduled[:count] {
		b.markUnitChanged(unit)
	}
	b.indexFreeUnits()
}

// sortedUnits returns some of the loaded units of an item, in the item's order.
func (b *Batch) sortedUnits(item int, keep func(*Unit) bool) (units []*Unit) {
	for _, unit := range b.units {
		if unit.Item == item && keep(unit) {
			units = append(units, unit)
		}
	}
	slices.SortFunc(units, byItemOrder)
	return units
}

// byItemOrder ranks free and scheduled units together.
func byItemOrder(a, b *Unit) int {
	return cmp.Or(cmp.Compare(max(a.SortKey, -a.SortKey), max(b.SortKey, -b.SortKey)), cmp.Compare(a.Position, b.Position))
}

// scheduleLast holds back the last of some new units for the releases to come, and returns the others. Units that
// were scheduled before them go on sale in their place, since it is always the last that wait.
func (b *Batch) scheduleLast(added []*Unit, index int) (rest []*Unit) {
	item := &b.Sale.Items[index]
	coming := item.ComingUnits()
	count := int(min(coming, int64(len(added))))
	if count == 0 {
		return added
	}
	b.unschedule(index, max(0, item.Scheduled+int64(count)-coming))
	for _, unit := range added {
		b.assignSortKey(unit, new(Stock))
	}
	slices.SortFunc(added, byItemOrder)
	rest = added[:len(added)-count]
	for _, unit := range added[len(rest):] {
		b.schedule(unit)
	}
	return rest
}
