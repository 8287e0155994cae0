package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
)

const (
	// roundGap keeps a node to 200 version reads a second, whatever the crowd.
	roundGap = 5 * time.Millisecond
	// maxRoundSales bounds the sales that requests may ask one round for.
	maxRoundSales = 2000
	// roundBuyers bounds how far filters catch up in one round, so that loading
	// a large sale does not hold up the others.
	roundBuyers = 20_000
	// roundTime is when a round stops loading sales, for the same reason.
	roundTime = 250 * time.Millisecond
)

// round is one read of the ledger, shared by everybody who asked before it began.
type round struct {
	ids   map[string]bool
	sweep bool // also drop idle desks
	// catalog says that somebody asked for a sale that the catalog lacks.
	catalog bool
	done    chan struct{}

	// These are set when done closes.
	found  map[string]finding
	behind []string // sales whose filters need more rounds
	err    error
}

// finding is a sale's desk, and the sale exactly as a round's read saw it.
type finding struct {
	desk  *desk
	state sale.State
	// err is a failure to read this sale alone, and later says that its turn did not come.
	err   error
	later bool
}

// rounds collects requests for the round that has not begun.
type rounds struct {
	mu   sync.Mutex
	next *round
	kick chan struct{}
}

// open needs rs.mu.
func (rs *rounds) open() {
	if rs.next == nil {
		rs.next = &round{ids: map[string]bool{}, done: make(chan struct{})}
		rs.kick <- struct{}{}
	}
}

func (rs *rounds) joinCatalog() *round {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.open()
	rs.next.catalog = true
	return rs.next
}

func (rs *rounds) join(ids []string, sweep bool) *round {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.open()
	for _, id := range ids {
		rs.next.ids[id] = true
	}
	rs.next.sweep = rs.next.sweep || sweep
	return rs.next
}

// full reports whether the next round has no room for a sale.
func (rs *rounds) full(id string) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.next != nil && len(rs.next.ids) >= maxRoundSales && !rs.next.ids[id]
}

func (rs *rounds) take() *round {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.next
	rs.next = nil
	return r
}

func (r *round) wait(ctx context.Context) (*round, error) {
	select {
	case <-r.done:
		return r, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// refresh waits until a sale's desk reflects a read that began after this call.
func (e *Engine) refresh(ctx context.Context, id string) (finding, error) {
	if e.health.unreachable.Load() || e.closing.Load() {
		return finding{}, sale.ErrUnavailable
	}
	if e.rounds.full(id) {
		return finding{}, sale.ErrBusy
	}
	for began := time.Now(); time.Since(began) < readTimeout; {
		r, err := e.rounds.join([]string{id}, false).wait(ctx)
		if err != nil || r.found[id].err != nil {
			break // reread meets the same failure, and logs it
		}
		if !r.found[id].later {
			return r.found[id], nil
		}
	}
	return finding{}, sale.ErrUnavailable
}

// find is refresh for a sale that has no desk.
func (e *Engine) find(ctx context.Context, id string) (finding, error) {
	if !e.catalog.mayHave(id) && !e.health.unreachable.Load() && !e.closing.Load() {
		if _, err := e.rounds.joinCatalog().wait(ctx); err != nil {
			return finding{}, sale.ErrUnavailable
		}
		if !e.catalog.mayHave(id) {
			return finding{}, nil
		}
	}
	return e.refresh(ctx, id)
}

// reload is refresh for a request that is at a desk already.
func (e *Engine) reload(ctx context.Context, d *desk, id string) (sale.State, error) {
	found, err := e.refresh(ctx, id)
	if err == nil && found.desk != d {
		return sale.State{}, errRetired
	}
	return found.state, err
}

// readRounds runs one round after another until ctx ends.
func (e *Engine) readRounds(ctx context.Context) {
	var due time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.rounds.kick:
		}
		// A round that begins a little late does not put off the ones after it.
		if time.Since(due) > roundGap {
			due = time.Now()
		}
		r := e.rounds.take()
		if due = due.Add(roundGap); r.catalog && len(r.ids) > 0 {
			due = due.Add(roundGap) // it is two reads
		}
		if r.err = e.read(ctx, r); r.err == nil && len(r.behind) > 0 {
			e.rounds.join(r.behind, false)
		}
		if r.err == nil && r.catalog && e.catalog.behind {
			e.rounds.joinCatalog()
		}
		close(r.done)
		if r.sweep || e.deskCount() > maxDesks {
			e.evict()
		}
		time.Sleep(time.Until(due))
	}
}

