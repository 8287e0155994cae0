package commit

import (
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
	return r, qs.push(r, qs.node.Load.ReserveOther)
}

// EnqueueClaim queues a claim that was admitted, unless it is shed. With relayed
// set, the claim goes to another node. Either way its ticket will be settled.
func (qs *Queues) EnqueueClaim(claim *Claim, ticket *admission.Ticket, relayed *Relayed) (*Request, error) {
	r := newRequest(claim)
	r.ticket = ticket
	r.relayed = relayed
	var err error = sale.ErrBusy
	if !admission.Shed(qs.queueFor(r).delay()) {
		err = qs.push(r, qs.node.Load.ReserveClaim)
	}
	if err != nil {
		qs.claims.Settle(ticket, err)
	}
	return r, err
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

func (qs *Queues) push(r *Request, reserve func() bool) error {
	if !qs.node.Health.TakesWork() {
		return sale.ErrUnavailable
	}
	if !reserve() {
		return sale.ErrBusy
	}
	err := qs.queueFor(r).push(r, qs.startWorker)
	if err != nil {
		qs.node.Load.Release(1)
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
