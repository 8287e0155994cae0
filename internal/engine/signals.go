package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"dibs/internal/sale"
)

// signalGap keeps a sale that keeps selling out from flooding the other nodes.
const signalGap = 20 * time.Millisecond

// Announcer tells the other nodes that a sale has sold out, has stock again, or was edited. It may fail unseen.
type Announcer interface {
	Announce(ctx context.Context, counts sale.Counts)
}

// Listener is the other end.
type Listener interface {
	Hear(counts sale.Counts)
	// Missed says that some signals may have been lost.
	Missed()
}

// UseAnnouncer adds a way to tell the other nodes.
func (e *Engine) UseAnnouncer(a Announcer) {
	e.newsMu.Lock()
	defer e.newsMu.Unlock()
	e.announcers = append(e.announcers, a)
}

// Hear implements Listener.
func (e *Engine) Hear(counts sale.Counts) {
	d := e.desk(counts.SaleID)
	if d == nil {
		return
	}
	d.mu.Lock()
	same := counts.Sale == d.state.Sale.Key
	news := !same || counts.Version > d.state.Version()
	if same && counts.Version > d.hint.Version {
		d.hint = counts
	}
	d.mu.Unlock()
	if news {
		e.rounds.join([]string{counts.SaleID}, false)
	}
}

// Missed implements Listener.
func (e *Engine) Missed() { e.rounds.join(slices.Collect(maps.Keys(e.allDesks())), false) }

// Status returns a sale as this node last saw it, and its counts from there or from a later signal. It does no I/O once the sale is loaded.
func (e *Engine) Status(ctx context.Context, id string) (s *sale.Sale, counts sale.Counts, err error) {
	counts, err = atDesk(ctx, e, id, func(d *desk) (sale.Counts, error) {
		if err := d.enter(); err != nil {
			return sale.Counts{}, err
		}
		defer d.mu.Unlock()
		if s = d.state.Sale; d.hint.Version < d.state.Version() || len(d.hint.Items) != len(s.Items) {
			d.hint = d.state.Counts()
		}
		return d.hint, nil
	})
	return s, counts, err
}

// noteNews has a sale announced soon.
func (e *Engine) noteNews(s *sale.Sale) {
	e.newsMu.Lock()
	defer e.newsMu.Unlock()
	if len(e.announcers) > 0 {
		e.news[s.ID] = s.Key
	}
}

// announce sends the news. It reads each sale first, since a commit sees only its own lanes.
func (e *Engine) announce(ctx context.Context) error {
	e.newsMu.Lock()
	news, announcers := e.news, e.announcers
	if len(news) > 0 {
		e.news = map[string]sale.Key{}
	} else {
		news = nil
	}
	e.newsMu.Unlock()
	for id, key := range news {
		found, err := e.refresh(ctx, id)
		if err != nil {
			continue
		}
		counts := sale.Counts{SaleID: id} // deleted
		if found.desk != nil {
			counts = found.state.Counts()
		}
		if relay := e.openRelay(); relay != nil && counts.Sale != key {
			relay.Drop(ctx, sale.Counts{SaleID: id, Sale: key, Lanes: sale.MaxLanes})
		}
		for _, a := range announcers {
			a.Announce(ctx, counts)
		}
	}
	return nil
}

// stockGate keeps the gate's counts current from before a sale opens, and removes them when it closes.
func (e *Engine) stockGate(ctx context.Context) error {
	for _, d := range e.allDesks() {
		relay, state := e.openRelay(), d.snapshot()
		if relay == nil {
			return nil
		}
		counts := state.Counts()
		if state.Sale.Phase(e.Now()) == sale.PhaseClosed {
			if d.stocked != (stocking{over: true}) {
				relay.Drop(ctx, counts)
			}
			d.stocked = stocking{over: true}
		} else if d.stocked.version != counts.Version || time.Since(d.stocked.at) > time.Minute {
			relay.Stock(ctx, counts)
			d.stocked = stocking{version: counts.Version, at: time.Now()}
		}
	}
	return nil
}

// stocking is what the gate was last told of a sale.
type stocking struct {
	version int64
	at      time.Time
	over    bool
}
