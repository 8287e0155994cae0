package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"dibs/internal/sale"
)

// health remembers whether the ledger works. It logs changes, so that an outage
// under load is one line and not thousands.
type health struct {
	log          *slog.Logger
	unreachable  atomic.Bool
	writeFailing atomic.Bool
	// reachable ends when the ledger is found to be away, and with it the transactions that hang.
	reachable atomic.Pointer[context.Context]
	lose      context.CancelFunc
}

func (h *health) reach() {
	ctx, cancel := context.WithCancel(context.Background()) //nolint:gosec // kept in lose
	h.reachable.Store(&ctx)
	h.lose = cancel
}

func (h *health) note(flag *atomic.Bool, what string, err error) {
	switch failing := err != nil; {
	case flag.Swap(failing) == failing:
	case failing:
		h.log.Error(what+" fails; selling resumes once it works", "error", err)
	default:
		h.log.Info(what + " works again")
	}
}

func (h *health) noteRead(err error) {
	if h.note(&h.unreachable, "reading the ledger", err); err != nil {
		h.lose()
		h.reach()
	}
}

func (h *health) noteWrite(err error) { h.note(&h.writeFailing, "writing to the ledger", err) }

// Ready says why the node cannot sell, or returns nil.
func (e *Engine) Ready() error {
	switch {
	case e.closing.Load():
		return sale.Errorf(sale.CodeUnavailable, "This node is stopping. Use another, or wait for it to restart.")
	case e.health.unreachable.Load():
		return sale.Errorf(sale.CodeUnavailable, "The ledger cannot be reached. See the node's log.")
	case e.health.writeFailing.Load():
		return sale.Errorf(sale.CodeUnavailable, "The ledger cannot be written; its disk may be full. See the node's log.")
	default:
		return nil
	}
}

// checkLedger keeps the clock offset current, and notices the end of an outage
// even when a load balancer has stopped sending claims.
func (e *Engine) checkLedger(ctx context.Context) error {
	err := e.syncClock(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	e.health.noteRead(err)
	if err == nil && e.health.writeFailing.Load() {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		e.health.noteWrite(e.ledger.Probe(ctx))
	}
	return nil
}

// syncClock moves the offset when a read shows it to be wrong. It measures from
// before the read, so Now errs late, by the quickest trip to the ledger so far:
// a claim stamped too early could pass for a repeat of an order that had just ended.
func (e *Engine) syncClock(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	before := e.clock()
	now, err := e.ledger.Now(ctx)
	if err != nil {
		return fmt.Errorf("reading the ledger's clock: %w", err)
	}
	least, most := int64(now.Sub(e.clock())), int64(now.Sub(before))
	if offset := e.offset.Load(); offset < least || offset > most {
		e.offset.Store(most)
	}
	return nil
}
