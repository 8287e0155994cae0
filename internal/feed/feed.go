// Package feed is the numbered list of all changes to orders, and the follower that delivers it.
package feed

import (
	"context"

	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// Ledger has the events.
type Ledger interface {
	// NumberEvents numbers the committed events that have no number, and returns the highest.
	NumberEvents(ctx context.Context) (last int64, err error)
	// Events lists the events with numbers above after.
	Events(ctx context.Context, after int64, limit int) ([]sale.Event, error)
}

// Feed reads the events.
type Feed struct {
	ledger Ledger
}

// New returns a ledger's feed.
func New(ledger Ledger) *Feed { return &Feed{ledger: ledger} }

// Events lists the events with numbers above after. One that is committed later gets a higher number than these.
func (f *Feed) Events(ctx context.Context, after int64, limit int) ([]sale.Event, error) {
	last, err := f.LastEvent(ctx)
	if err != nil {
		return nil, err
	}
	if after < 0 || after > last {
		return nil, sale.ErrBadCursor
	}
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	return f.ledger.Events(ctx, after, limit)
}

// LastEvent numbers the events that are committed, and returns the highest number.
func (f *Feed) LastEvent(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, commit.WriteTimeout)
	defer cancel()
	return f.ledger.NumberEvents(ctx)
}

// NumberEvents is a job. It keeps what a reader of the feed must wait for small.
func (f *Feed) NumberEvents(ctx context.Context) error {
	_, err := f.LastEvent(ctx)
	return err
}
