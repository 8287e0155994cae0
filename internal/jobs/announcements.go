package jobs

import (
	"context"
	"time"

	"dibs/internal/engine/relay"
	"dibs/internal/engine/salecache"
	"dibs/internal/engine/signals"
	"dibs/internal/sale"
)

// signalGap keeps a sale that keeps selling out from flooding the other nodes.
const signalGap = 20 * time.Millisecond

// announcements sends the signals in the outbox. It reads each sale first, since a commit sees only its own lanes.
type announcements struct {
	outbox    *signals.Outbox
	cache     *salecache.Cache
	openRelay func() relay.Relay
}

func (a announcements) Run(ctx context.Context) error {
	changed, announcers := a.outbox.Take()
	for id, key := range changed {
		found, err := a.cache.Refresh(ctx, id)
		if err != nil {
			continue // The other nodes reread the sale soon anyway.
		}
		// Counts with no key say that the sale was deleted.
		counts := sale.Counts{SaleID: id}
		if found.Entry != nil {
			counts = found.State.Counts()
		}
		deleted := counts.Sale != key
		if gate := a.openRelay(); gate != nil && deleted {
			gate.Drop(ctx, sale.Counts{SaleID: id, Sale: key, Lanes: sale.MaxLanes})
		}
		for _, announcer := range announcers {
			announcer.Announce(ctx, counts)
		}
	}
	return nil
}
