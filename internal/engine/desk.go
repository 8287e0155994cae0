package engine

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/sale"
)

// desk is everything that a node keeps in memory about one sale. It can only
// turn buyers away, and can be rebuilt from the ledger.
type desk struct {
	mu sync.Mutex
	// state is replaced, never changed, so it may be used after unlocking.
	state sale.State
	lanes []deskLane
	// queues has one for each lane, then one for each lane's way to the relay, and one for the jobs that need all lanes.
	queues []queue
	// buyers has everybody with an order, up to each lane's seen, or with an entry, up to the number in entries.
	buyers  filter
	entries int64
	// tending says that this node is working on the line.
	tending atomic.Bool
	// doubts counts the times that a commit may have been missed, and resolved
	// those that a later read has made up for.
	doubts, resolved int

	// pending counts each buyer's undecided claims.
	pending map[string]int
	// claims counts undecided claims, and contenders those that may use stock.
	claims, contenders int
	// room is closed when a batch has been decided; nil while nobody waits.
	room chan struct{}

	// standings reads the records of buyers who ask how they fare.
	standings lookups[sale.Record]
	members   lookups[sale.Member]

	meter Meter
	// hint is the latest signal, or else the counts of a state.
	hint sale.Counts
	// stocked belongs to stockGate.
	stocked stocking

	// used is set by requests, and cleared by the search for idle desks.
	used   bool
	usedAt time.Time
	// retired says that the sale must be looked up again.
	retired bool
}

type deskLane struct {
	// seen is the serial up to which the lane's orders are in the filter.
	seen int64
	// lockedAt is when this node last held the lane's lock.
	lockedAt time.Time
}

func newDesk(state sale.State) *desk {
	lanes := len(state.Lanes)
	return &desk{state: state, lanes: make([]deskLane, lanes), queues: make([]queue, 2*lanes+1), pending: map[string]int{}, used: true}
}

func (d *desk) snapshot() sale.State {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.state
}

// The methods below need d.mu.

// mayKnow is false only for a buyer with no order and no claim that this desk has heard of.
func (d *desk) mayKnow(buyer string) bool {
	return d.pending[buyer] > 0 || d.buyers.mayHave(buyer)
}

// knowsAll reports whether the filter has everybody who had an order in a lane, or an entry, as of a state.
func (d *desk) knowsAll(state sale.State, lane int) bool {
	return d.lanes[lane].seen >= state.Lanes[lane].Serial && d.entries >= state.Line().Entries
}

// sawClosing reports whether the filter has a closed sale's last winners. No read can
// show that: another node may still be committing what it granted just before the end.
func (d *desk) sawClosing(s *sale.Sale, lane int) bool {
	return !d.lanes[lane].lockedAt.Before(s.ClosesAt) && d.knowsAll(d.state, lane)
}

// merge takes what is newer from a state, since commits and reads finish in any order.
func (d *desk) merge(state sale.State) {
	merged := sale.State{Sale: d.state.Sale, Lanes: slices.Clone(d.state.Lanes)}
	if state.Sale.Revision > merged.Sale.Revision {
		merged.Sale = state.Sale
	}
	for _, lane := range state.Lanes {
		if lane.Version > merged.Lanes[lane.Number].Version {
			merged.Lanes[lane.Number] = lane
		}
	}
	d.state = merged
}

// learn takes in a transaction that this node committed.
func (d *desk) learn(book *sale.Batch) {
	for _, lane := range book.Lanes {
		found := lane.Version
		if book.Changes.Has(lane.Number) {
			found--
		}
		if found > d.state.Lanes[lane.Number].Version {
			d.doubts++
		}
		if l := &d.lanes[lane.Number]; book.Now.After(l.lockedAt) {
			l.lockedAt = book.Now
		}
	}
	for _, order := range book.Changes.NewOrders {
		d.buyers.add(order.Buyer)
		if lane := &d.lanes[order.Lane]; lane.seen == order.Serial-1 {
			lane.seen = order.Serial
		}
	}
	for _, entry := range book.Changes.NewEntries {
		if d.buyers.add(entry.Buyer); d.entries == entry.Number-1 {
			d.entries = entry.Number
		}
	}
	d.merge(book.State)
	if book.Changes.Deleted {
		d.retire()
	}
}

func (d *desk) retire() {
	d.retired = true
	d.wake()
}

// wake lets the claims that wait for admission try again.
func (d *desk) wake() {
	if d.room != nil {
		close(d.room)
		d.room = nil
	}
}

func (d *desk) working() bool {
	return slices.ContainsFunc(d.queues, func(q queue) bool { return q.working })
}
