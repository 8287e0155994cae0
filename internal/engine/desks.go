package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"dibs/internal/sale"
)

const (
	// maxDesks is how many sales stay in memory; deskIdle is for how long after their last use.
	maxDesks = 1000
	deskIdle = 10 * time.Minute
	// The warmSales sales that open last before warmAhead from now are loaded unasked.
	warmSales = 200
	warmAhead = 5 * time.Minute
	// warmWait bounds how long a starting node waits for its filters. It sells
	// correctly without them, only slower.
	warmWait = 3 * time.Second
)

// errRetired tells a request that its desk is gone, and that nothing was changed.
var errRetired = errors.New("the sale must be looked up again")

// atDesk calls use with a sale's desk, and again with the new one if that desk was retired.
func atDesk[T any](ctx context.Context, e *Engine, id string, use func(*desk) (T, error)) (T, error) {
	var none T
	if !sale.ValidID(id) {
		return none, sale.ErrNoSale
	}
	d := e.desk(id)
	for range 4 {
		if d != nil {
			if result, err := use(d); !errors.Is(err, errRetired) {
				return result, err
			}
		}
		found, err := e.find(ctx, id)
		if err != nil {
			return none, err
		}
		if d = found.desk; d == nil {
			return none, sale.ErrNoSale
		}
	}
	return none, sale.ErrBusy
}

// enter locks a desk for a request, unless it is retired.
func (d *desk) enter() error {
	d.mu.Lock()
	if d.retired {
		d.mu.Unlock()
		return errRetired
	}
	d.used = true
	return nil
}

func (e *Engine) desk(id string) *desk {
	e.desksMu.RLock()
	defer e.desksMu.RUnlock()
	return e.desks[id]
}

func (e *Engine) deskCount() int {
	e.desksMu.RLock()
	defer e.desksMu.RUnlock()
	return len(e.desks)
}

func (e *Engine) allDesks() map[string]*desk {
	e.desksMu.RLock()
	defer e.desksMu.RUnlock()
	return maps.Clone(e.desks)
}

// setDesk installs a desk, or with nil removes one. Only readRounds calls it, so
// that a sale never has two desks that each miss the other's commits.
func (e *Engine) setDesk(id string, d *desk) {
	e.desksMu.Lock()
	defer e.desksMu.Unlock()
	if d == nil {
		delete(e.desks, id)
	} else {
		e.desks[id] = d
	}
}

// evict drops the desks that are idle, and the least recently used beyond maxDesks.
func (e *Engine) evict() {
	now, desks := time.Now(), e.allDesks()
	for _, d := range desks {
		d.mu.Lock()
		if d.used {
			d.used, d.usedAt = false, now
		}
		d.mu.Unlock()
	}
	left := len(desks)
	byUse := func(a, b string) int { return desks[a].usedAt.Compare(desks[b].usedAt) }
	for _, id := range slices.SortedFunc(maps.Keys(desks), byUse) {
		d := desks[id]
		if left <= maxDesks && now.Sub(d.usedAt) < deskIdle {
			return
		}
		d.mu.Lock()
		if !d.working() {
			d.retire()
			e.setDesk(id, nil)
			left--
		}
		d.mu.Unlock()
	}
}

// reread loads the sales that are about to open or whose lines need work, and checks those in memory against the ledger.
func (e *Engine) reread(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	now := e.Now()
	ids, err := e.ledger.Opening(ctx, now, now.Add(warmAhead), warmSales)
	if err != nil {
		return err
	}
	due, err := e.ledger.DueLines(ctx, now.Add(warmAhead), warmSales)
	if err != nil {
		return err
	}
	ids = append(ids, due...)
	for _, id := range ids {
		if d := e.desk(id); d != nil && d.enter() == nil {
			d.mu.Unlock()
		}
	}
	r, err := e.rounds.join(slices.AppendSeq(ids, maps.Keys(e.allDesks())), true).wait(ctx)
	if err != nil {
		return err
	}
	for _, found := range r.found {
		err = cmp.Or(err, found.err)
	}
	return err
}

// warm is the first reread, and waits a while for the filters to fill.
func (e *Engine) warm(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, warmWait)
	defer cancel()
	e.rounds.joinCatalog()
	for err := e.reread(ctx); err == nil; {
		var r *round
		if r, err = e.rounds.join(nil, false).wait(ctx); err == nil && len(r.behind) == 0 {
			return
		}
	}
}
