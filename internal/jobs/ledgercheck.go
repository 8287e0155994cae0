package jobs

import (
	"context"

	"dibs/internal/engine/readiness"
)

type probeLedger interface {
	// Probe writes something, to learn whether writing works.
	Probe(ctx context.Context) error
}

// ledgerCheck keeps the node's clock right, and notices the end of an outage
// even when a load balancer has stopped sending claims.
type ledgerCheck struct {
	clock  *readiness.Clock
	health *readiness.Monitor
	ledger probeLedger
}

func (c ledgerCheck) Run(ctx context.Context) error {
	readErr := c.clock.Sync(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	c.health.NoteRead(readErr)
	if readErr == nil && c.health.WriteFailing() {
		ctx, cancel := context.WithTimeout(ctx, readiness.ReadTimeout)
		defer cancel()
		c.health.NoteWrite(c.ledger.Probe(ctx))
	}
	return nil
}
