package engine

import (
	"context"
	"time"

	"dibs/internal/sale"
)

// lineGap is how often a node looks at the lines that it has in memory, and so how even a pace is.
const lineGap = 50 * time.Millisecond

// tendLines starts the work that is due. Each step is decided under the lane's
// lock, so any number of nodes may do this at once.
func (e *Engine) tendLines(ctx context.Context) error {
	for id, d := range e.allDesks() {
		if e.lineIsDue(d) && d.tending.CompareAndSwap(false, true) {
			e.background.Go(func() {
				defer d.tending.Store(false)
				for moved := true; moved && e.lineIsDue(d); {
					moved = e.tend(ctx, id, d.snapshot())
				}
			})
		}
	}
	return nil
}

func (e *Engine) lineIsDue(d *desk) bool {
	due := d.snapshot().LineDue()
	return !due.IsZero() && !due.After(e.Now())
}

// tend takes one step, and reports whether another should follow at once.
func (e *Engine) tend(ctx context.Context, id string, state sale.State) bool {
	j, rule := job{serve: true}, (*sale.Batch).Serve
	if state.DrawIsDue(e.Now()) {
		j, rule = job{draw: true, alone: true}, (*sale.Batch).Draw
	}
	after, err := e.edit(ctx, id, j, func(book *sale.Batch) error { rule(book); return nil })
	if err != nil {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
		return false
	}
	// A pace is served in steps of lineGap, unless it is so high that it falls behind.
	return after.Version() > state.Version() && (after.Sale.Pace == 0 || e.Now().Sub(after.LineDue()) > lineGap)
}

// Leave takes a buyer out of the line.
func (e *Engine) Leave(ctx context.Context, id string, who sale.Identity) error {
	// Most who ask are in it. The others must not cost a lock.
	standing, err := e.Standing(ctx, id, who)
	if err == nil && (standing.Entry != nil || standing.State == sale.BuyerQueued) {
		_, err = e.submit(ctx, id, job{buyers: []string{who.Buyer}, decide: func(book *sale.Batch) (sale.Outcome, error) { return sale.Outcome{}, book.Leave(who) }})
	}
	return err
}

// Entries lists a sale's line by number.
func (e *Engine) Entries(ctx context.Context, state sale.State, after int64, limit int) ([]sale.Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	entries, err := e.ledger.Entries(ctx, state.Sale.Key, after, limit)
	for i := range entries {
		state.Line().Resolve(&entries[i])
	}
	return entries, err
}

// Draw returns a sale as this node last saw it, if it has a draw.
func (e *Engine) Draw(ctx context.Context, id string) (sale.State, error) {
	return atDesk(ctx, e, id, func(d *desk) (state sale.State, err error) {
		if err := d.enter(); err != nil {
			return state, err
		}
		state = d.state
		d.mu.Unlock()
		if state.Sale.EntryOpensAt.IsZero() || state.DrawIsDue(e.Now()) {
			state, err = e.reload(ctx, d, id)
		}
		if err == nil && state.Sale.EntryOpensAt.IsZero() {
			err = sale.Errorf(sale.CodeNotFound, "This sale has no draw.")
		}
		return state, err
	})
}

// Drawn reads the seed and the entrants, by number, of a draw that has been made.
func (e *Engine) Drawn(ctx context.Context, state sale.State) (sale.Seed, []sale.DrawEntry, error) {
	if !state.Line().Drawn {
		return sale.Seed{}, nil, sale.Errorf(sale.CodeConflict, "The draw has not been made.")
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.Drawn(ctx, state.Sale.Key, state.Line().Entrants)
}
