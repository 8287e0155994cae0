package sale

import (
	"cmp"
	"slices"
)

// The rules in this file need a batch with every lane locked.

// maxRemovedAtOnce bounds the units that one transaction deletes.
const maxRemovedAtOnce = 500_000

// AddItem puts a further item on sale.
func (b *Batch) AddItem(item Item) error {
	item.SkipPastReleases(b.Now)
	if err := item.clean("", &b.Sale.Terms); err != nil {
		return err
	}
	if b.Sale.ItemIndex(item.ID) >= 0 {
		return Refuse(CodeConflict, "sale.itemExists", Quoted("item", item.ID))
	}
	if err := cmp.Or(b.checkRoomForItems(1), b.Sale.checkReleasesAtOnce("", &item)); err != nil {
		return err
	}
	s := b.changeSale()
	index := len(s.Items)
	if index < MaxItems {
		s.Items = append(s.Items, Item{})
		for i := range b.Lanes {
			b.Lanes[i].Stock = append(b.Lanes[i].Stock, Stock{})
		}
	} else {
		index = slices.IndexFunc(s.Items, func(other Item) bool { return other.IsRemoved() })
	}
	s.Items[index] = item
	b.Lanes[0].Stock[index].Available = item.Total - item.Scheduled
	return nil
}

func (b *Batch) checkRoomForItems(count int) error {
	for range b.Sale.Offered() {
		count++
	}
	if count > MaxItems {
		return Refuse(CodeConflict, "sale.tooManyItems", Int("most", MaxItems))
	}
	return nil
}

// EditItem changes how an item is offered. For other releases, a listed item needs its scheduled units loaded,
// and as many of its last free ones as may join them.
func (b *Batch) EditItem(id string, edit func(*Item)) error {
	index := b.Sale.ItemIndex(id)
	if index < 0 {
		return ErrNoItem
	}
	before := b.Sale.Items[index]
	item, edited := before, before
	edit(&edited)
	item.Title = edited.Title
	item.Price = edited.Price
	item.Image = edited.Image
	item.Description = edited.Description
	item.Rules = edited.Rules
	if err := cmp.Or(item.check("", b.Sale.Currency), item.cleanRules("", &b.Sale.Terms)); err != nil {
		return err
	}
	if err := cmp.Or(b.checkNewSlot(index, &item), b.checkNewReleases(index, &item)); err != nil {
		return err
	}
	if err := b.Sale.checkReleasesAtOnce("", &item); err != nil {
		return err
	}
	item.LimitCeiling = item.Limit
	if b.HasOrders() {
		item.LimitCeiling = looser(item.Limit, before.LimitCeiling)
	}
	b.changeSale().Items[index] = item
	b.reschedule(index, before.ComingUnits())
	return nil
}

// looser returns the higher of two limits, of which 0 is none.
func looser(a, b int64) int64 {
	if a == 0 || b == 0 {
		return 0
	}
	return max(a, b)
}

func (b *Batch) checkNewSlot(index int, edited *Item) error {
	item := &b.Sale.Items[index]
	if edited.OpensAt.Equal(item.OpensAt) && edited.ClosesAt.Equal(item.ClosesAt) {
		return nil
	}
	if edited.OpensAt.After(b.Now) && b.Line().Item(index).hasWaiting() {
		return Refuse(CodeConflict, "sale.slotHasLine")
	}
	return edited.checkSlotIsInside("", &b.Sale.Terms)
}

// RemoveItem removes one that no order or entry has ever had, with its units. The batch must have loaded Ordered.
func (b *Batch) RemoveItem(id string) error {
	index, err := b.unusedItem(id)
	switch {
	case err != nil:
		return err
	case b.Sale.onlyItem() == index:
		return Refuse(CodeConflict, "sale.lastItem")
	}
	b.emptyItem(index)
	b.Sale.Items[index] = Item{Kind: KindCounted, Pick: PickInOrder}
	return nil
}

// RemoveUnits removes the whole list of an item that no order or entry has ever had. The batch must have loaded Ordered.
func (b *Batch) RemoveUnits(id string) error {
	index, err := b.unusedItem(id)
	if err != nil {
		return err
	}
	if !b.Sale.Items[index].Kind.Listed() {
		return Refuse(CodeConflict, "unit.noList")
	}
	b.emptyItem(index)
	return nil
}

