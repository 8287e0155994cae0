package jobs

import (
	"context"
	"time"

	"dibs/internal/engine/relay"
	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
)

// gateRenewal is how often the gate is told of counts that have not changed, which would otherwise expire there.
const gateRenewal = time.Minute

// gateStock keeps the gate's counts current from before a sale opens, and removes them when it closes.
type gateStock struct {
	cache     *salecache.Cache
	openRelay func() relay.Relay
	now       func() time.Time

	told map[sale.Key]gateNotice
}

// gateNotice is what the gate was last told of a sale.
type gateNotice struct {
	version int64
	at      time.Time
	closed  bool
}

func (g *gateStock) Run(ctx context.Context) error {
	told := map[sale.Key]gateNotice{}
	for _, state := range g.cache.InMemory() {
		gate := g.openRelay()
		if gate == nil {
			return nil
		}
		told[state.Sale.Key] = g.tell(ctx, gate, state, g.told[state.Sale.Key])
	}
	g.told = told
	return nil
}

func (g *gateStock) tell(ctx context.Context, gate relay.Relay, state sale.State, last gateNotice) gateNotice {
	if state.Sale.Phase(g.now()) == sale.PhaseClosed {
		if !last.closed {
			gate.Drop(ctx, state.Counts())
		}
		return gateNotice{closed: true}
	}
	if last.version == state.Version() && time.Since(last.at) <= gateRenewal {
		return last
	}
	gate.Stock(ctx, state.Counts())
	return gateNotice{version: state.Version(), at: time.Now()}
}
