package sale

import "fmt"

// maxProblems keeps the report on a badly damaged ledger readable.
const maxProblems = 100

// Audit recounts a sale from its orders and then its units.
type Audit struct {
	state   State
	counted [][]Stock // by lane and item
	orders  []int64   // by lane
	// owners has the order of each unit that one lists, until the unit is counted.
	owners   map[UnitKey]string
	line     lineAudit
	problems []string
	unlisted int

	buyer        string
	owned, limit int64
}

// NewAudit begins an audit of a state that has all its lanes.
func NewAudit(state State) *Audit {
	a := &Audit{state: state, owners: map[UnitKey]string{}, orders: make([]int64, len(state.Lanes))}
	a.line.granted = map[string]grant{}
	for range state.Lanes {
		a.counted = append(a.counted, make([]Stock, len(state.Sale.Items)))
	}
	if len(state.Lanes) != state.Sale.Lanes {
		a.report("the sale should have %d lanes, but has %d", state.Sale.Lanes, len(state.Lanes))
	}
	return a
}

// Count takes in one order. The orders of one buyer must come together.
func (a *Audit) Count(order Order) {
	if order.Buyer != a.buyer {
		a.finishBuyer()
		a.buyer = order.Buyer
	}
	if order.Status.Live() {
		a.owned += order.Quantity
		a.limit = max(a.limit, order.Limit)
	}
	item := a.state.Sale.ItemIndex(order.Item)
	switch {
	case item < 0:
		a.report("order %s is for %q, which is no item of the sale", order.ID, order.Item)
	case (order.Lane != a.state.Sale.HomeLane(order.Buyer) && !a.state.Sale.Erased) || order.Lane >= len(a.counted):
		a.report("order %s is in lane %d, which is not its buyer's", order.ID, order.Lane)
	default:
		a.orders[order.Lane]++
		if !order.Assigned && a.state.Line().Entries > 0 {
			a.line.granted[order.ID] = grant{item, order.Quantity, order.Serial}
		}
		listed := a.state.Sale.Items[item].Kind.Listed()
		if order.Status.Live() || !listed {
			*order.count(&a.counted[order.Lane][item]) += order.Quantity
		}
		labels := order.Units.List()
		if owns := listed && order.Status.Live(); (owns && int64(len(labels)) != order.Quantity) || (!owns && len(labels) > 0) {
			a.report("order %s is %s and for %d, but lists %d units", order.ID, order.Status, order.Quantity, len(labels))
		}
		for _, label := range labels {
			if other := a.owners[UnitKey{item, label}]; other != "" {
				a.report("orders %s and %s have the same unit", other, order.ID)
			}
			a.owners[UnitKey{item, label}] = order.ID
		}
	}
}

// CountUnit takes in one unit, after all orders. It goes by position, because a label may be a secret.
func (a *Audit) CountUnit(unit *Unit) {
	if unit.Item >= len(a.state.Sale.Items) || unit.Lane >= len(a.counted) {
		a.report("a unit is in an item or lane that the sale lacks")
		return
	}
	key, item := UnitKey{unit.Item, unit.Label}, a.state.Sale.Items[unit.Item].ID
	switch {
	case unit.Owner != a.owners[key]:
		a.report("unit %d of item %s names the owner %q, but the orders name %q", unit.Position, item, unit.Owner, a.owners[key])
	case unit.SortKey != 0 && (unit.Owner != "" || unit.Spent):
		a.report("unit %d of item %s is on sale, though somebody has it", unit.Position, item)
	case unit.SortKey != 0 && unit.SortKey < a.state.Lanes[unit.Lane].Stock[unit.Item].MinSortKey:
		a.report("unit %d of item %s is free, but its turn has passed", unit.Position, item)
	}
	delete(a.owners, key)
	if unit.Owner == "" {
		*unit.count(&a.counted[unit.Lane][unit.Item])++
	}
}

// Problems ends the audit, and returns a sentence for each thing that is wrong.
func (a *Audit) Problems() []string {
	a.finishBuyer()
	for _, order := range a.owners {
		a.report("order %s has a unit that does not exist", order)
	}
	for l, lane := range a.state.Lanes {
		if a.orders[l] != lane.Serial {
			a.report("lane %d granted %d orders, but %d are stored", lane.Number, lane.Serial, a.orders[l])
		}
		for i, item := range a.state.Sale.Items {
			stored, counted := lane.Stock[i], a.counted[l][i]
			if counted.MinSortKey = stored.MinSortKey; !item.Kind.Listed() {
				counted.Available = max(stored.Available, 0)
			}
			if stored != counted {
				a.report("item %s, lane %d: the counts are %s, but the orders make them %s", item.ID, lane.Number, stored, counted)
			}
		}
	}
	for i, item := range a.state.Sale.Items {
		if stock := a.state.Stock(i); stock.Total() != item.Total {
			a.report("item %s has %d units, but its counts add up to %d", item.ID, item.Total, stock.Total())
		}
	}
	if a.unlisted > 0 {
		return append(a.problems, fmt.Sprintf("and %d more", a.unlisted))
	}
	return a.problems
}

func (s Stock) String() string {
	return fmt.Sprintf("%d available, %d held, %d confirmed, %d retired", s.Available, s.Held, s.Confirmed, s.Retired)
}

func (a *Audit) finishBuyer() {
	if a.owned > a.limit {
		a.report("buyer %q has %d units, above the limit of %d", a.buyer, a.owned, a.limit)
	}
	a.owned, a.limit = 0, 0
}

func (a *Audit) report(format string, args ...any) {
	if len(a.problems) == maxProblems {
		a.unlisted++
		return
	}
	a.problems = append(a.problems, fmt.Sprintf(format, args...))
}
