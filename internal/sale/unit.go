package sale

import (
	"cmp"
	"slices"
)

// Kind says whether an item's units can be told apart.
type Kind string

// The kinds of item.
const (
	KindCounted  Kind = "counted"
	KindNumbered Kind = "numbered"
	KindCodes    Kind = "codes"
)

// Listed reports whether each unit has a label.
func (k Kind) Listed() bool { return k != KindCounted }

// Pick says which of a lane's free units a winner gets.
type Pick string

// The ways to pick.
const (
	PickInOrder Pick = "in_order"
	PickRandom  Pick = "random"
)

// Unit is one locker, seat or code. It is free, owned, or else retired.
type Unit struct {
	// Row is the ledger's key, and zero until the unit is stored.
	Row   int64
	Item  int
	Label string
	// Details are in the order of the item's Columns.
	Details Cells
	// Position is the unit's place among those that were uploaded, from 1.
	Position int64
	Lane     int
	// SortKey is zero unless the unit is free. A lane gives out its lowest first.
	SortKey int64
	Owner   string // the id of a live order
	// Spent marks a code that somebody has seen.
	Spent bool
}

// UnitState is where a unit stands.
type UnitState string

// The states of a unit.
const (
	UnitAvailable UnitState = "available"
	UnitOwned     UnitState = "owned"
	UnitRetired   UnitState = "retired"
)

// State returns where the unit stands.
func (u *Unit) State() UnitState {
	switch {
	case u.Owner != "":
		return UnitOwned
	case u.SortKey != 0:
		return UnitAvailable
	default:
		return UnitRetired
	}
}

// count returns the count that holds a unit with no owner.
func (u *Unit) count(stock *Stock) *int64 {
	if u.SortKey != 0 {
		return &stock.Available
	}
	return &stock.Retired
}

// UnitKey names a unit within its sale.
type UnitKey struct {
	Item  int
	Label string
}

// ShownUnit is a unit as an order shows it.
type ShownUnit struct {
	Label   string
	Details []Detail
}

// Detail is one of a unit's other columns.
type Detail struct{ Name, Value string }

// Describe returns a unit with those of its details that have a value.
func (i Item) Describe(unit *Unit) ShownUnit {
	shown, names := ShownUnit{Label: unit.Label}, i.Columns.List()
	for n, value := range unit.Details.List() {
		if value != "" && n < len(names) {
			shown.Details = append(shown.Details, Detail{names[n], value})
		}
	}
	return shown
}

// Show sets what an order may show of its units: a code only while it is confirmed.
func (s *Sale) Show(order *Order, units map[UnitKey]*Unit) {
	order.Shown = nil
	if order.Units == "" {
		return
	}
	index := s.ItemIndex(order.Item)
	if index < 0 || (s.Items[index].Kind == KindCodes && order.Status != StatusConfirmed) {
		return
	}
	for _, label := range order.Units.List() {
		order.Shown = append(order.Shown, s.Items[index].Describe(cmp.Or(units[UnitKey{index, label}], &Unit{Label: label})))
	}
}

// shelf names the free units of an item in a lane.
type shelf struct{ item, lane int }

func byTurn(a, b *Unit) int { return cmp.Compare(a.SortKey, b.SortKey) }

// touch notes that a unit changes.
func (b *Batch) touch(unit *Unit) {
	if !b.touched[unit] {
		b.touched[unit] = true
		b.Changes.Units = append(b.Changes.Units, unit)
	}
}

// lift takes a unit with no owner out of its lane and its count.
func (b *Batch) lift(unit *Unit) {
	*unit.count(&b.change(unit.Lane).Stock[unit.Item])--
	at := shelf{unit.Item, unit.Lane}
	if free := b.shelves[at]; len(free) > 0 && free[0] == unit {
		b.shelves[at] = free[1:]
	} else {
		b.shelves[at] = slices.DeleteFunc(free, func(other *Unit) bool { return other == unit })
	}
	unit.SortKey, b.NotifyPeers = 0, b.NotifyPeers || b.Stock(unit.Item).Available == 0
	b.touch(unit)
}

// place puts a unit into a lane and its count, as free or else retired.
func (b *Batch) place(unit *Unit, lane int, free bool) {
	stock := b.refill(lane, unit.Item)
	unit.Lane, unit.Owner = lane, ""
	if free {
		unit.SortKey = b.nextTurn(unit, stock)
		at := shelf{unit.Item, lane}
		n, _ := slices.BinarySearchFunc(b.shelves[at], unit, byTurn)
		b.shelves[at] = slices.Insert(b.shelves[at], n, unit)
	}
	*unit.count(stock)++
	b.touch(unit)
}

