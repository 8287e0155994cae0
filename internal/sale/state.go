package sale

import "time"

// Stock counts an item's units by what became of them.
type Stock struct {
	Available, Held, Confirmed, Retired int64
	// MinSortKey is a lower bound on the SortKey of the free units in one lane.
	MinSortKey int64
}

// Total is the sum of the counts.
func (s Stock) Total() int64 { return s.Available + s.Held + s.Confirmed + s.Retired }

// Lane is one share of a sale: a row to lock, and the stock that it guards.
type Lane struct {
	Number int
	// Version rises by one with every commit that changes the lane or the sale.
	Version int64
	// Serial is that of the lane's latest order. Order ids are not in commit order; serials are.
	Serial int64
	// ResumedAt is the last time that a claim which had been refused could have become able to win.
	ResumedAt time.Time
	// Stock is indexed like Sale.Items.
	Stock []Stock
	Line  Line
}

// State is a sale with some or all of its lanes, in ascending order.
type State struct {
	Sale  *Sale
	Lanes []Lane
}

// Stock pools the lanes' counts of the item at an index.
func (s State) Stock(item int) Stock {
	var sum Stock
	for i := range s.Lanes {
		// A lane that was read before the item was added has no count of it.
		if stock := s.Lanes[i].Stock; item < len(stock) {
			sum.add(stock[item])
		}
	}
	return sum
}

// Sum pools the counts of all items.
func (s State) Sum() (sum Stock) {
	for item := range s.Sale.Items {
		sum.add(s.Stock(item))
	}
	return sum
}

func (s *Stock) add(more Stock) {
	s.Available += more.Available
	s.Held += more.Held
	s.Confirmed += more.Confirmed
	s.Retired += more.Retired
}

// Available counts the free units of all items.
func (s State) Available() int64 { return s.Sum().Available }

// Version is the sum of the lanes' versions.
func (s State) Version() int64 {
	var sum int64
	for i := range s.Lanes {
		sum += s.Lanes[i].Version
	}
	return sum
}
