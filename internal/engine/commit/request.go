package commit

import (
	"context"
	"sync/atomic"
	"time"

	"dibs/internal/engine/admission"
	"dibs/internal/sale"
)

// Request is a command in a queue.
type Request struct {
	command Command
	needs   Needs
	// ticket is set for the claim of a buyer whom this node admitted.
	ticket *admission.Ticket
	// relayed is set for a claim that goes through the relay.
	relayed  *Relayed
	queuedAt time.Time
	// mayWinElsewhere says that it went to the relay and no verdict came back, so a worker may still grant it.
	mayWinElsewhere bool
	// abandoned says that nobody will hear the answer, so the work is best not begun.
	abandoned atomic.Bool

	// The fields below are set when done closes.
	done  chan struct{}
	state sale.State
	err   error
}

func newRequest(command Command) *Request {
	return &Request{command: command, needs: command.Needs(), queuedAt: time.Now(), done: make(chan struct{})}
}

// Done closes when the request has been decided.
func (r *Request) Done() <-chan struct{} { return r.done }

// Err is the refusal or failure of a request that is done, or nil.
func (r *Request) Err() error { return r.err }

// Abandon says that nobody waits any more. The command is then skipped, unless it has begun.
func (r *Request) Abandon() { r.abandoned.Store(true) }

// Wait returns the lanes that were locked, as the commit left them. It abandons
// the request if that takes too long, counted from when its sender began.
func (r *Request) Wait(ctx context.Context, began time.Time) (sale.State, error) {
	timeout := time.NewTimer(r.needs.timeout() - time.Since(began))
	defer timeout.Stop()
	select {
	case <-r.done:
		if r.err != nil {
			return sale.State{}, r.err
		}
		return r.state, nil
	case <-ctx.Done():
	case <-timeout.C:
	}
	r.Abandon()
	return sale.State{}, sale.ErrUnavailable
}

// apply runs the command inside its transaction.
func (r *Request) apply(batch *sale.Batch) error {
	switch {
	case batch.Changes.Deleted:
		return sale.ErrNoSale
	case r.abandoned.Load():
		return sale.ErrUnavailable
	case batch.Sale.Erased && !r.needs.EvenIfErased:
		return sale.ErrErased
	default:
		return r.command.Apply(batch)
	}
}
