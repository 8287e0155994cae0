package main

import (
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
	lie := storeFault{effect: failWith("lie", errPretend), at: beforeCommit, weight: 1, onlyOrders: true}
	r, err := seededPlan(smallSeeded(t, rig.SQLite), []storeFault{lie}, 5).run(t.Context())
	rig.Need(t, err)
	if !slices.ContainsFunc(r.breaches(), func(b check.Breach) bool { return b.Promise == check.NoLostWin }) {
		t.Errorf("no win was found to be lost: %v", r.judge())
	}
}
