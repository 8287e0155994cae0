package store_test

import (
	"errors"
	"net/url"
	"sync"
	"testing"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
	"dibs/test/rig"
)

// awaitLocker waits until a transaction is held up by a lane's lock.
func (s fixture) awaitLocker() {
	address, err := url.Parse(s.db)
	rig.Need(s.t, err)
	db, err := rig.OpenSQL(*address)
	rig.Need(s.t, err)
	defer func() { _ = db.Close() }()
	s.kind.AwaitLocker(s.t, db, "%FOR UPDATE")
}

func TestWhoeverWaitsForTheLockReadsEverythingAfterIt(t *testing.T) {
	onEach(t, 1, 10, func(t *testing.T, s fixture) {
		if s.kind == rig.SQLite {
			t.Skip("it has one writer")
		}
		var waiter sync.WaitGroup
		defer waiter.Wait()
		var second *sale.Batch
		var failure error
		var stillHeld time.Time
		s.edit(func(batch *sale.Batch) error {
			waiter.Go(func() { second, failure = s.grant(claim("B", "ann", "k", 1)) })
			s.awaitLocker()
			now, err := s.Now(t.Context())
			_, refusal := batch.Claim(claim("A", "ann", "k", 1))
			stillHeld = now
			return errors.Join(err, refusal)
		})
		waiter.Wait()
		rig.Need(t, failure)
		if second.Order("ann", "A") == nil || len(second.Changes.NewOrders) > 0 || second.Available() != 9 {
			t.Errorf("it made %d orders, and saw %d units", len(second.Changes.NewOrders), second.Available())
		}
		if second.Now.Before(stillHeld) {
			t.Errorf("its clock is from %s before it had the lock", stillHeld.Sub(second.Now))
		}
	})
}

func TestTheOrdersOfABuyerInLineCountOnce(t *testing.T) {
	for name, c := range map[string]struct {
		batch  []string
		limit  int64
		served int
	}{
		"also in the batch, and under the limit": {[]string{"ann"}, 2, 1},
		"only in line, and at the limit":         {nil, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, 1, 1, func(t *testing.T, s fixture) {
				terms := s.sale.Terms
				terms.Waitlist = true
				s.edit(func(batch *sale.Batch) error { return batch.Edit(terms) })
				_, err := s.grant(claim("A", "ann", "first", 1), claim("B", "ann", "second", 1))
				rig.Need(t, err)
				terms.Limit = c.limit
				s.edit(func(batch *sale.Batch) error {
					restock := sale.Restock{Key: "more", Item: "shoe", Add: 1}
					return errors.Join(batch.Edit(terms), batch.Restock(restock))
				})
				scope := commit.Scope{Sale: s.sale, Buyers: c.batch, Serve: true}
				batch, err := s.Transact(t.Context(), scope, (*sale.Batch).Serve)
				rig.Need(t, err)
				if got := len(batch.Changes.NewOrders); got != c.served {
					t.Errorf("%d were served, want %d", got, c.served)
				}
			})
		})
	}
}

func TestALongDecisionOutlastsTheLimitForAnIdleTransaction(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the server's limit")
	}
	onEach(t, 1, 10, func(t *testing.T, s fixture) {
		if s.kind == rig.SQLite {
			t.Skip("it has no such limit")
		}
		scope := commit.Scope{Sale: s.sale, Lane: commit.AllLanes, Long: true}
		_, err := s.Transact(t.Context(), scope, func(batch *sale.Batch) {
			time.Sleep(sqldb.FrozenWait + time.Second) // This stands for shuffling millions of entries.
			rig.Need(t, batch.Restock(sale.Restock{Key: "more", Item: "shoe", Add: 1}))
		})
		rig.Need(t, err)
		if available := s.available(); available[0] != 11 {
			t.Errorf("%d are available", available[0])
		}
	})
}
