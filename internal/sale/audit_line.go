package sale

import (
	"cmp"
	"math"
	"slices"
)

// lineAudit is what an audit keeps to check that nobody was passed over.
type lineAudit struct {
	// granted has each order that a buyer's claim made, until an entry turns out to have led to it.
	granted map[string]grant
	entries []stay
	lots    []DrawEntry
}

type grant struct {
	item             int
	quantity, serial int64
}

// stay is an entry's time in the line, in serials: it saw the orders above joined and up to left.
type stay struct {
	number, place, quantity, joined, left int64
	item                                  int
	status                                EntryStatus
}

// CountEntry takes in one entry, after all orders and in the order of their numbers.
func (a *Audit) CountEntry(e Entry) {
	line := a.state.Line()
	withdrawn := e.Position == 0 && e.Status == EntryWithdrawn
	if line.Resolve(&e); e.Status == EntryWaiting {
		e.Left = math.MaxInt64
	}
	if e.Item >= len(a.state.Sale.Items) || e.Number != int64(len(a.line.entries))+1 {
		a.report("entry %d follows a gap, or is for no item of the sale", e.Number)
		e.Item = 0
	}
	if order, found := a.line.granted[e.ID]; found != (e.Status == EntryServed) || (found && order != grant{e.Item, e.Quantity, e.Left}) {
		a.report("entry %d is %s, which does not match its order", e.Number, e.Status)
	}
	delete(a.line.granted, e.ID)
	a.line.entries = append(a.line.entries, stay{e.Number, e.Place, e.Quantity, e.Joined, e.Left, e.Item, e.Status})
	if line.Drawn && e.Number <= line.Entrants {
		a.line.lots = append(a.line.lots, DrawEntry{Number: e.Number, Quantity: e.Quantity, Item: e.Item, Withdrawn: withdrawn})
	}
}

// CheckLine ends the entries.
func (a *Audit) CheckLine(seed Seed) {
	line, stays := a.state.Line(), a.line.entries
	if int64(len(stays)) != line.Entries {
		a.report("the line has had %d entries, but %d are stored", line.Entries, len(stays))
	}
	seed.Shuffle(a.line.lots, a.state.Sale.ItemID)
	for i, lot := range a.line.lots {
		if stays[i].place != lot.Place || seed.Commitment(a.state.Sale.ID) != a.state.Sale.Commitment {
			a.report("entry %d is not where the committed seed puts it", lot.Number)
		}
	}
	direct := map[int][]grant{}
	for _, order := range a.line.granted {
		direct[order.item] = append(direct[order.item], order)
	}
	for _, orders := range direct {
		slices.SortFunc(orders, func(x, y grant) int { return cmp.Compare(x.serial, y.serial) })
	}
	// longest has, for each item and quantity, the earlier entry that stayed longest.
	longest, counted := map[int]map[int64]stay{}, new(Line)
	slices.SortStableFunc(stays, func(x, y stay) int { return cmp.Compare(x.place, y.place) })
	for _, s := range stays {
		if longest[s.item] == nil {
			longest[s.item] = map[int64]stay{}
		}
		for quantity, earlier := range longest[s.item] {
			if s.status == EntryServed && quantity <= s.quantity && earlier.left >= s.left {
				a.report("entry %d was served while entry %d waited before it", s.number, earlier.number)
			}
		}
		if s.left > longest[s.item][s.quantity].left {
			longest[s.item][s.quantity] = s
		}
		orders := direct[s.item]
		from, _ := slices.BinarySearchFunc(orders, s.joined+1, func(order grant, serial int64) int { return cmp.Compare(order.serial, serial) })
		for ; from < len(orders) && orders[from].serial <= s.left; from++ {
			if orders[from].quantity >= s.quantity {
				a.report("a newcomer got an order while entry %d waited", s.number)
				break
			}
		}
		if s.status == EntryWaiting {
			counted.group(s.item, s.quantity).Waiting++
		}
	}
	for item := range line.Items {
		for _, g := range line.Items[item].Buckets {
			if got := counted.group(item, g.Quantity).Waiting; got != g.Waiting {
				a.report("%d should wait for %d of item %s, but %d do", g.Waiting, g.Quantity, a.state.Sale.ItemID(item), got)
			}
		}
	}
}
