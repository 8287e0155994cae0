package sale

import (
	"cmp"
	"slices"
)

// MaxAssignments bounds the orders of one file, which are made in one transaction.
const MaxAssignments = 20_000

// Assignment is one order that a file asks for.
type Assignment struct {
	// Row is its number in the file, and ID becomes the order's.
	Row   int
	ID    string
	Buyer string
	Item  string
	// Quantity is 1 if there is a Unit.
	Unit     string
	Quantity int64
}

// RowFault is what is wrong with one row of a file.
type RowFault struct {
	Row     int
	Message Message
}

// RefuseRows refuses a file, and lists its faults by row.
func RefuseRows(faults []RowFault) error {
	slices.SortStableFunc(faults, func(a, b RowFault) int { return a.Row - b.Row })
	refusal := Refuse(CodeInvalid, "file.faults", Int("count", len(faults)))
	for _, fault := range faults[:min(len(faults), MaxAssignments)] {
		refusal.Faults = append(refusal.Faults, fault.Message.With(Int("row", fault.Row)))
	}
	return refusal
}

// AssignAll makes the orders that the buyers do not have yet, all or none. faults are those that the file is known
// to have. With dry it only counts. It needs a batch of its own, with every lane locked.
func (b *Batch) AssignAll(all []Assignment, faults []RowFault, dry bool) (Tally, error) {
	// Named units go first, so that no other row is given one of them.
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(x, y Assignment) int { return min(len(y.Unit), 1) - min(len(x.Unit), 1) })
	plan := assignmentPlan{
		Batch: b, rowOfUnit: map[UnitKey]int{}, asked: map[buyerItem]int64{}, taken: map[int]int64{},
		planned: map[string][]*Order{},
	}
	faults = slices.Clone(faults)
	var fresh []Assignment
	for _, a := range all {
		isNew, fault := plan.add(&a)
		if fault != nil {
			faults = append(faults, RowFault{a.Row, *fault})
		} else if isNew {
			fresh = append(fresh, a)
		}
	}
	if len(faults) > 0 {
		return Tally{}, RefuseRows(faults)
	}
	tally := Tally{Added: len(fresh), Unchanged: len(all) - len(fresh)}
	if dry {
		return tally, nil
	}
	for _, a := range fresh {
		item := b.Sale.ItemIndex(a.Item)
		claim := Claim{Request: Request{Identity: Identity{Buyer: a.Buyer}, Quantity: a.Quantity}, ID: a.ID, Assigned: true}
		if _, err := b.grant(claim, item, b.units[UnitKey{item, a.Unit}]); err != nil {
			b.Damaged = true // All of it has been checked.
			return Tally{}, err
		}
	}
	return tally, nil
}

type buyerItem struct {
	buyer string
	item  int
}

// assignmentPlan adds up what the rows so far would take, without changing the batch.
type assignmentPlan struct {
	*Batch
	rowOfUnit map[UnitKey]int
	asked     map[buyerItem]int64
	taken     map[int]int64
	planned   map[string][]*Order
}

// add judges the next row. It is not new if its buyer has what it asks for, and shrinks to what they lack.
func (p *assignmentPlan) add(a *Assignment) (isNew bool, fault *Message) {
	item := p.Sale.ItemIndex(a.Item)
	if item < 0 {
		return false, new(NewMessage("file.noSuchItem", Int("row", a.Row), Quoted("item", a.Item)))
	}
	if fault := p.checkUnit(*a, item); fault != nil {
		return false, fault
	}
	p.asked[buyerItem{a.Buyer, item}] += a.Quantity
	row, buyer := Int("row", a.Row), Quoted("buyer", a.Buyer)
	isUnpaid := func(order *Order) bool { return order.Item == a.Item && order.Status == StatusHeld }
	if slices.ContainsFunc(p.orders[a.Buyer], isUnpaid) {
		return false, new(NewMessage("file.hasHold", row, buyer))
	}
	a.Quantity = p.shortfall(*a, item)
	if a.Quantity == 0 {
		return false, nil
	}
	request := Request{Identity: Identity{Buyer: a.Buyer}, Item: a.Item, Quantity: a.Quantity, Unit: a.Unit}
	facts := BuyerFacts{ByOperator: true, Orders: slices.Concat(p.orders[a.Buyer], p.planned[a.Buyer])}
	_, err := p.Sale.CheckEligibility(request, facts, p.Now)
	_, tooCostly := p.Sale.Items[item].amountFor(a.Quantity)
	err = cmp.Or(request.Check(), err, tooCostly)
	switch {
	case CodeOf(err) == CodeLimitReached || len(facts.Orders) >= MaxOrdersPerBuyer:
		return false, new(NewMessage("file.overLimit", row, buyer))
	case err != nil:
		return false, new(NewMessage("file.badAssignment", row))
	case p.taken[item]+a.Quantity > p.Stock(item).Available:
		return false, new(NewMessage("file.noStockLeft", row, Text("item", p.Sale.Items[item].Name())))
	}
	p.taken[item] += a.Quantity
	p.planned[a.Buyer] = append(p.planned[a.Buyer], &Order{Item: a.Item, Quantity: a.Quantity, Status: StatusConfirmed})
	return true, nil
}

func (p *assignmentPlan) checkUnit(a Assignment, item int) *Message {
	if a.Unit == "" {
		return nil
	}
	key := UnitKey{item, a.Unit}
	unit := p.units[key]
	row, label := Int("row", a.Row), Quoted("unit", a.Unit)
	switch earlier := p.rowOfUnit[key]; {
	case unit == nil:
		return new(NewMessage("file.noSuchUnit", row, label, Text("item", p.Sale.Items[item].Name())))
	case earlier != 0:
		return new(NewMessage("file.unitTwice", row, label, Int("earlier", earlier)))
	case unit.Owner != "" && p.Order(a.Buyer, unit.Owner) == nil:
		return new(NewMessage("file.unitTaken", row, label))
	case unit.Owner == "" && !unit.isFree():
		return new(NewMessage("file.unitWithheld", row, label))
	}
	p.rowOfUnit[key] = a.Row
	return nil
}

// shortfall returns how many of a row's units its buyer still lacks.
func (p *assignmentPlan) shortfall(a Assignment, item int) int64 {
	if a.Unit == "" {
		has := owned(p.orders[a.Buyer], a.Item) + owned(p.planned[a.Buyer], a.Item)
		return min(a.Quantity, max(0, p.asked[buyerItem{a.Buyer, item}]-has))
	}
	if p.units[UnitKey{item, a.Unit}].Owner != "" {
		return 0
	}
	return 1
}
