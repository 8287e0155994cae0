package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"dibs/internal/rig"
	"dibs/test/faults/check"
)

func small(t *testing.T) plan {
	t.Parallel()
	if testing.Short() {
		t.Skip("it runs separate processes, which the race detector does not see")
	}
	dir := t.TempDir()
	dibs, err := rig.Build(t.Context(), "dibs/cmd/dibs", dir)
	rig.Need(t, err)
	return plan{seed: 1, dir: dir, dibs: dibs, crowd: 100, log: t.Output()}
}

func TestThePromisesHoldThroughOneFaultOfEachKind(t *testing.T) {
	p := small(t)
	p.ledger, p.tiers, p.passes, p.crowd, p.brief = rig.PostgreSQL, true, 1, 500, true
	r, err := p.run(t.Context())
	rig.Need(t, err)
	if rig.Need(t, r.judge()); len(r.faults) != 28 {
		t.Errorf("there were %d faults", len(r.faults))
	}
}

func TestTheCheckerCatchesPlantedFaults(t *testing.T) {
	const (
		inSale  = ` sale = (SELECT sale FROM dibs_sales WHERE id = ?1)`
		oneLane = ` WHERE lane = 0 AND item = 0 AND` + inSale
		anOrder = `SELECT id FROM dibs_orders WHERE status = 'confirmed' AND` + inSale + ` LIMIT 1`
	)
	plants := map[string]struct {
		sql  string
		want check.Promise
	}{
		"lanes-1": {`UPDATE dibs_stock SET available = available + 1` + oneLane, check.NoOversell},
		"lanes-8": {`DELETE FROM dibs_orders WHERE id = (` + anOrder + `)`, check.NoLostWin},
		// A unit is added, and reaches no lane.
		"plain-7": {`UPDATE dibs_items SET total = total + 1 WHERE` + inSale, check.NoUndersell},
	}
	p := small(t)
	p.tamper = func(w *world, s *check.Sale) (err error) {
		if plant, found := plants[s.ID]; found {
			_, err = w.db.Exec(plant.sql, s.ID)
		}
		if s.ID == "plain-7" {
			s.Supply = append(s.Supply, check.Supply{Item: "a", Units: 1, Sent: time.Now(), Heard: time.Now()})
		}
		return err
	}
	r, err := p.run(t.Context())
	rig.Need(t, err)
	broken := func(s *check.Sale) (promises []check.Promise) {
		for _, b := range check.Check(s, nil) {
			promises = append(promises, b.Promise)
		}
		return promises
	}
	var clean *check.Sale
	for _, s := range r.sales {
		if got, want := broken(s), plants[s.ID].want; (want == "") != (len(got) == 0) || (want != "" && !slices.Contains(got, want)) {
			t.Errorf("sale %s breaks %q, want %q", s.ID, got, want)
		} else if s.ID == "lockers-3" {
			clean = s
		}
	}
	if report := r.judge().Error(); !strings.Contains(report, "--seed 1") || !strings.Contains(report, "node 1: claim") {
		t.Errorf("the report lacks the seed or a history:\n%s", report)
	}

	// The other promises are about answers, so those are changed in the record.
	win := clean.Calls[slices.IndexFunc(clean.Calls, func(c *check.Call) bool {
		return c.Kind == check.Claim && c.State == "won" && c.Key != ""
	})]
	later := time.Now()
	for want, call := range map[check.Promise]check.Call{
		check.SafeRetries: {Status: 409, Code: "closed", Buyer: win.Buyer, Key: win.Key, Sent: later, Heard: later},
		check.AnswerSoon:  {Status: 409, Code: "closed", Buyer: "slow", Sent: later, Heard: later.Add(6 * time.Second)},
		check.NoUndersell: {Status: 409, Code: "sold_out", Buyer: "early", Sent: clean.Supply[0].Heard.Add(1), Heard: clean.Supply[0].Heard.Add(2)},
	} {
		changed := *clean
		call.Kind, call.Item, call.Quantity = check.Claim, "a", 1
		if changed.Calls = append(slices.Clip(clean.Calls), &call); !slices.Equal(broken(&changed), []check.Promise{want}) {
			t.Errorf("%s breaks %q, want %q", &call, broken(&changed), want)
		}
	}
}
