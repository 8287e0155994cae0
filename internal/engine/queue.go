package engine

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

const (
	// maxBatch is the number of buyers at which a transaction is full.
	maxBatch = 1024
	// maxLoad bounds the requests that a node holds for all sales, queued or waiting to be.
	maxLoad = 50_000
	// operatorRoom is kept beyond that for what is not a claim.
	operatorRoom = 10_000
)

// job is a change to a sale, with what it needs locked and loaded.
type job struct {
	// buyers are those whose orders decide needs. Unless it is wide, there are some, with one home lane.
	buyers     []string
	restockKey string
	// members are other buyers whom decide looks for on the roster.
	members []string
	// Of item, decide may look at the units with the labels, and take so many free ones.
	item   string
	labels []string
	takes  int64
	// wide says that decide needs every lane, and alone a transaction of its own, which may be long.
	wide, alone bool
	// serve and draw say that decide does that to the line.
	serve, draw bool
	decide      func(*sale.Batch) (sale.Outcome, error)
}

func (j *job) timeout() time.Duration {
	if j.alone {
		return uploadTimeout
	}
	return writeTimeout
}

// ticket is a job in a lane's queue.
type ticket struct {
	job

	// claim says that the ticket counts in desk.claims, and contends in desk.contenders.
	claim, contends bool
	// async says that the buyer will be told "queued" at once.
	async bool
	// detached says that the buyer was told "queued", and settled that the
	// verdict is in. Both need desk.mu.
	detached, settled bool
	// relayed is set for a claim that goes through the relay, with the units that it may use.
	relayed  *sale.Claim
	uses     int64
	queuedAt time.Time
	// abandoned says that nobody will hear the answer, so the work is best not begun.
	abandoned atomic.Bool

	// The fields below are set when done closes.
	done    chan struct{}
	outcome sale.Outcome
	state   sale.State
	err     error
}

type queue struct {
	tickets []*ticket
	working bool
}

// delay is how long the first in the queue has waited.
func (q *queue) delay() time.Duration {
	if len(q.tickets) == 0 {
		return 0
	}
	return time.Since(q.tickets[0].queuedAt)
}

// queueOf returns a ticket's place in queues. It needs d.mu.
func (d *desk) queueOf(t *ticket) int {
	lanes := len(d.lanes)
	switch {
	case t.wide && lanes > 1:
		return 2 * lanes
	case t.wide:
		return 0
	case t.relayed != nil:
		return lanes + d.state.Sale.HomeLane(t.buyers[0])
	default:
		return d.state.Sale.HomeLane(t.buyers[0])
	}
}

// enqueue adds a ticket to its queue, and starts that queue's worker if it rests. It needs d.mu.
func (e *Engine) enqueue(d *desk, t *ticket) error {
	if e.closing.Load() || e.health.unreachable.Load() {
		return sale.ErrUnavailable
	}
	room := int64(maxLoad + operatorRoom)
	if t.claim {
		room = maxLoad
	}
	if !e.reserve(room) {
		return sale.ErrBusy
	}
	t.done, t.queuedAt = make(chan struct{}), time.Now()
	index := d.queueOf(t)
	l := &d.queues[index]
	l.tickets = append(l.tickets, t)
	if !l.working {
		l.working = true
		e.workers.Go(func() { e.work(d, index) })
	}
	return nil
}

// reserve counts a request in the node's load, if there is room.
func (e *Engine) reserve(room int64) bool {
	if e.load.Add(1) > room {
		e.load.Add(-1)
		return false
	}
	return true
}

// work is group commit: it takes what queued while the last commit ran, and never waits for more.
func (e *Engine) work(d *desk, index int) {
	for {
		runtime.Gosched() // requests that are ready to run join this batch
		d.mu.Lock()
		l := &d.queues[index]
		n := 0
		for size := 0; n < len(l.tickets) && size < maxBatch && (n == 0 || !l.tickets[n].alone); n++ {
			if size += max(1, len(l.tickets[n].buyers)); l.tickets[n].alone {
				size = maxBatch
			}
		}
		if n == 0 {
			l.tickets, l.working = nil, false
			d.mu.Unlock()
			return
		}
		batch := l.tickets[:n:n]
		l.tickets = l.tickets[n:]
		d.mu.Unlock()
		if lane := index % len(d.lanes); batch[0].relayed != nil {
			e.forward(d, lane, batch)
		} else {
			e.commit(d, lane, batch)
		}
	}
}

// commit decides a batch in one transaction, and answers everybody in it.
func (e *Engine) commit(d *desk, lane int, batch []*ticket) {
	book, err := e.transact(d, lane, batch)
	rejected := errors.Is(err, commit.ErrRejected)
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
		e.Totals.Commits.Add(1)
		e.Totals.Orders.Add(int64(len(book.Changes.NewOrders)))
		if d.learn(book); book.NotifyPeers {
			e.noteNews(book.Sale)
		}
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
	}
	e.answer(d, batch)
}

// answer ends the wait of tickets that have their results. It needs d.mu, and unlocks it.
func (e *Engine) answer(d *desk, batch []*ticket) {
	for _, t := range batch {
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

func (e *Engine) transact(d *desk, lane int, batch []*ticket) (*sale.Batch, error) {
	if e.health.unreachable.Load() {
		return nil, sale.ErrUnavailable
	}
	scope := commit.Scope{Sale: d.snapshot().Sale, Lane: lane, Buyers: make([]string, 0, len(batch)), Units: map[string]commit.UnitNeed{}}
	for _, t := range batch {
		scope.Buyers = append(scope.Buyers, t.buyers...)
		if t.restockKey != "" {
			scope.RestockKeys = append(scope.RestockKeys, t.restockKey)
		}
		if need := scope.Units[t.item]; t.takes > 0 || len(t.labels) > 0 {
			scope.Units[t.item] = commit.UnitNeed{Labels: append(need.Labels, t.labels...), Next: need.Next + min(t.takes, sale.MaxUnitsPerOrder)}
		}
		scope.Members = append(scope.Members, t.members...)
		scope.Serve, scope.Draw = scope.Serve || t.serve, scope.Draw || t.draw
		if t.wide {
			scope.Lane = commit.AllLanes
		}
	}
	ctx, cancel := context.WithTimeout(*e.health.reachable.Load(), batch[0].timeout())
	defer cancel()
	return e.ledger.Transact(ctx, scope, func(book *sale.Batch) {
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

// submit queues a job that needs no admission, and waits for its commit.
func (e *Engine) submit(ctx context.Context, saleID string, j job) (*ticket, error) {
	timeout := time.NewTimer(j.timeout())
	defer timeout.Stop()
	return atDesk(ctx, e, saleID, func(d *desk) (*ticket, error) {
		if err := d.enter(); err != nil {
			return nil, err
		}
		t := &ticket{job: j}
		err := e.enqueue(d, t)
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
