// Package relay says how the node that admits a claim hands it to the node that commits it.
package relay

import (
	"context"

	"dibs/internal/sale"
)

// Queue takes batches of claims to a worker. The engine is the one in memory.
type Queue interface {
	// Decide returns a result for each claim. After an error, any of them may still be decided.
	Decide(ctx context.Context, batch Batch) ([]Result, error)
}

// Relay is a Queue that all nodes share, with a gate in front that admits about the remaining stock.
type Relay interface {
	Queue
	// Open reports whether the relay works and has a worker.
	Open() bool
	// Stock tells the gate of a sale's counts.
	Stock(ctx context.Context, counts sale.Counts)
	// Drop tells the gate that a sale is over.
	Drop(ctx context.Context, counts sale.Counts)
}

// AdmitMargin is how many more claims than free units are let in, since some will be refused.
const AdmitMargin = 64

// Route names a lane of a sale.
type Route struct {
	SaleID      string
	Sale        sale.Key
	Lane, Lanes int
}

// Batch is some claims with one home lane, each of which names its item.
type Batch struct {
	Route
	Claims []sale.Claim
	// Counts are the sender's latest.
	Counts sale.Counts
	// Uses is how many units the gate should set aside for each claim. It is 0 for a likely repeat.
	Uses []int64
}

// Result is what came of a claim. With no order, receipt or refusal it is
// undecided, and its sender should decide it.
type Result struct {
	sale.Outcome
	Refusal *sale.Error
	// NoRoom says that the gate has let in enough others.
	NoRoom bool
}
