package sale

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Batch is what one transaction has locked and loaded. Its methods are the rules
// that change a sale. One that returns an error has changed nothing, so many
// requests can share a batch.
type Batch struct {
	// State has the locked lanes, as they stand after the changes so far.
	State
	Now time.Time
	// Rand picks units and makes codes, so nobody may be able to predict it.
	Rand    *rand.Rand
	Changes Changes
	// NeedsAllLanes says that a rule lacked stock that other lanes may have. The batch's
	// verdicts are then void, and must be reached again with every lane locked.
	NeedsAllLanes bool
	// NotifyPeers says that other nodes should hear of this at once: a lane ran out, or has stock again, or the sale was edited.
	NotifyPeers bool
	// Damaged says that the units do not match the counts. The batch must not be stored.
	Damaged bool

	orders   map[string][]*Order // by buyer, oldest first
	restocks []Restock
	members  map[string]Member
	units    map[UnitKey]*Unit
	shelves  map[shelf][]*Unit   // by turn
	entries  map[string][]*Entry // by buyer, oldest first
	heads    map[Head][]*Entry   // by item and quantity, first first
	lots     []DrawEntry
	seed     Seed
	// written, touched and noted have what Changes lists already.
	written map[*Order]bool
	touched map[*Unit]bool
	noted   map[*Entry]bool
}

// Changes is what the ledger must write for a batch.
type Changes struct {
	NewOrders                  []*Order
	UpdatedOrders              []*Order
	Events                     []Event
	Restocks                   []Restock
	Units                      []*Unit
	Members                    []Member
	NewEntries, UpdatedEntries []*Entry
	// DrawEntries are all entries, after a draw.
	DrawEntries []DrawEntry
	// RemovedMember is a buyer who leaves the roster.
	RemovedMember string
	// Lanes has a bit set for the number of each lane that changed.
	Lanes uint64
	// Edited says that the sale or its items changed.
	Edited  bool
	Deleted bool
}

// Has reports whether the lane with this number changed.
func (c *Changes) Has(lane int) bool { return c.Lanes&(1<<lane) != 0 }

// Loaded is what a batch needs besides its lanes.
type Loaded struct {
	// Buyers is about how many will be served, so that the batch need not grow.
	Buyers int
	// Orders are all those of the buyers who will be served, each buyer's oldest first.
	Orders []Order
	// Restocks are the earlier ones whose keys will be used.
	Restocks []Restock
	// Members are those of the buyers who are on the roster.
	Members map[string]Member
	// Units are those of the orders, those that will be named, and as many of each lane's next as may be given.
	Units map[UnitKey]*Unit
	// Entries are all those of the buyers, by number. Heads are those that State.Heads asks for.
	Entries, Heads []Entry
	// DrawEntries and Seed are for a draw.
	DrawEntries []DrawEntry
	Seed        Seed
}

// NewBatch opens a batch on locked lanes and on what was loaded, which it takes over.
func NewBatch(state State, now time.Time, random *rand.Rand, loaded Loaded) *Batch {
	b := &Batch{
		State: state, Now: now, Rand: random, restocks: loaded.Restocks, members: loaded.Members, units: loaded.Units,
		orders: make(map[string][]*Order, loaded.Buyers), written: make(map[*Order]bool, loaded.Buyers), shelves: map[shelf][]*Unit{}, touched: map[*Unit]bool{},
		Changes: Changes{Events: make([]Event, 0, loaded.Buyers)},
	}
	for i := range loaded.Orders {
		order := &loaded.Orders[i]
		b.Sale.Show(order, b.units)
		b.orders[order.Buyer] = append(b.orders[order.Buyer], order)
	}
	for _, unit := range b.units {
		if at := (shelf{unit.Item, unit.Lane}); unit.SortKey != 0 {
			b.shelves[at] = append(b.shelves[at], unit)
		}
	}
	for _, free := range b.shelves {
		slices.SortFunc(free, byTurn)
	}
	b.openLine(loaded)
	return b
}

