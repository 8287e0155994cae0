// Package feed is the numbered list of all changes to orders, and the follower that delivers it.
package feed

import (
	"context"
	"sync/atomic"

	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// ErrPruned refuses a cursor that would silently miss events.
var ErrPruned = sale.Refuse(sale.CodePruned, "request.pruned")

// Ledger has the events.
type Ledger interface {
	// NumberEvents numbers the committed events that have no number, all above a floor.
	NumberEvents(ctx context.Context, floor int64) (Head, error)
	// Events lists the events with numbers above after.
	Events(ctx context.Context, after int64, limit int) ([]sale.Event, error)
	// PrunedUpTo returns the number of the last event that was pruned, or 0.
	PrunedUpTo(ctx context.Context) (int64, error)
}

// Feed reads the events.
type Feed struct {
	ledger Ledger
	// highest is the highest number that this node has seen. It
	// keeps numbers rising after a failover to a server whose clock is behind.
	highest atomic.Int64
}

// New returns a ledger's feed.
func New(ledger Ledger) *Feed { return &Feed{ledger: ledger} }

// Page is some events in order. One that is committed later gets a higher number than these.
type Page struct {
	Events []sale.Event
	// Next is the cursor to go on from.
	Next int64
}

func pageOf(events []sale.Event, after int64) Page {
	if len(events) == 0 {
		return Page{Next: after}
	}
	return Page{Events: events, Next: events[len(events)-1].Number}
}

// Oldest lists the first events that are kept.
func (f *Feed) Oldest(ctx context.Context, limit int) (Page, error) {
	if _, err := f.head(ctx); err != nil {
		return Page{}, err
	}
	events, prunedUpTo, err := f.read(ctx, 0, limit)
	return pageOf(events, prunedUpTo), err
}

// After lists the events that follow a cursor. That may name an event which a restore has lost.
func (f *Feed) After(ctx context.Context, after int64, limit int) (Page, error) {
	head, err := f.head(ctx)
	if err != nil {
		return Page{}, err
	}
	if after < 0 || after > max(head.Spent(), f.highest.Load()) {
		return Page{}, sale.ErrBadCursor
	}
	events, prunedUpTo, err := f.read(ctx, after, limit)
	if after < prunedUpTo {
		return Page{}, ErrPruned
	}
	return pageOf(events, after), err
}

// read asks what was pruned only once it has the events, so that none can go unnoticed in between.
func (f *Feed) read(ctx context.Context, after int64, limit int) (events []sale.Event, prunedUpTo int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	events, err = f.ledger.Events(ctx, after, limit)
	if err != nil {
		return nil, 0, err
	}
	prunedUpTo, err = f.ledger.PrunedUpTo(ctx)
	return events, prunedUpTo, err
}

// LastEvent numbers the events that are committed, and returns the highest number.
func (f *Feed) LastEvent(ctx context.Context) (int64, error) {
	head, err := f.head(ctx)
	return head.Last, err
}

func (f *Feed) head(ctx context.Context) (Head, error) {
	ctx, cancel := context.WithTimeout(ctx, commit.WriteTimeout)
	defer cancel()
	head, err := f.ledger.NumberEvents(ctx, f.highest.Load())
	if err != nil {
		return Head{}, err
	}
	f.remember(head.Last)
	return head, nil
}

func (f *Feed) remember(number int64) {
	for {
		highest := f.highest.Load()
		if number <= highest || f.highest.CompareAndSwap(highest, number) {
			return
		}
	}
}

// NumberEvents is a job. It keeps what a reader of the feed must wait for small.
func (f *Feed) NumberEvents(ctx context.Context) error {
	_, err := f.LastEvent(ctx)
	return err
}
