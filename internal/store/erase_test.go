package store_test

import (
	"testing"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/test/rig"
)

func TestAnErasureThatOnlyMarkedItsSaleIsTakenUp(t *testing.T) {
	onEach(t, 2, 5, func(t *testing.T, s fixture) {
		_, err := s.grant(claim("1", "ann", "", 1))
		rig.Need(t, err)
		scope := commit.Scope{Sale: s.sale, Lane: commit.AllLanes}
		var refusal error
		marked, err := s.Transact(t.Context(), scope, func(batch *sale.Batch) {
			closed := *batch.Sale
			closed.ClosesAt = batch.Now.Add(-time.Second)
			batch.Sale = &closed
			refusal = batch.Erase()
		})
		rig.Need(t, err)
		rig.Need(t, refusal)
		for _, step := range []struct {
			after  time.Duration
			orders int
		}{{time.Minute, 1}, {time.Hour, 0}} {
			rig.Need(t, s.ResumeErasure(t.Context(), marked.Now.Add(step.after)))
			records, err := s.Records(t.Context(), marked.Sale, []string{"ann"})
			rig.Need(t, err)
			if got := len(records["ann"].Orders); got != step.orders {
				t.Errorf("after %v, %d orders name her", step.after, got)
			}
		}
	})
}
