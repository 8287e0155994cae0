package main

import (
	"context"
	"errors"
	"slices"
	"testing"

	"dibs/test/faults/check"
	"dibs/test/rig"
)

func smallSeeded(t *testing.T, ledger rig.Kind) plan {
	if testing.Short() {
		t.Skip("under the race detector its crowd would not be answered in time")
	}
	return plan{seed: 1, dir: t.TempDir(), ledger: ledger, tiers: true, brief: true, crowd: 100, log: t.Output()}
}

func TestThePromisesHoldThroughAShortSeededRun(t *testing.T) {
	const count = 400
	r, err := seededPlan(smallSeeded(t, rig.PostgreSQL), storeFaults, count).run(t.Context())
	rig.Need(t, err)
	rig.Need(t, r.judge())
	if hits := storeHits(r); len(r.faults) != count || len(hits) != len(storeFaults) {
		t.Errorf("%d faults struck: %v", len(r.faults), hits)
	}
}

func TestTheSeededRunCatchesACommitThatOnlyPretends(t *testing.T) {
	// A lost edit could leave a sale paused, so that the run never ends.
	ordersAndNoEdit := func(tx *faultyTx) bool { return tx.wroteOrders() && !slices.Contains(tx.tables, "dibs_sales") }
	lie := storeFault{effect: failWith("lie", errPretend), at: beforeCommit, weight: 1, only: ordersAndNoEdit}
	s := &seeded{kinds: []storeFault{lie}, count: 10}
	p := smallSeeded(t, rig.SQLite)
	p.install = s.install
	p.meanwhile = func(ctx context.Context, w *world) error {
		// A node that was lied to may take a sale for sold out, and the run would wait minutes for its last units.
		return errors.Join(s.inject(ctx, w), s.local[0].startAgain(ctx))
	}
	r, err := p.run(t.Context())
	rig.Need(t, err)
	if !slices.ContainsFunc(r.breaches(), func(b check.Breach) bool { return b.Promise == check.NoLostWin }) {
		t.Errorf("no win was found to be lost: %v", r.judge())
	}
}
