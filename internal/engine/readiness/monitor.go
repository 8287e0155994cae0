// Package readiness knows whether a node can sell, and the time by the ledger's clock.
package readiness

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"dibs/internal/sale"
)

// ErrOutdated says that a later version has migrated the ledger, so that this node would sell by old rules.
var ErrOutdated = sale.Refuse(sale.CodeUnavailable, "node.outdated")

// What no waiting will mend. A node that has met either sells nothing until it is started again.
var (
	ErrDamaged = sale.Refuse(sale.CodeUnavailable, "node.ledgerDamaged")
	ErrGone    = sale.Refuse(sale.CodeUnavailable, "node.ledgerGone")
)

// DamageIn returns the ErrDamaged or ErrGone that an error wraps, or nil.
func DamageIn(err error) *sale.Error {
	for _, damage := range []*sale.Error{ErrDamaged, ErrGone} {
		if errors.Is(err, damage) {
			return damage
		}
	}
	return nil
}

// Monitor remembers whether the ledger works, and whether the node is stopping.
// It logs changes, so that an outage under load is one line and not thousands.
type Monitor struct {
	log          *slog.Logger
	stopping     atomic.Bool
	outdated     atomic.Bool
	unreachable  atomic.Bool
	writeFailing atomic.Bool
	damage       atomic.Pointer[sale.Error]
	suspect      atomic.Bool
	period       atomic.Pointer[reachablePeriod]
}

// reachablePeriod lasts until the ledger is next found to be unreachable.
type reachablePeriod struct {
	ctx context.Context
	end context.CancelFunc
}

func newPeriod() *reachablePeriod {
	ctx, end := context.WithCancel(context.Background()) //nolint:gosec // The period keeps it.
	return &reachablePeriod{ctx: ctx, end: end}
}

// NewMonitor takes the ledger to work, until it is told otherwise.
func NewMonitor(log *slog.Logger) *Monitor {
	m := &Monitor{log: log}
	m.period.Store(newPeriod())
	return m
}

// Ready says why the node cannot sell, or returns nil.
func (m *Monitor) Ready() error {
	switch {
	case m.Stopping():
		return sale.Refuse(sale.CodeUnavailable, "node.stopping")
	case m.damage.Load() != nil:
		return m.damage.Load()
	case m.outdated.Load():
		return ErrOutdated
	case m.Unreachable():
		return sale.Refuse(sale.CodeUnavailable, "node.ledgerUnreachable")
	case m.WriteFailing():
		return sale.Refuse(sale.CodeUnavailable, "node.ledgerUnwritable")
	default:
		return nil
	}
}

// TakesWork reports whether new requests may wait for the ledger. They may while
// writes fail, since the next write is how the node learns that they work again.
func (m *Monitor) TakesWork() bool { return !m.Stopping() && !m.Unreachable() }

// Stop marks the node as stopping.
func (m *Monitor) Stop() { m.stopping.Store(true) }

// Stopping reports whether Stop was called.
func (m *Monitor) Stopping() bool { return m.stopping.Load() }

// Unreachable reports whether the last check could not read the ledger, or it has been found damaged.
func (m *Monitor) Unreachable() bool { return m.unreachable.Load() || m.damage.Load() != nil }

// WriteFailing reports whether the last write failed.
func (m *Monitor) WriteFailing() bool { return m.writeFailing.Load() }

// WhileReachable returns a context that ends when the ledger is found to be
// unreachable, and with it the transactions that hang.
func (m *Monitor) WhileReachable() context.Context { return m.period.Load().ctx }

// NoteRead takes the result of a check that reads the ledger.
func (m *Monitor) NoteRead(err error) {
	m.note(&m.unreachable, "reading the ledger", err)
	if err != nil {
		m.period.Swap(newPeriod()).end()
	}
}

// NoteWrite takes the result of a write.
func (m *Monitor) NoteWrite(err error) { m.note(&m.writeFailing, "writing to the ledger", err) }

// Suspect asks for a check of the ledger's file, after a failure that damage could explain.
func (m *Monitor) Suspect() { m.suspect.Store(true) }

// TakeSuspicion reports whether Suspect was called since the last time.
func (m *Monitor) TakeSuspicion() bool { return m.suspect.Swap(false) }

func (m *Monitor) note(flag *atomic.Bool, what string, err error) {
	if damage := DamageIn(err); damage != nil && m.damage.CompareAndSwap(nil, damage) {
		m.log.Error("selling has stopped, and will not resume by itself", "error", err)
	}
	if m.damage.Load() != nil {
		return
	}
	outdated := errors.Is(err, ErrOutdated)
	if wasOutdated := m.outdated.Swap(outdated); outdated && !wasOutdated {
		m.log.Error("a newer version of Dibs has upgraded the ledger; this node sells no more, so replace it")
	}
	failing := err != nil
	wasFailing := flag.Swap(failing)
	switch {
	case failing && !wasFailing && !outdated:
		m.log.Error(what+" fails; selling resumes once it works", "error", err)
	case !failing && wasFailing:
		m.log.Info(what + " works again")
	}
}