// sighting is a desk as it stood before a read.
type sighting struct {
	finding
	version salecache.Version
	doubts  int
	hinted  int64
}

func (e *Engine) read(ctx context.Context, r *round) error {
	if e.health.unreachable.Load() {
		return sale.ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if r.catalog {
		if err := e.catalog.catchUp(ctx, e.ledger); err != nil {
			return err
		}
	}
	before := make(map[string]sighting, len(r.ids))
	for id := range r.ids {
		if d := e.desk(id); d != nil {
			d.mu.Lock()
			if !d.retired {
				before[id] = sighting{finding{desk: d, state: d.state}, salecache.Version{Key: d.state.Sale.Key, Number: d.state.Version()}, d.doubts, d.hint.Version}
			}
			d.mu.Unlock()
		}
	}
	versions, err := e.ledger.Versions(ctx, slices.Collect(maps.Keys(r.ids)))
	if err != nil {
		return err
	}
	r.found = make(map[string]finding, len(versions))
	budget, began := int64(roundBuyers), time.Now()
	for id := range r.ids {
		found, behind := finding{later: true}, true
		late := time.Since(began) > roundTime
		if late {
			budget = 0
		}
		if !late || versions[id] == before[id].version {
			behind = false
			if found, err = e.update(ctx, id, before[id], versions[id]); found.desk != nil {
				behind, err = e.catchUp(ctx, found.desk, &budget)
			}
			if errors.Is(err, salecache.ErrLoading) {
				found.later, behind = true, true
			} else if found.err = err; err == nil && found.desk == nil {
				e.catalog.miss(id)
			}
		}
		if r.found[id] = found; behind {
			r.behind = append(r.behind, id)
		}
	}
	return nil
}

// update brings a sale's desk to the version that was read, which is zero if there is no such sale.
func (e *Engine) update(ctx context.Context, id string, before sighting, read salecache.Version) (finding, error) {
	d, state := before.desk, before.state
	if read.Key != 0 && read != before.version {
		var err error
		if state, err = e.loadSale(ctx, id, read, d == nil); errors.Is(err, sale.ErrNoSale) {
			read = salecache.Version{}
		} else if err != nil {
			return finding{}, err
		} else {
			read = salecache.Version{Key: state.Sale.Key, Number: state.Version()}
		}
	}
	if d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		// A version that went back means that the database was restored.
		if read.Key == before.version.Key && read.Number >= before.version.Number {
			d.merge(state)
			if d.resolved = before.doubts; before.hinted > read.Number {
				d.hint = sale.Counts{} // it is from before a restore
			}
			return finding{desk: d, state: state}, nil
		}
		d.retire()
	}
	var fresh finding
	if read.Key != 0 {
		fresh = finding{desk: newDesk(state), state: state}
	}
	e.setDesk(id, fresh.desk)
	return fresh, nil
}

// catchUp adds to a desk's filter the buyers that it lacks, as far as the budget goes.
func (e *Engine) catchUp(ctx context.Context, d *desk, budget *int64) (behind bool, err error) {
	state := d.snapshot()
	// take moves one of the desk's marks towards its end.
	take := func(mark *int64, end int64, read func(after, last int64) ([]string, error)) error {
		d.mu.Lock()
		seen := *mark
		d.mu.Unlock()
		last := min(end, seen+*budget)
		if behind = behind || last < end; last <= seen {
			return nil
		}
		buyers, err := read(seen, last)
		if err != nil {
			return err
		}
		*budget -= last - seen
		d.mu.Lock()
		defer d.mu.Unlock()
		for _, buyer := range buyers {
			if !d.buyers.mayHave(buyer) { // this node's own are in already
				d.buyers.add(buyer)
			}
		}
		*mark = max(*mark, last)
		return nil
	}
	err = take(&d.entries, state.Line().Entries, func(after, last int64) ([]string, error) { return e.ledger.Entrants(ctx, state.Sale.Key, after, last) })
	for i := 0; err == nil && i < len(state.Lanes); i++ {
		err = take(&d.lanes[i].seen, state.Lanes[i].Serial, func(after, last int64) ([]string, error) { return e.ledger.Buyers(ctx, state.Sale.Key, i, after, last) })
	}
	return behind && err == nil, err
}
