package jobs

import (
	"context"
	"slices"
	"testing"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// twoSales always has a lapsed hold in each. The sale "locked" never answers.
type twoSales struct{ submitted chan string }

func (twoSales) Now() time.Time { return time.Now() }

func (twoSales) Lapsed(_ context.Context, _ time.Time, except []string, _ int) ([]Hold, error) {
	isPassedOver := func(hold Hold) bool { return slices.Contains(except, hold.SaleID) }
	return slices.DeleteFunc([]Hold{{SaleID: "locked"}, {SaleID: "free"}}, isPassedOver), nil
}

func (s twoSales) Submit(ctx context.Context, id string, _ commit.Command) (sale.State, error) {
	s.submitted <- id
	if id == "locked" {
		<-ctx.Done()
	}
	return sale.State{}, ctx.Err()
}

func TestALockedSaleHoldsUpNoOthersExpiry(t *testing.T) {
	sales := twoSales{submitted: make(chan string, 10)}
	x := &expiry{engine: sales, ledger: sales, failures: make(chan error, 1)}
	ctx, stop := context.WithCancel(t.Context())
	for range 3 {
		if err := x.Run(ctx); err != nil {
			t.Errorf("a run waited until the locked sale failed: %v", err)
		}
	}
	stop()
	x.Wait()
	close(sales.submitted)
	steps := map[string]int{}
	for id := range sales.submitted {
		steps[id]++
	}
	if steps["locked"] != 1 || steps["free"] != 3 {
		t.Errorf("the sales had %v steps", steps)
	}
}
