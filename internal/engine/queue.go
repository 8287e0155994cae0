package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"dibs/internal/sale"
)

const (
	// maxBatch is the number of buyers at which a transaction is full.
	maxBatch = 1024
	// maxLoad bounds the requests that a node holds for all sales, queued or waiting to be.
	maxLoad = 50_000
)

// job is a change to a sale, with what it needs locked and loaded.
type job struct {
	// buyers are those whose orders decide needs. They share a home lane.
	buyers     []string
	restockKey string
	// wide says that decide needs every lane.
	wide   bool
	decide func(*sale.Book) (sale.Outcome, error)
}

// ticket is a job in a lane's queue.
type ticket struct {
	job

	// claim says that the ticket counts in desk.claims, and contends in desk.contenders.
	claim, contends bool
	// detached says that the buyer was told "queued", and settled that the
	// verdict is in. Both need desk.mu.
	detached, settled bool
	// abandoned says that nobody will hear the answer, so the work is best not begun.
	abandoned atomic.Bool

	// The fields below are set when done closes.
	done    chan struct{}
	outcome sale.Outcome
	state   sale.State
	err     error
}

// enqueue adds a ticket to a lane, and starts the lane's worker if it rests. It needs d.mu.
func (e *Engine) enqueue(d *desk, lane int, t *ticket) error {
	if e.closing.Load() || e.health.unreachable.Load() {
		return sale.ErrUnavailable
	}
	if !e.reserve() {
		return sale.ErrBusy
	}
	t.done = make(chan struct{})
	l := &d.lanes[lane]
	l.queue = append(l.queue, t)
	if !l.working {
		l.working = true
		e.workers.Go(func() { e.work(d, lane) })
	}
	return nil
}

// reserve counts a request in the node's load, if there is room.
func (e *Engine) reserve() bool {
	if e.load.Add(1) > maxLoad {
		e.load.Add(-1)
		return false
	}
	return true
}

// work is group commit: it takes what queued while the last commit ran, and never waits for more.
func (e *Engine) work(d *desk, lane int) {
	for {
		d.mu.Lock()
		l := &d.lanes[lane]
		n := 0
		for size := 0; n < len(l.queue) && size < maxBatch; n++ {
			size += max(1, len(l.queue[n].buyers))
		}
		if n == 0 {
			l.queue, l.working = nil, false
			d.mu.Unlock()
			return
		}
		batch := l.queue[:n:n]
		l.queue = l.queue[n:]
		d.mu.Unlock()
		e.commit(d, lane, batch)
	}
}

// commit decides a batch in one transaction, and answers everybody in it.
func (e *Engine) commit(d *desk, lane int, batch []*ticket) {
	book, err := e.transact(d, lane, batch)
	rejected := errors.Is(err, ErrRejected)
	switch {
	case rejected && len(batch) > 1:
		// Halving finds the request at fault, so that it fails alone.
		e.commit(d, lane, batch[:len(batch)/2])
		e.commit(d, lane, batch[len(batch)/2:])
		return
	case rejected:
		e.log.Error("the ledger rejected a change; run an audit", "sale", d.snapshot().Sale.ID, "error", err)
	case errors.Is(err, sale.ErrNoSale), errors.Is(err, sale.ErrUnavailable):
	case err != nil || book.Changes.Lanes != 0:
		e.health.noteWrite(err)
	}

	d.mu.Lock()
	switch {
	case err == nil:
		d.learn(book)
	case errors.Is(err, sale.ErrNoSale):
		d.retire()
		err = errRetired
	default:
		d.doubts++ // it may have committed all the same
		err = sale.ErrUnavailable
	}
	for _, t := range batch {
		if err != nil {
			t.outcome, t.err = sale.Outcome{}, err
		} else {
			t.state = book.State
		}
		if t.claim {
			e.settle(d, t)
		}
	}
	d.wake()
	d.mu.Unlock()

	e.load.Add(-int64(len(batch)))
	for _, t := range batch {
		close(t.done)
	}
}

func (e *Engine) transact(d *desk, lane int, batch []*ticket) (*sale.Book, error) {
	if e.health.unreachable.Load() {
		return nil, sale.ErrUnavailable
	}
	scope := Scope{Sale: d.snapshot().Sale, Lane: lane, Buyers: make([]string, 0, len(batch))}
	for _, t := range batch {
		scope.Buyers = append(scope.Buyers, t.buyers...)
		if t.restockKey != "" {
			scope.RestockKeys = append(scope.RestockKeys, t.restockKey)
		}
		if t.wide {
			scope.Lane = AllLanes
		}
	}
	slices.Sort(scope.Buyers)
	scope.Buyers = slices.Compact(scope.Buyers)

	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	return e.ledger.Transact(ctx, scope, func(book *sale.Book) {
		for _, t := range batch {
			switch {
			case book.Changes.Deleted:
				t.outcome, t.err = sale.Outcome{}, sale.ErrNoSale
			case t.abandoned.Load():
				t.outcome, t.err = sale.Outcome{}, sale.ErrUnavailable
			default:
				t.outcome, t.err = t.decide(book)
			}
		}
	})
}

// submit queues a job that needs no admission, and waits for its commit. One
// with no buyers goes to the first lane.
func (e *Engine) submit(ctx context.Context, saleID string, j job) (*ticket, error) {
	timeout := time.NewTimer(writeTimeout)
	defer timeout.Stop()
	return atDesk(ctx, e, saleID, func(d *desk) (*ticket, error) {
		if err := d.enter(); err != nil {
			return nil, err
		}
		t, lane := &ticket{job: j}, 0
		if len(t.buyers) > 0 {
			lane = d.state.Sale.HomeLane(t.buyers[0])
		}
		err := e.enqueue(d, lane, t)
		d.mu.Unlock()
		if err != nil {
			return nil, err
		}
		select {
		case <-t.done:
			return t, t.err
		case <-ctx.Done():
		case <-timeout.C:
		}
		t.abandoned.Store(true)
		return nil, sale.ErrUnavailable
	})
}
