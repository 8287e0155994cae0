package engine

import (
	"context"

	"dibs/internal/sale"
)

// Events lists the events with numbers above after. One that is committed later gets a higher number than these.
func (e *Engine) Events(ctx context.Context, after int64, limit int) ([]sale.Event, error) {
	last, err := e.LastEvent(ctx)
	switch {
	case err != nil:
		return nil, err
	case after < 0 || after > last:
		return nil, sale.ErrBadCursor
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.Events(ctx, after, limit)
}

// LastEvent numbers the events that are committed, and returns the highest number.
func (e *Engine) LastEvent(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return e.ledger.NumberEvents(ctx)
}

// numberEvents keeps what a reader of the feed must wait for small.
func (e *Engine) numberEvents(ctx context.Context) error {
	_, err := e.LastEvent(ctx)
	return err
}
