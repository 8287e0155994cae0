package engine

import (
	"context"
	"sync"

	"github.com/oklog/ulid/v2"

	"dibs/internal/sale"
)

// lookups does for reading orders what group commit does for writing them: the
// ids that are asked for during one query share the next.
type lookups struct {
	mu      sync.Mutex
	queue   []*lookup
	working bool
}

type lookup struct {
	ids  []string
	done chan struct{}

	// These are set when done closes.
	orders map[string]sale.Order
	err    error
}

// Order reads an order.
func (e *Engine) Order(ctx context.Context, id string) (sale.Order, error) {
	if _, err := ulid.ParseStrict(id); err != nil {
		return sale.Order{}, sale.ErrNoOrder
	}
	if e.health.unreachable.Load() {
		return sale.Order{}, sale.ErrUnavailable
	}
	if !e.reserve() {
		return sale.Order{}, sale.ErrBusy
	}
	l := e.joinLookup(id)
	select {
	case <-l.done:
	case <-ctx.Done():
		return sale.Order{}, ctx.Err()
	}
	order, found := l.orders[id]
	if l.err == nil && !found {
		return order, sale.ErrNoOrder
	}
	return order, l.err
}

func (e *Engine) joinLookup(id string) *lookup {
	ls := &e.lookups
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if n := len(ls.queue); n == 0 || len(ls.queue[n-1].ids) == maxBatch {
		ls.queue = append(ls.queue, &lookup{done: make(chan struct{})})
	}
	l := ls.queue[len(ls.queue)-1]
	l.ids = append(l.ids, id)
	if !ls.working {
		ls.working = true
		go e.lookUp()
	}
	return l
}

func (e *Engine) lookUp() {
	for l := e.lookups.take(); l != nil; l = e.lookups.take() {
		if e.health.unreachable.Load() {
			l.err = sale.ErrUnavailable
		} else {
			ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
			l.orders, l.err = e.ledger.OrdersByID(ctx, l.ids)
			cancel()
		}
		e.load.Add(-int64(len(l.ids)))
		close(l.done)
	}
}

func (ls *lookups) take() *lookup {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if len(ls.queue) == 0 {
		ls.queue, ls.working = nil, false
		return nil
	}
	l := ls.queue[0]
	ls.queue = ls.queue[1:]
	return l
}
