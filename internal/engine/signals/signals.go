// Package signals is how a node tells the others that a sale has sold out, has
// stock again, or was edited. A signal only hurries a read of the ledger, so it may be lost.
package signals

import (
	"context"
	"sync"

	"dibs/internal/sale"
)

// Announcer sends signals. It may fail unseen.
type Announcer interface {
	Announce(ctx context.Context, counts sale.Counts)
}

// Listener is the other end.
type Listener interface {
	Hear(counts sale.Counts)
	// Missed says that some signals may have been lost.
	Missed()
}

// Outbox collects the sales that are to be announced, each once however often it changes.
type Outbox struct {
	mu         sync.Mutex
	changed    map[string]sale.Key
	announcers []Announcer
}

// Use adds a way to tell the other nodes.
func (o *Outbox) Use(announcer Announcer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.announcers = append(o.announcers, announcer)
}

// Add has a sale announced soon, if there is anybody to tell.
func (o *Outbox) Add(s *sale.Sale) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.announcers) == 0 {
		return
	}
	if o.changed == nil {
		o.changed = map[string]sale.Key{}
	}
	o.changed[s.ID] = s.Key
}

// Take empties the outbox. It returns each sale's key by its id, and the ways to announce them.
func (o *Outbox) Take() (map[string]sale.Key, []Announcer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	changed := o.changed
	o.changed = nil
	return changed, o.announcers
}
