package sale

import (
	"slices"
	"time"
)

// Book is what one transaction has locked and loaded. Its methods are the rules
// that change a sale. One that returns an error has changed nothing, so many
// requests can share a book.
type Book struct {
	// State has the locked lanes, as they stand after the changes so far.
	State
	Now     time.Time
	Changes Changes
	// Short says that a rule lacked stock that other lanes may have. The book's
	// verdicts are then void, and must be reached again with every lane locked.
	Short bool

	orders   map[string][]*Order // by buyer, oldest first
	restocks []Restock
	written  map[*Order]bool // orders that Changes lists already
}

// Changes is what the ledger must write for a book.
type Changes struct {
	NewOrders     []*Order
	UpdatedOrders []*Order
	Events        []Event
	Restocks      []Restock
	// Lanes has a bit set for the number of each lane that changed.
	Lanes uint64
	// Edited says that the sale or its items changed.
	Edited  bool
	Deleted bool
}

// Has reports whether the lane with this number changed.
func (c *Changes) Has(lane int) bool { return c.Lanes&(1<<lane) != 0 }

// NewBook opens a book on locked lanes, which it takes over. It needs every
// order of the buyers who will be served, each buyer's oldest first, and the
// earlier restocks whose keys will be used.
func NewBook(state State, now time.Time, orders []Order, restocks []Restock) *Book {
	b := &Book{State: state, Now: now, orders: map[string][]*Order{}, restocks: restocks, written: map[*Order]bool{}}
	for i := range orders {
		order := &orders[i]
		b.orders[order.Buyer] = append(b.orders[order.Buyer], order)
	}
	return b
}

// Order returns one of the orders that the book has loaded, or nil.
func (b *Book) Order(buyer, id string) *Order {
	for _, order := range b.orders[buyer] {
		if order.ID == id {
			return order
		}
	}
	return nil
}

// change returns a locked lane that is about to change.
func (b *Book) change(number int) *Lane {
	lane := &b.Lanes[slices.IndexFunc(b.Lanes, func(l Lane) bool { return l.Number == number })]
	if !b.Changes.Has(number) {
		b.Changes.Lanes |= 1 << number
		lane.Version++
	}
	return lane
}

// add enters a new order in its buyer's home lane, and gives it its units. If
// they came from other lanes, the home lane owes them until EvenOut.
func (b *Book) add(order *Order, item int) {
	lane := b.change(b.Sale.HomeLane(order.Buyer))
	lane.Serial++
	order.Lane, order.Serial = lane.Number, lane.Serial
	stock := &lane.Stock[item]
	stock.Available -= order.Quantity
	*order.count(stock) += order.Quantity
	b.orders[order.Buyer] = append(b.orders[order.Buyer], order)
	b.Changes.NewOrders = append(b.Changes.NewOrders, order)
	b.written[order] = true
	b.announce(order, false)
}

// update edits an order, and moves its units to the count that it then belongs to.
func (b *Book) update(order *Order, edit func()) {
	stock := &b.change(order.Lane).Stock[b.Sale.ItemIndex(order.Item)]
	*order.count(stock) -= order.Quantity
	was := order.Status
	edit()
	*order.count(stock) += order.Quantity
	b.announce(order, order.Status == was)
	if !b.written[order] {
		b.Changes.UpdatedOrders = append(b.Changes.UpdatedOrders, order)
		b.written[order] = true
	}
}

func (b *Book) announce(order *Order, updated bool) {
	if !b.Sale.Rehearsal {
		b.Changes.Events = append(b.Changes.Events, Event{At: b.Now, Updated: updated, Order: *order})
	}
}