func (b *Batch) unusedItem(id string) (int, error) {
	index := b.Sale.ItemIndex(id)
	switch {
	case index < 0:
		return 0, ErrNoItem
	case b.ordered || len(b.Line().Item(index).Buckets) > 0:
		return 0, Refuse(CodeConflict, "sale.itemWasUsed")
	case b.Sale.Items[index].Kind.Listed() && b.Sale.Items[index].Total > maxRemovedAtOnce:
		return 0, Refuse(CodeConflict, "unit.tooManyToRemove", Int("most", maxRemovedAtOnce))
	}
	return index, nil
}

func (b *Batch) emptyItem(index int) {
	item := &b.changeSale().Items[index]
	item.Total, item.Scheduled, item.RemovedUnits, item.Columns = 0, 0, 0, ""
	for i := range b.Lanes {
		b.Lanes[i].Stock[index] = Stock{}
	}
	b.Changes.EmptiedItems = append(b.Changes.EmptiedItems, index)
}

// RemoveUnit removes one that no order has ever had. It needs a batch of its own.
func (b *Batch) RemoveUnit(id, label string) error {
	index := b.Sale.ItemIndex(id)
	if index < 0 {
		return ErrNoItem
	}
	unit := b.units[UnitKey{index, label}]
	switch {
	case unit == nil:
		return errNoUnit
	case unit.Owner != "" || unit.Returned || unit.Spent:
		return Refuse(CodeConflict, "unit.wasUsed")
	}
	item := &b.changeSale().Items[index]
	item.Total--
	item.RemovedUnits++
	if unit.IsScheduled() {
		item.Scheduled--
	} else {
		b.removeFromStock(unit)
	}
	b.Changes.RemovedUnit = unit
	return nil
}

// ItemList is the part of a file that is for one item.
type ItemList struct {
	// The item is made, as a numbered one, if the sale has none with its ID.
	ID, Title string
	List
}

// AddUnitsOfItems is AddUnits for several items, all or none. It needs a batch of its own.
func (b *Batch) AddUnitsOfItems(lists []ItemList, dry bool) (total Tally, err error) {
	var newItems []Item
	for _, list := range lists {
		tally := Tally{Added: len(list.Rows)}
		if index := b.Sale.ItemIndex(list.ID); index < 0 {
			newItems = append(newItems, Item{ID: list.ID, Title: list.Title, Kind: KindNumbered})
			err = newItems[len(newItems)-1].clean("", &b.Sale.Terms)
		} else if b.Sale.Items[index].Kind != KindNumbered {
			err = Refuse(CodeConflict, "unit.notNumbered", Text("item", b.Sale.Items[index].Name()))
		} else {
			tally, err = b.AddUnits(list.ID, list.List, true)
		}
		if err != nil {
			return Tally{}, err
		}
		total.Added += tally.Added
		total.Updated += tally.Updated
		total.Unchanged += tally.Unchanged
	}
	if err := b.checkRoomForItems(len(newItems)); err != nil || dry {
		return total, err
	}
	for _, item := range newItems {
		err = cmp.Or(err, b.AddItem(item))
	}
	for _, list := range lists {
		_, failure := b.AddUnits(list.ID, list.List, false)
		err = cmp.Or(err, failure)
	}
	b.Damaged = b.Damaged || err != nil // All of it has been checked.
	return total, err
}

// ItemTitle is what people are told that an item is. A sale's only item needs no title of its own.
func (s *Sale) ItemTitle(id string) string {
	index := s.ItemIndex(id)
	switch {
	case index < 0:
		return id
	case s.Items[index].Title == "" && s.onlyItem() == index:
		return s.Title
	}
	return cmp.Or(s.Items[index].Title, id)
}

// Name tells an item from others, both for the console, which shows titles, and for the API, which uses ids.
func (i Item) Name() string {
	if i.Title == "" {
		return i.ID
	}
	return i.Title + " (" + i.ID + ")"
}