// Finish ends a batch, before it is stored.
func (b *Batch) Finish() {
	b.evenOut()
	b.cut()
}

// Order returns one of the orders that the batch has loaded, or nil.
func (b *Batch) Order(buyer, id string) *Order {
	for _, order := range b.orders[buyer] {
		if order.ID == id {
			return order
		}
	}
	return nil
}

// CheckToken refuses a roster's token that does not open this sale.
func (b *Batch) CheckToken(who Identity) error {
	return b.Sale.checkToken(who.Scope, b.members[who.Buyer])
}

// factsOf returns what the batch has loaded of a buyer.
func (b *Batch) factsOf(buyer string) BuyerFacts {
	return BuyerFacts{Member: b.members[buyer], Orders: b.orders[buyer]}
}

// lane returns a locked lane.
func (b *Batch) lane(number int) *Lane {
	return &b.Lanes[slices.IndexFunc(b.Lanes, func(l Lane) bool { return l.Number == number })]
}

// change returns a locked lane that is about to change.
func (b *Batch) change(number int) *Lane {
	lane := b.lane(number)
	if !b.Changes.Has(number) {
		b.Changes.Lanes |= 1 << number
		lane.Version++
	}
	return lane
}

// refill returns a lane's count of an item, which is about to rise.
func (b *Batch) refill(number, item int) *Stock {
	lane := b.change(number)
	if lane.Stock[item].Available < b.Sale.Limit {
		lane.ResumedAt, b.NotifyPeers = b.Now, b.NotifyPeers || lane.Stock[item].Available <= 0
	}
	return &lane.Stock[item]
}

// add enters a new order in its buyer's home lane, and gives it the named unit or else any.
func (b *Batch) add(order *Order, item int, named *Unit) {
	lane := b.change(b.Sale.HomeLane(order.Buyer))
	lane.Serial++
	order.Lane, order.Serial = lane.Number, lane.Serial
	b.supply(order, item, named)
	*order.count(&lane.Stock[item]) += order.Quantity
	b.orders[order.Buyer] = append(b.orders[order.Buyer], order)
	b.Changes.NewOrders = append(b.Changes.NewOrders, order)
	b.written[order] = true
	b.announce(order, false)
}

// supply takes an order's units off sale. If counted ones come from other lanes, the home lane owes them until evenOut.
func (b *Batch) supply(order *Order, item int, named *Unit) {
	if b.Sale.Items[item].Kind.Listed() {
		b.give(order, item, named)
	} else {
		b.lane(order.Lane).Stock[item].Available -= order.Quantity
	}
	b.NotifyPeers = b.NotifyPeers || b.Stock(item).Available == 0
}

// update edits an order, and moves its units to where they then belong.
func (b *Batch) update(order *Order, edit func()) {
	item := b.Sale.ItemIndex(order.Item)
	kind, stock, was := b.Sale.Items[item].Kind, &b.change(order.Lane).Stock[item], *order
	edit()
	switch {
	case was.Status.Live() && order.Status.Live():
		*was.count(stock) -= order.Quantity
		*order.count(stock) += order.Quantity
	case order.Status.Live():
		b.supply(order, item, nil)
		*order.count(stock) += order.Quantity
	case was.Status.Live() && kind.Listed():
		*was.count(stock) -= order.Quantity
		spent := kind == KindCodes && was.Status == StatusConfirmed
		order.Retired = order.Retired || spent
		b.takeBack(order, item, spent)
	case was.Status.Live():
		*was.count(stock) -= order.Quantity
		*order.count(b.refill(order.Lane, item)) += order.Quantity
	}
	b.announce(order, order.Status == was.Status)
	if !b.written[order] {
		b.Changes.UpdatedOrders = append(b.Changes.UpdatedOrders, order)
		b.written[order] = true
	}
}

func (b *Batch) announce(order *Order, updated bool) {
	b.Sale.Show(order, b.units)
	if !b.Sale.Rehearsal {
		b.Changes.Events = append(b.Changes.Events, Event{At: b.Now, Updated: updated, Order: *order})
	}
}
