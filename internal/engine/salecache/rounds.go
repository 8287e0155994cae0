package salecache

import (
	"context"
	"sync"
	"time"

	"dibs/internal/engine/readiness"
	"dibs/internal/sale"
)

// maxRoundSales bounds the sales that requests may ask one round for.
const maxRoundSales = 2000

// LongestWait bounds a request's wait for the round before its own and then for its own,
// so that two reads that hang do not keep a buyer waiting twice as long as one.
const LongestWait = readiness.ReadTimeout + time.Second

// round is one read of the ledger, shared by everybody who asked before it began.
type round struct {
	// askedAt is when the first request came.
	askedAt time.Time
	ids     map[string]bool
	// asks counts the requests for them.
	asks int
	// readCatalog says that somebody asked for a sale that the catalog lacks.
	readCatalog bool
	// evict says to drop the idle entries afterwards.
	evict bool
	done  chan struct{}

	// The fields below are set when done closes.
	results map[string]result
	// unfinished lists the sales that need another round.
	unfinished []string
	err        error
}

// Found is a sale's entry, and the sale exactly as one read saw it. It is zero if there is no such sale.
type Found struct {
	Entry *Entry
	State sale.State
}

// result is what a round made of one sale.
type result struct {
	Found
	// err is a failure to read this sale alone.
	err error
	// postponed says that its turn did not come in this round.
	postponed bool
}

// timeout is how long the round may read if it begins now.
func (r *round) timeout(now time.Time) time.Duration {
	return min(readiness.ReadTimeout, LongestWait-now.Sub(r.askedAt))
}

func (r *round) wait(ctx context.Context) error {
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// nextRound collects requests for the round that has not begun.
type nextRound struct {
	// wanted gets a value when the first request arrives.
	wanted chan struct{}
	// crowded has one while crowdedRound requests wait.
	crowded chan struct{}

	mu    sync.Mutex
	round *round
}

// change applies a request to the round, which it makes if this is the first.
func (n *nextRound) change(request func(*round)) *round {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.round == nil {
		n.round = &round{askedAt: time.Now(), ids: map[string]bool{}, done: make(chan struct{})}
		n.wanted <- struct{}{}
	}
	request(n.round)
	return n.round
}

func (n *nextRound) askFor(ids ...string) *round {
	return n.change(func(r *round) {
		r.add(ids)
		r.asks++
		if r.asks == crowdedRound {
			n.crowded <- struct{}{}
		}
	})
}

func (n *nextRound) askForAndEvict(ids ...string) *round {
	return n.change(func(r *round) {
		r.add(ids)
		r.evict = true
	})
}

func (n *nextRound) askForCatalog() *round {
	return n.change(func(r *round) { r.readCatalog = true })
}

func (r *round) add(ids []string) {
	for _, id := range ids {
		r.ids[id] = true
	}
}

func (n *nextRound) hasRoomFor(id string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.round == nil || len(n.round.ids) < maxRoundSales || n.round.ids[id]
}

// begin closes the round to further requests.
func (n *nextRound) begin() *round {
	n.mu.Lock()
	defer n.mu.Unlock()
	r := n.round
	n.round = nil
	select {
	case <-n.crowded:
	default:
	}
	return r
}