// nextTurn gives a unit its place among a lane's free ones. For a random pick
// that is an exponential wait after the last turn served. Such a wait has no
// memory, so a returned unit is exactly as likely to be next as any other.
func (b *Batch) nextTurn(unit *Unit, stock *Stock) int64 {
	if b.Sale.Items[unit.Item].Pick == PickRandom {
		return stock.MinSortKey + 1 + int64(b.Rand.ExpFloat64()*(1<<32))
	}
	stock.MinSortKey = min(stock.MinSortKey, unit.Position)
	return unit.Position
}

// give makes an order the owner of the named unit, or else of the next ones: its
// home lane's, and then those of the fullest lane. The caller has checked the stock.
func (b *Batch) give(order *Order, item int, named *Unit) {
	labels := make([]string, order.Quantity)
	for i := range labels {
		unit := named
		if unit == nil {
			from := b.lane(order.Lane)
			if from.Stock[item].Available == 0 {
				from = b.lane(slices.MaxFunc(b.Lanes, func(x, y Lane) int { return cmp.Compare(x.Stock[item].Available, y.Stock[item].Available) }).Number)
			}
			free := b.shelves[shelf{item, from.Number}]
			if len(free) == 0 {
				b.Damaged = true
				return
			}
			unit = free[0]
			from.Stock[item].MinSortKey = unit.SortKey
		}
		b.lift(unit)
		unit.Lane, unit.Owner, labels[i] = order.Lane, order.ID, unit.Label
	}
	order.Units = JoinCells(labels)
}

// takeBack returns the units of an order that has ended to its home lane.
func (b *Batch) takeBack(order *Order, item int, spent bool) {
	for _, label := range order.Units.List() {
		unit := b.units[UnitKey{item, label}]
		if unit == nil || unit.Owner != order.ID {
			b.Damaged = true
			return
		}
		unit.Spent = spent
		b.place(unit, order.Lane, !order.Retired)
	}
	order.Units = ""
}

// The rules below need a batch with every lane locked.

// unowned returns a unit that has no owner.
func (b *Batch) unowned(item int, label string) (*Unit, error) {
	unit := b.units[UnitKey{item, label}]
	switch {
	case unit == nil:
		return nil, errNoUnit
	case unit.Owner != "":
		return nil, Refuse(CodeConflict, "unit.owned", Text("order", unit.Owner))
	}
	return unit, nil
}

// Retire withholds a free unit, or puts a retired one back.
func (b *Batch) Retire(itemID, label string, retired bool) (Unit, error) {
	item := b.Sale.ItemIndex(itemID)
	if item < 0 {
		return Unit{}, ErrNoItem
	}
	unit, err := b.unowned(item, label)
	switch {
	case err != nil:
		return Unit{}, err
	case unit.Spent && !retired:
		return Unit{}, Refuse(CodeConflict, "unit.codeShown")
	case retired != (unit.SortKey == 0):
		b.lift(unit)
		b.place(unit, unit.Lane, !retired)
	}
	return *unit, nil
}

// Swap is the exchange of one of an order's units.
type Swap struct {
	// From may be empty if the order has one unit.
	From, To string
	Restock  bool
}

// Swap gives an order a free or withheld unit for one of its own.
func (b *Batch) Swap(order *Order, s Swap) error {
	item, labels := b.Sale.ItemIndex(order.Item), order.Units.List()
	if s.From == "" && len(labels) == 1 {
		s.From = labels[0]
	}
	at := slices.Index(labels, s.From)
	switch {
	case b.Sale.Items[item].Kind != KindNumbered:
		return Refuse(CodeConflict, "unit.cannotSwap")
	case !order.Status.Live():
		return Refuse(CodeConflict, "order.noUnits", Text("status", order.Status))
	case s.From == "":
		return RefuseField("from", "field.whichUnit")
	case (at < 0 || s.From == s.To) && slices.Contains(labels, s.To):
		return nil // a repeat
	case at < 0:
		return Refuse(CodeConflict, "order.lacksUnit")
	}
	to, err := b.unowned(item, s.To)
	if err != nil {
		return err
	}
	b.update(order, func() {
		b.lift(to)
		to.Lane, to.Owner, labels[at] = order.Lane, order.ID, to.Label
		b.takeBack(&Order{ID: order.ID, Lane: order.Lane, Units: Cells(s.From), Retired: !s.Restock}, item, false)
		order.Units = JoinCells(labels)
	})
	return nil
}
