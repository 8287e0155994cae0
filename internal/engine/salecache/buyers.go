package salecache

import (
	"context"

	"dibs/internal/sale"
)

// knownBuyers has everybody with an order or an entry in a sale, as far as this node has followed.
type knownBuyers struct {
	filter
	// serials has, for each lane, the serial up to which its orders are in the filter.
	serials []int64
	// entries is the number up to which the line's entries are.
	entries int64
}

// source is a list of buyers in the ledger: the number of a lane for its orders, or theLine.
type source int

const theLine source = -1

// end returns the serial or number of a source's latest buyer.
func (s source) end(state sale.State) int64 {
	if s == theLine {
		return state.Line().Entries
	}
	return state.Lanes[s].Serial
}

func (s source) read(ctx context.Context, ledger buyersLedger, key sale.Key, after, last int64) ([]string, error) {
	if s == theLine {
		return ledger.Entrants(ctx, key, after, last)
	}
	return ledger.Buyers(ctx, key, int(s), after, last)
}

func (k *knownBuyers) mark(from source) *int64 {
	if from == theLine {
		return &k.entries
	}
	return &k.serials[from]
}

// covers reports whether the filter has everybody who had an order in a lane, or an entry, as of a state.
func (k *knownBuyers) covers(state sale.State, lane int) bool {
	return k.serials[lane] >= source(lane).end(state) && k.entries >= theLine.end(state)
}

// addCommitted takes in this node's own commit. A mark moves only if nothing lies in between.
func (k *knownBuyers) addCommitted(changes *sale.Changes) {
	for _, order := range changes.NewOrders {
		k.add(order.Buyer)
		if k.serials[order.Lane] == order.Serial-1 {
			k.serials[order.Lane] = order.Serial
		}
	}
	for _, entry := range changes.NewEntries {
		k.add(entry.Buyer)
		if k.entries == entry.Number-1 {
			k.entries = entry.Number
		}
	}
}

func (k *knownBuyers) addRead(from source, buyers []string, last int64) {
	for _, buyer := range buyers {
		// This node's own are in already.
		if !k.mayHave(buyer) {
			k.add(buyer)
		}
	}
	mark := k.mark(from)
	*mark = max(*mark, last)
}
