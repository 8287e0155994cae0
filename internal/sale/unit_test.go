package sale

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// Of 10 units, 6 are sold and 2 of those come back. Each of the 6 then free must be as likely to go next.
func TestARandomPickIsUniform(t *testing.T) {
	const trials = 12_000
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now() //nolint:gosec // seeded on purpose
	var list List
	for n := range 10 {
		list.Rows = append(list.Rows, ListRow{ID: fmt.Sprint(n)})
	}
	firsts, returned := map[Cells]float64{}, 0.0
	for range trials {
		terms := DefaultTerms()
		terms.Title, terms.OpensAt = "Lockers", now.Add(-time.Hour)
		item := Item{ID: "i", Kind: KindNumbered, Pick: PickRandom}
		state, _ := New(Sale{ID: "s", Lanes: 1, Terms: terms, Items: []Item{item}})
		batch, units := NewBatch(state, now, random, Loaded{}), map[UnitKey]*Unit{}
		if _, err := batch.AddUnits("i", list, false); err != nil {
			t.Fatal(err)
		}
		for _, unit := range batch.Changes.Units {
			units[UnitKey{0, unit.Label}] = unit
		}
		batch = NewBatch(batch.State, now, random, Loaded{Units: units})
		claim := func(buyer string) Cells {
			request := Request{Identity: Identity{Buyer: buyer}, Quantity: 1}
			outcome, err := batch.Claim(Claim{Request: request, ID: buyer, ArrivedAt: now})
			if err != nil {
				t.Fatal(err)
			}
			return outcome.Order.Units
		}
		a, b := claim("a"), claim("b")
		for _, buyer := range []string{"c", "d", "e", "f"} {
			claim(buyer)
		}
		batch.Cancel(batch.Order("a", "a"), true)
		batch.Cancel(batch.Order("b", "b"), true)
		if next := claim("g"); next == a || next == b {
			returned++
		}
		firsts[a]++
	}
	chiSquare := 0.0
	for _, row := range list.Rows {
		off := firsts[Cells(row.ID)] - trials/10
		chiSquare += off * off / (trials / 10)
	}
	// Chance passes 27.9, with 9 degrees of freedom, once in a thousand; and so it does a share
	// 0.014 away from a third.
	if share := returned / trials; chiSquare > 27.9 || share < 0.319 || share > 0.348 {
		t.Errorf("the first picks are %v, and a returned unit was next in %.3f of the trials", firsts, share)
	}
}
