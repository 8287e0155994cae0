package test

import (
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

func TestExactlyTheStockSellsToThoseWhoWereTold(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(100)
		replies := c.rush(0, 1000)
		c.expectAll(tally{"won": 100, "409 sold_out": 900}, replies)
		if told, stored := winners(replies), c.owners(); !maps.Equal(told, stored) {
			t.Errorf("told %v, but stored %v", told, stored)
		}
		c.balanced(0)
	})
}

func TestOneBuyersClicksUseOneUnit(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(100)
		c.expectAll(tally{"won": 200}, together(200, func(int) client.Reply { return c.claim("eager") }))
		c.expectAll(tally{"won": 99}, c.rush(0, 99))
		if stored := c.owners(); len(stored) != 100 {
			t.Errorf("%d buyers have an order, want 100", len(stored))
		}
		c.balanced(0)
	})
}

func TestClaimsBeforeOpeningUseNoStock(t *testing.T) {
	c := start(t, setup{})
	c.open(10, `"opens_at": `+c.clock.in(time.Minute))
	c.expectAll(tally{"409 not_open": 1000}, c.rush(0, 1000))
	c.balanced(10)

	c.clock.advance(time.Minute)
	c.expectAll(tally{"won": 10, "409 sold_out": 10}, c.rush(0, 20))
}

// crowd has buyers claim over 100 connections. It calls interrupt in mid-rush,
// once after so many wins, and returns whatever each buyer heard first.
func (c *cluster) crowd(buyers, wins int, interrupt func()) []client.Reply {
	replies := make([]client.Reply, buyers)
	var next, won atomic.Int64
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			for n := int(next.Add(1)) - 1; n < buyers; n = int(next.Add(1)) - 1 {
				replies[n] = c.do(claimBy(buyer(n)))
				if replies[n].Status == http.StatusCreated && won.Add(1) == int64(wins) {
					interrupt()
				}
			}
		})
	}
	wg.Wait()
	return replies
}

func TestAnnouncedOrdersSurviveKill(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		const stock, buyers = 1000, 1500
		s.processes = true
		c := start(t, s)
		c.open(stock)
		announced := winners(c.crowd(buyers, 300, func() {
			for _, n := range c.nodes {
				n.process.Kill()
			}
		}))
		if len(announced) < 300 || len(announced) == stock {
			t.Fatalf("%d won before the kill, which so missed the rush", len(announced))
		}

		c.restart()
		retries := c.rush(0, buyers)
		c.expectAll(tally{"won": stock, "409 sold_out": buyers - stock}, retries)
		stored := c.owners()
		for buyer, id := range announced {
			if stored[buyer] != id {
				t.Errorf("%s was told of %s, but has %q", buyer, id, stored[buyer])
			}
		}
		if !maps.Equal(winners(retries), stored) {
			t.Error("the retries were told other orders than those stored")
		}
		c.balanced(0)
	})
}

func TestARepeatReturnsItsOrderWhateverHappenedSince(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		for name, key := range map[string]string{"with a key": "k1", "without": ""} {
			t.Run(name, func(t *testing.T) {
				c := start(t, s)
				c.open(3, `"limit": 2`)
				claim := claimIn(drop, "ann", key, "")
				first := c.expect("201 won", c.do(claim)).Answer().Order
				for _, change := range []func(){
					func() {},
					func() { c.expectAll(tally{"won": 2, "409 sold_out": 3}, c.rush(0, 5)) },
					func() { c.edit(`"paused": true`) },
					func() { c.edit(`"closes_at": ` + c.clock.in(0)) },
					c.restart,
				} {
					change()
					for range c.nodes {
						if again := c.expect("200 won", c.do(claim)).Answer().Order; again.ID != first.ID {
							t.Fatalf("got order %s, want %s", again.ID, first.ID)
						}
					}
				}
				c.balanced(0)
			})
		}
	})
}

func TestSavingATitleLeavesTheStockAlone(t *testing.T) {
	c := start(t, setup{})
	c.open(10)
	c.expectAll(tally{"won": 4}, c.rush(0, 4))
	c.edit(`"title": "New"`)
	c.expect("200", c.admin(http.MethodPatch, "/sales/drop/items/shoe", `{"title": "New"}`))
	// An editor that sends back all that it read is refused, not obeyed.
	c.expect("422 invalid", c.admin(http.MethodPatch, "/sales/drop", `{"items": [{"id": "shoe", "stock": 10}]}`))
	c.expect("422 invalid", c.admin(http.MethodPatch, "/sales/drop/items/shoe", `{"stock": 10}`))
	c.balanced(6)
}

func TestAReturnedUnitSellsOnceMore(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(20)
		c.expectAll(tally{"won": 20, "409 sold_out": 80}, c.rush(0, 100))
		c.expect("200", c.admin(http.MethodPost, "/orders/"+c.orders()[0].ID+"/cancel", ""))
		for _, n := range c.nodes {
			rig.Await(t, "the unit is on show", func() bool { return c.status(n).Items[0].Available == 1 })
		}
		c.expectAll(tally{"won": 1, "409 sold_out": 99}, c.rush(100, 100))
		c.balanced(0)
	})
}
