package commit

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"dibs/internal/engine/admission"
	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
)

// work takes what queued while the last commit ran. It waits for more only while other nodes have the lock.
func (qs *Queues) work(q *queue) {
	var turns turnTaking
	for {
		runtime.Gosched() // Requests that are ready to run join this batch.
		requests := q.takeBatch()
		switch {
		case len(requests) == 0:
			return
		case q.relayed:
			qs.forward(q.lane, requests)
		default:
			began := time.Now()
			if version, committed := qs.commit(q.lane, requests); committed {
				time.Sleep(turns.pauseAfter(version, time.Since(began)))
			}
		}
	}
}

// maxHalvings finds two requests at fault in the largest batch. If there are many, the ledger is at fault.
const maxHalvings = 20

// commit decides some requests in one transaction, and answers them. It returns the lane's version after that.
func (qs *Queues) commit(lane int, requests []*Request) (version int64, committed bool) {
	batch := qs.commitOrHalve(lane, requests, new(maxHalvings))
	if batch == nil {
		return 0, false
	}
	at := slices.IndexFunc(batch.Lanes, func(l sale.Lane) bool { return l.Number == lane })
	if at < 0 {
		return 0, false
	}
	return batch.Lanes[at].Version, true
}

// commitOrHalve returns the batch, unless that failed or was halved.
func (qs *Queues) commitOrHalve(lane int, requests []*Request, halvingsLeft *int) *sale.Batch {
	batch, err := qs.transact(lane, requests)
	if errors.Is(err, ErrRejected) && len(requests) > 1 && *halvingsLeft > 0 {
		*halvingsLeft--
		// Halving finds the request at fault, so that it fails alone.
		half := len(requests) / 2
		qs.commitOrHalve(lane, requests[:half], halvingsLeft)
		qs.commitOrHalve(lane, requests[half:], halvingsLeft)
		return nil
	}
	if err != nil {
		failure := qs.noteFailure(err)
		for _, r := range requests {
			r.err = failure
		}
	} else {
		qs.noteCommit(batch)
		for _, r := range requests {
			r.state = batch.State
		}
	}
	for _, r := range requests {
		r.admitDoubt()
	}
	qs.answer(requests)
	return batch
}

func (qs *Queues) transact(lane int, requests []*Request) (*sale.Batch, error) {
	if qs.node.Health.Unreachable() {
		return nil, sale.ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(qs.node.Health.WhileReachable(), requests[0].needs.timeout())
	defer cancel()
	scope := scopeOf(qs.entry.State().Sale, lane, requests)
	return qs.node.Ledger.Transact(ctx, scope, func(batch *sale.Batch) {
		for _, r := range requests {
			r.err = r.apply(batch)
		}
	})
}

func (qs *Queues) noteCommit(batch *sale.Batch) {
	if wrote := batch.Changes.Lanes != 0; wrote {
		qs.node.Health.NoteWrite(nil)
	}
	qs.node.commits.Add(1)
	qs.node.orders.Add(int64(len(batch.Changes.NewOrders)))
	qs.entry.Learn(batch)
	if batch.NotifyPeers {
		qs.node.Outbox.Add(batch.Sale)
	}
}

// noteFailure returns what the requests of a failed transaction are told.
func (qs *Queues) noteFailure(err error) error {
	switch {
	case errors.Is(err, sale.ErrNoSale):
		qs.entry.Retire()
		return salecache.ErrRetired
	case errors.Is(err, sale.ErrBusy):
		return sale.ErrBusy // The ledger works, and nothing was committed.
	case errors.Is(err, ErrRejected):
		qs.node.Log.Error("the ledger rejected a change; run an audit", "sale", qs.entry.State().Sale.ID, "error", err)
		qs.node.Health.Suspect()
	case !errors.Is(err, sale.ErrUnavailable):
		qs.node.Health.NoteWrite(err)
		qs.node.Health.Suspect()
	}
	qs.entry.NoteGap() // It may have committed all the same.
	return sale.ErrUnavailable
}

// answer ends the wait of requests that have their results. The sale's entry must have
// heard of those first, so that a buyer is always either undecided or known to it.
func (qs *Queues) answer(requests []*Request) {
	qs.claims.Settle(func(settle func(*admission.Ticket, error) bool) {
		for _, r := range requests {
			if r.ticket != nil && !settle(r.ticket, r.err) {
				return
			}
		}
	})
	qs.node.Load.Release(len(requests))
	for _, r := range requests {
		close(r.done)
	}
}
