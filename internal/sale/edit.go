package sale

import (
	"cmp"
	"slices"
	"time"
)

// The rules in this file need a batch with every lane locked.

// Restock adds units to an item, or with a negative Add takes them away.
type Restock struct {
	Item string
	Add  int64
	Key  string // idempotency key, or empty
}

// Edit replaces the terms. It touches neither stock nor orders.
func (b *Batch) Edit(terms Terms) error {
	if err := terms.clean(b.Sale.Lanes); err != nil {
		return err
	}
	if err := cmp.Or(terms.checkRehearsal(b.Sale.Rehearsal), b.checkFixedTerms(terms)); err != nil {
		return err
	}
	// A sale can always be closed at once, whatever slots were still to come.
	closesNow := terms.closedAt(b.Now.Add(time.Minute))
	windowMoves := !terms.OpensAt.Equal(b.Sale.OpensAt) || !terms.ClosesAt.Equal(b.Sale.ClosesAt)
	for _, item := range b.Sale.Offered() {
		if err := cmp.Or(item.check("", terms.Currency), item.checkFits("", &terms)); err != nil {
			return err
		}
		if err := item.checkSlotIsInside("", &terms); err != nil && windowMoves && !closesNow {
			return err
		}
	}
	if terms.Redeem && !b.Sale.Redeem && b.HasOrders() {
		b.Changes.PassesAreDue = true
	}
	b.changeSale().Terms = terms
	return nil
}

// checkFixedTerms refuses a change to the terms that entries, a draw or orders depend on.
func (b *Batch) checkFixedTerms(terms Terms) error {
	line := b.Line()
	lineWasUsed := line.Entries > 0 || line.Drawn || line.Seal != nil
	switch {
	case lineWasUsed && !terms.EntryOpensAt.Equal(b.Sale.EntryOpensAt):
		return Refuse(CodeConflict, "sale.entryFixed")
	case line.Drawn && !terms.OpensAt.Equal(b.Sale.OpensAt):
		return Refuse(CodeConflict, "sale.openingFixed")
	case lineWasUsed && !terms.drawsLike(&b.Sale.Terms):
		return Refuse(CodeConflict, "sale.drawFixed")
	case lineWasUsed && b.Sale.Beacon != nil && !terms.OpensAt.Equal(b.Sale.OpensAt):
		return Refuse(CodeConflict, "sale.roundFixed")
	case line.Waiting() > 0 && terms.delaysSomeGroups(&b.Sale.Terms, b.Now):
		return Refuse(CodeConflict, "sale.groupsHaveLine")
	case b.HasOrders() && terms.Currency != b.Sale.Currency:
		return Refuse(CodeConflict, "sale.currencyFixed")
	case b.anybodyTookPart() && terms.namingWay() != b.Sale.namingWay():
		return Refuse(CodeConflict, "sale.wayFixed")
	}
	return nil
}

// Restock changes an item's stock, once for each key.
func (b *Batch) Restock(r Restock) error {
	index, repeat, err := b.checkRestock(r, "add", -MaxStock, MaxStock)
	if err != nil || repeat {
		return err
	}
	if b.Sale.Items[index].Kind.Listed() {
		return Refuse(CodeConflict, "sale.stockIsList")
	}
	if available := b.Stock(index).Available; available+r.Add < 0 {
		return Refuse(CodeConflict, "sale.tooFewToRemove", Int("available", available), Int("removed", -r.Add))
	}
	if b.Sale.Items[index].Total+r.Add > MaxStock {
		return RefuseField("add", "field.stockTooLarge", Int("most", MaxStock))
	}
	b.changeSale().Items[index].Total += r.Add
	b.Lanes[0].Stock[index].Available += r.Add
	b.rememberRestock(r)
	return nil
}

// checkRestock finds the item, and says whether the restock has been done already.
func (b *Batch) checkRestock(r Restock, field string, least, most int64) (item int, repeat bool, err error) {
	item = b.Sale.ItemIndex(r.Item)
	if item < 0 {
		return 0, false, ErrNoItem
	}
	i := slices.IndexFunc(b.restocks, func(earlier Restock) bool { return earlier.Key == r.Key })
	repeat = i >= 0
	if repeat && b.restocks[i] != r {
		return 0, false, errKeyReused
	}
	return item, repeat, checkRange(field, r.Add, least, most)
}

func (b *Batch) rememberRestock(r Restock) {
	if r.Key != "" {
		b.restocks = append(b.restocks, r)
		b.Changes.Restocks = append(b.Changes.Restocks, r)
	}
}

// Delete removes a rehearsal, or a sale that never had an order.
func (b *Batch) Delete() error {
	if !b.Sale.Rehearsal && b.HasOrders() {
		return Refuse(CodeConflict, "sale.cannotDelete")
	}
	b.changeSale()
	b.Changes.Deleted = true
	return nil
}

// Erase marks a sale whose personal data may now go.
func (b *Batch) Erase() error {
	if b.refundDue && !b.Sale.Erased {
		return Refuse(CodeConflict, "sale.refundDue")
	}
	if b.Sale.Phase(b.Now) != PhaseClosed || b.Sum().Held > 0 {
		return Refuse(CodeConflict, "sale.cannotErase")
	}
	s := b.changeSale()
	s.Erased = true
	s.Members = 0
	b.Changes.Erased = true
	return nil
}

// HasOrders reports whether the sale ever had one.
func (s State) HasOrders() bool {
	return slices.ContainsFunc(s.Lanes, func(lane Lane) bool { return lane.Serial > 0 })
}

// anybodyTookPart reports whether the sale ever had an order or an entry.
func (s State) anybodyTookPart() bool { return s.HasOrders() || s.Line().Entries > 0 }

// changeSale returns the batch's own copy of the sale, which is about to change. That changes every lane too.
func (b *Batch) changeSale() *Sale {
	if b.Changes.Edited {
		return b.Sale
	}
	edited := *b.Sale
	edited.Items = slices.Clone(edited.Items)
	edited.Revision++
	b.Sale = &edited
	b.Changes.Edited = true
	b.NotifyPeers = true
	for number := range edited.Lanes {
		b.changeLane(number).ResumedAt = b.Now
	}
	return b.Sale
}
