package test

import (
	"fmt"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"dibs/internal/app"
	"dibs/internal/tools/client"
	"dibs/test/rig"
)

func TestAQuantityMayNeedSeveralLanes(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(16, `"limit": 20`)
		wants := func(buyer string, quantity int) client.Reply {
			return c.insist(claimIn(drop, buyer, "", fmt.Sprintf(`{"quantity": %d}`, quantity)))
		}
		c.expect("409 not_enough", wants("ann", 17))
		c.expect("201 won", wants("ann", 7))
		c.expectAll(tally{"won": 2, "409 not_enough": 28}, together(30, func(n int) client.Reply { return wants(buyer(n), 4) }))
		c.balanced(1)
		c.expect("201 won", c.claim("last"))
		c.balanced(0)
	})
}

func TestOneBuyerRacingOnAllNodesKeepsToTheLimit(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(1000, `"limit": 3`)
		for round := range 10 {
			c.expectAll(tally{"won": 3, "409 limit_reached": 17}, together(20, func(n int) client.Reply {
				return c.insist(claimIn(drop, buyer(round), fmt.Sprint(n), ""))
			}))
		}
		c.balanced(970)
	})
}

func TestWhatOneNodeDidAnotherKnowsAtOnce(t *testing.T) {
	onServers(t, func(t *testing.T, s setup) {
		c := start(t, s)
		a, b := c.nodes[0], c.nodes[1]
		for n := range 10 {
			id := fmt.Sprint("sale-", n)
			claim := func(on *node, buyer string) client.Reply { return c.doOn(on, claimIn(id, buyer, "", "")) }
			change := func(method, path, body string) client.Reply {
				return c.doOn(a, adminRequest(method, "/sales"+path, body))
			}
			c.expect("404 not_found", claim(b, "ann"))
			c.expect("201", change(http.MethodPost, "", c.saleJSON(id, 0, `"paused": true`)))
			c.expect("409 paused", claim(b, "ann"))
			c.expect("200", change(http.MethodPatch, "/"+id, `{"paused": false}`))
			c.expect("409 sold_out", claim(b, "ann"))

			// To b the sale looks sold out throughout.
			c.expect("200", change(http.MethodPost, "/"+id+"/items/shoe/stock", `{"add": 1}`))
			c.expect("201 won", claim(a, "ann"))
			c.expect("200 won", claim(b, "ann"))
			c.expect("200", change(http.MethodPost, "/"+id+"/items/shoe/stock", `{"add": 2}`))
			c.expect("201 won", claim(b, "bob"))
			c.expect("201 won", claim(a, "cat"))
			c.expect("200 won", c.doOn(b, meRequest(id, "cat")))
		}
	})
}

func TestANodeGoesByTheLedgersClock(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		skew := 61 * time.Second
		s.configure = func(cfg *app.Config) {
			own := skew
			cfg.Clock, cfg.LedgerClock, skew = func() time.Time { return time.Now().Add(own) }, nil, -skew
		}
		c := start(t, s)
		c.open(10, `"closes_at": `+c.clock.in(50*time.Second), `"opens_at": `+c.clock.in(-time.Second), `"hold_seconds": 50`)
		c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON("later", 1, `"opens_at": `+c.clock.in(50*time.Second))))
		for i, n := range c.nodes {
			c.expect("409 not_open", c.doOn(n, claimIn("later", "ann", "", "")))
			order := c.expect("201 won", c.doOn(n, claimBy(buyer(i)))).Answer().Order
			shown := decode[struct{ Now time.Time }](c, c.doOn(n, client.Request{Method: http.MethodGet, Path: "/v1/time"})).Now
			if time.Since(order.CreatedAt).Abs() > 20*time.Second || time.Since(shown).Abs() > 20*time.Second || c.status(n).Phase != "open" {
				t.Errorf("node %d made an order at %v, and says that it is %v and %s", i, order.CreatedAt, shown, c.status(n).Phase)
			}
		}
		c.balanced(10 - len(c.nodes))
	})
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	onServers(t, func(t *testing.T, s setup) {
		s.db = ledgers.New(t, s.ledger)
		startTogether := func() {
			together(5, func(int) client.Reply {
				n, err := app.Start(t.Context(), app.Config{
					Listen: "127.0.0.1:0", Storage: app.Storage{DB: s.db}, DBConnections: 6, Log: slog.New(slog.DiscardHandler),
					Secrets: app.Secrets{AdminKey: rig.AdminKey, BuyerSecret: rig.BuyerSecret},
				})
				if err == nil {
					err = n.Close()
				}
				if err != nil {
					t.Error(err)
				}
				return client.Reply{}
			})
		}
		startTogether()
		// Again, as for an upgrade, when the table of migrations is there already.
		c := &cluster{t: t, storage: app.Storage{DB: s.db}}
		c.tamper(`DELETE FROM dibs_migrations WHERE version_id > 0`)
		if s.ledger == rig.PostgreSQL {
			c.tamper(`CREATE SCHEMA kept; ALTER TABLE dibs_migrations SET SCHEMA kept; DROP SCHEMA public CASCADE; ALTER SCHEMA kept RENAME TO public`)
		}
		startTogether()
		var runs int
		rig.Need(t, c.sql().QueryRow(`SELECT COUNT(*) FROM dibs_migrations WHERE version_id = 1`).Scan(&runs))
		if runs != 1 {
			t.Errorf("the first migration ran %d times", runs)
		}
	})
}
