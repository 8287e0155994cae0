// Package admin has the operator's use cases: sales, stock, lists, orders and erasure.
//
// Reads go to the ledger. Each change is a command, which states what it locks
// and loads, and waits in the same queues as the claims.
package admin

import (
	"github.com/maypok86/otter/v2"

	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// Ledger is what the use cases need of the database. Each file declares its own part.
type Ledger interface {
	salesLedger
	auditLedger
	eraseLedger
	ordersLedger
	unitsLedger
	rosterLedger
	lineLedger
	paymentsLedger
	redeemLedger
	searchLedger
	resultsLedger
	unpaidLedger
}

// Admin runs the use cases on one node.
type Admin struct {
	// Pretends lets sales have the pretend provider.
	Pretends bool
	Scans    ScanCounts

	// FlushHistory, unless it is nil, writes the notes that wait. One that names a buyer must not come after an erasure.
	FlushHistory func() error

	engine *engine.Engine
	ledger Ledger

	directories *otter.Cache[sale.Key, *directory]
	results     *otter.Cache[saleVersion, *sale.Results]
}

// New returns the use cases of an engine, which sells from this ledger.
func New(e *engine.Engine, ledger Ledger) *Admin {
	return &Admin{engine: e, ledger: ledger, directories: newDirectories(), results: newResults()}
}

// locksAllLanes is embedded by the commands that need the whole sale locked, and nothing loaded.
type locksAllLanes struct{}

func (locksAllLanes) Needs() commit.Needs { return commit.Needs{AllLanes: true} }
