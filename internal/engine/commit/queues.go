package commit

import (
	"maps"

	"dibs/internal/engine/admission"
	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
)

// Queues are those of one sale.
type Queues struct {
	node   *Committer
	entry  *salecache.Entry
	claims *admission.Claims
	// homeLane never changes for a sale.
	homeLane func(buyer string) int

	// local and toRelay have a queue for each lane.
	local, toRelay []*queue
	// allLanes is for the requests that lock the whole sale.
	allLanes *queue
}

// NewQueues makes a sale's queues. Their workers tell entry of each commit, and then claims of each verdict.
func (c *Committer) NewQueues(entry *salecache.Entry, claims *admission.Claims) *Queues {
	s := entry.State().Sale
	qs := &Queues{node: c, entry: entry, claims: claims, homeLane: s.HomeLane, allLanes: &queue{}}
	for lane := range s.Lanes {
		qs.local = append(qs.local, &queue{lane: lane})
		qs.toRelay = append(qs.toRelay, &queue{lane: lane, relayed: true})
	}
	if s.Lanes == 1 {
		qs.allLanes = qs.local[0]
	}
	return qs
}

// Enqueue queues a command that needs no admission.
func (qs *Queues) Enqueue(command Command) (*Request, error) {
	r := newRequest(command)
	if err := qs.reserve(qs.node.Load.ReserveOther); err != nil {
		return nil, err
	}
	if err := qs.push(qs.queueFor(r), r); err != nil {
		return nil, err
	}
	return r, nil
}

// EnqueueTogether queues claims that need no admission, so that no worker takes only
// the first few. A claim that is nil, or that could not be queued, has no request.
func (qs *Queues) EnqueueTogether(claims []*Claim) map[*Claim]*Request {
	requests := make(map[*Claim]*Request, len(claims))
	byQueue := map[*queue][]*Request{}
	for _, claim := range claims {
		if claim != nil && qs.reserve(qs.node.Load.ReserveOther) == nil {
			r := newRequest(claim)
			requests[claim] = r
			q := qs.queueFor(r)
			byQueue[q] = append(byQueue[q], r)
		}
	}
	for q, together := range byQueue {
		if qs.push(q, together...) != nil {
			maps.DeleteFunc(requests, func(_ *Claim, r *Request) bool { return qs.queueFor(r) == q })
		}
	}
	return requests
}

// EnqueueClaim queues a claim that was admitted, unless it is shed. With relayed
// set, the claim goes to another node. Either way its ticket is given back.
func (qs *Queues) EnqueueClaim(claim *Claim, ticket *admission.Ticket, relayed *Relayed) (*Request, error) {
	r := newRequest(claim)
	r.ticket = ticket
	r.relayed = relayed
	if err := qs.pushClaim(r); err != nil {
		qs.claims.Withdraw(ticket)
		return nil, err
	}
	return r, nil
}

func (qs *Queues) pushClaim(r *Request) error {
	q := qs.queueFor(r)
	if admission.Shed(q.delay()) {
		return sale.ErrBusy
	}
	if err := qs.reserve(qs.node.Load.ReserveClaim); err != nil {
		return err
	}
	return qs.push(q, r)
}

func (qs *Queues) queueFor(r *Request) *queue {
	switch {
	case r.needs.AllLanes:
		return qs.allLanes
	case r.relayed != nil:
		return qs.toRelay[qs.homeLane(r.needs.Buyers[0])]
	default:
		return qs.local[qs.homeLane(r.needs.Buyers[0])]
	}
}

// reserve counts a request in the node's load, in one of the load's two ways.
func (qs *Queues) reserve(inLoad func() bool) error {
	if !qs.node.Health.TakesWork() {
		return sale.ErrUnavailable
	}
	if !inLoad() {
		return sale.ErrBusy
	}
	return nil
}

// push queues requests that have been reserved.
func (qs *Queues) push(q *queue, requests ...*Request) error {
	err := q.push(qs.startWorker, requests...)
	if err != nil {
		qs.node.Load.Release(len(requests))
	}
	return err
}

func (qs *Queues) startWorker(q *queue) error {
	if err := qs.entry.Pin(); err != nil {
		return err
	}
	err := qs.node.spawn(func() {
		defer qs.entry.Unpin()
		qs.work(q)
	})
	if err != nil {
		qs.entry.Unpin()
	}
	return err
}
