package store_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"

	"dibs/internal/app"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
	"dibs/test/rig"
)

// A store that is closed keeps nothing of its tail, so opening it again is what follows a kill -9.
func TestEveryOrderIsFoundWhereverTheTailWasWhenTheNodeDied(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills the tail twice, and has one goroutine")
	}
	s := open(t, rig.SQLite, 4, 1_000_000)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded
	var buyers []string
	sell := func(count int) {
		for range count / 1000 {
			var claims []sale.Claim
			for range 1000 {
				buyer := fmt.Sprint("b", random.Uint64())
				claims = append(claims, claim(fmt.Sprintf("%09d", len(buyers)), buyer, "key", 1))
				buyers = append(buyers, buyer)
			}
			if random.IntN(8) == 0 {
				// A batch that is rolled back leaves rows in the tail, with serials that the next one uses again.
				_, err := s.grantIn(commit.AllLanes, append(claims[:500:500], claim(claims[0].ID, "twin", "", 1)))
				if !errors.Is(err, commit.ErrRejected) {
					t.Fatalf("two orders with one id give %v", err)
				}
				random.Shuffle(len(claims), func(i, j int) { claims[i], claims[j] = claims[j], claims[i] })
			}
			_, err := s.grantIn(commit.AllLanes, claims)
			rig.Need(t, err)
		}
	}
	findAll := func(when string) {
		records, err := s.Records(t.Context(), s.sale, buyers)
		rig.Need(t, err)
		for _, buyer := range buyers {
			if orders := records[buyer].Orders; len(orders) != 1 {
				t.Fatalf("%s, %s has %d orders", when, buyer, len(orders))
			}
		}
	}
	overfill := func() {
		claims := []sale.Claim{claim("twin", "first", "", 1), claim("twin", "second", "", 1)}
		for n := range 70_000 {
			claims = append(claims, claim(fmt.Sprint("lost", n), fmt.Sprint("lost", n), "", 1))
		}
		for range 3 {
			if _, err := s.grantIn(commit.AllLanes, claims); !errors.Is(err, commit.ErrRejected) {
				t.Fatalf("two orders with one id give %v", err)
			}
		}
	}
	for _, count := range []int{75_000, 100_000, 1000} {
		when := fmt.Sprint("with ", count, " new orders") // The first run is then half stored, or all stored.
		sell(count)
		if count == 1000 {
			overfill()
			sell(count)
		}
		findAll(when)
		rig.Need(t, s.Close())
		opts := sqldb.Options{Log: slog.New(slog.DiscardHandler)}
		var err error
		s.Store, err = app.Storage{Data: s.data}.OpenLedger(t.Context(), opts)
		rig.Need(t, err)
		rig.Need(t, s.CompleteIndex(t.Context()))
		findAll("after dying " + when)
	}
	rig.Need(t, s.Close())
}
