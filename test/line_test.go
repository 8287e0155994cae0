package test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dibs/internal/tools/client"
	"dibs/internal/web/draw"
	"dibs/test/rig"
)

func (c *cluster) join(buyer string, quantity int) client.Answer {
	c.t.Helper()
	return c.expect("202 waiting", c.insist(claimIn(drop, buyer, "", fmt.Sprintf(`{"quantity": %d}`, quantity)))).Answer()
}

func leave(sale, buyer string) client.Request {
	return client.Request{Method: http.MethodDelete, Path: "/v1/sales/" + sale + "/me/entry", Bearer: bearer(buyer)}
}

// served waits until a buyer in the line has an order.
func (c *cluster) served(buyer string) client.Order {
	c.t.Helper()
	rig.Await(c.t, buyer+" is served", func() bool { return told(c.me(drop, buyer)) == "200 won" })
	orders := c.me(drop, buyer).Answer().Orders
	return orders[len(orders)-1]
}

func (c *cluster) expectLost(code, buyer string) {
	c.t.Helper()
	rig.Await(c.t, buyer+" has lost by "+code, func() bool { return c.me(drop, buyer).Answer().Code == code })
}

// drawn waits for a sale's draw.
func (c *cluster) drawn(sale string) (record draw.Record) {
	c.t.Helper()
	rig.Await(c.t, "the draw is made", func() bool {
		record, _ = draw.Read(bytes.NewReader(c.get("/v1/sales/" + sale + "/draw").Body))
		return record.Seed != nil
	})
	return record
}

func (c *cluster) drawIn(d time.Duration) string {
	return `"entry_opens_at": ` + c.clock.in(-time.Hour) + `, "opens_at": ` + c.clock.in(d)
}

func TestAWaitingListServesTheNextBeforeAnyNewcomer(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(1, `"waitlist": true`)
		a := c.win("a")
		if b, cat := c.join("b", 1), c.join("c", 1); b.Position != 1 || cat.Position != 2 || c.join("b", 1).Entry != b.Entry {
			t.Fatalf("got %+v and %+v", b, cat)
		}
		c.act(a.ID, "cancel", "")
		c.act(c.served("b").ID, "cancel", "")
		c.expectAll(tally{"202 waiting": 20}, c.rush(0, 20))
		if got := c.history(c.served("c").ID); !slices.Equal(got, []string{"order.confirmed"}) || told(c.me(drop, "b")) != "200 lost" {
			t.Errorf("the events are %v, and b is %s", got, c.me(drop, "b").Body)
		}
		c.edit(`"closes_at": ` + c.clock.in(time.Second))
		c.clock.advance(time.Second)
		c.expectLost("closed", buyer(0))
		c.edit(`"closes_at": null`)
		c.expect("200", c.admin(http.MethodPost, "/sales/drop/items/shoe/stock", `{"add": 1}`))
		c.win("late")
		c.balanced(0)
	})
}

func TestALineNeverStallsBehindThoseWhoDoNotPay(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openPaid(10, c.drawIn(time.Minute))
		byNumber := map[int64]string{}
		for n, reply := range c.rush(0, 40) {
			byNumber[c.expect("202 waiting", reply).Answer().Entry] = buyer(n)
		}
		c.stop() // the draw is made after downtime, too
		c.clock.advance(time.Minute)
		c.start()
		for place, e := range c.drawn(drop).Entries {
			switch who := byNumber[e.Number]; {
			case place >= 30:
				c.expectLost("sold_out", who)
			case place >= 20:
				c.act(c.served(who).ID, "confirm", "")
			default:
				if order := c.served(who); !order.ExpiresAt.Equal(c.clock.Now().Add(hold)) {
					t.Fatalf("place %d has %+v", place+1, order)
				}
				if place%10 == 9 {
					c.clock.advance(hold)
				}
			}
		}
		rig.Await(t, "the status shows it", func() bool { return c.status(c.next()).Items[0].Serving == 30 })
		c.expect("409 sold_out", c.claim("late"))
		c.balanced(0)
	})
}

func TestADrawThatIsPausedForWantOfStockKeepsEveryPlace(t *testing.T) {
	c := start(t, setup{})
	c.open(0, c.drawIn(time.Minute))
	c.join("ann", 1)
	c.edit(`"paused": true`)
	c.clock.advance(time.Minute)
	c.drawn(drop)
	c.expect("200", c.admin(http.MethodPost, "/sales/drop/items/shoe/stock", `{"add": 1}`))
	c.edit(`"paused": false`)
	c.served("ann")
}

func TestALargeEntryIsPassedOverAndKeepsItsPlace(t *testing.T) {
	c := start(t, setup{})
	c.openListed(`"kind": "numbered"`, "1\n2\n3", `"waitlist": true`, `"limit": 3`)
	first := []client.Order{c.win("a"), c.win("b"), c.win("c")}
	c.join("two", 2)
	c.join("one", 1)
	c.join("last", 1)
	c.expect("409 conflict", c.do(claimIn(drop, "two", "", `{"quantity": 3}`)))
	c.act(first[0].ID, "cancel", "")
	c.expectUnits("1", c.served("one"))
	c.edit(`"paused": true`)
	c.act(first[1].ID, "cancel", "")
	c.act(first[2].ID, "cancel", "")
	c.balanced(2)
	c.edit(`"paused": false`)
	c.expectUnits("2,3", c.served("two"))
	if got := c.admin(http.MethodGet, "/sales/drop/entries?format=csv", "").Body; !bytes.Contains(got, []byte(`"3","last","","shoe","1","3","waiting"`)) {
		t.Errorf("the export is %s", got)
	}
	c.balanced(0)
}

func TestAPaceIsSharedByAllNodesAndCanBeChanged(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(15, `"pace": 10`)
		c.expectAll(tally{"202 waiting": 20}, c.rush(0, 20))
		for _, step := range []struct {
			pace string
			sold int64
		}{{"10", 1}, {"10", 2}, {"30", 3}, {"30", 6}} {
			rig.Await(t, "the line is served", func() bool { return c.item().Confirmed >= step.sold })
			if c.edit(`"pace": ` + step.pace); c.item().Confirmed != step.sold {
				t.Fatalf("%d are sold, want %d", c.item().Confirmed, step.sold)
			}
			c.clock.advance(100 * time.Millisecond)
		}
		c.edit(`"pace": null`)
		rig.Await(t, "the rest is served", func() bool { return c.item().Confirmed == 15 })
		c.expectAll(tally{"won": 15, "409 sold_out": 5}, c.rush(0, 20))
		c.balanced(0)
	})
}

func TestADrawGivesEachBuyerOneChanceAndCanBeChecked(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(1, c.drawIn(time.Minute), `"waitlist": true`)
		url := c.nodes[0].URL + "/v1/sales/drop/draw"
		stops(t, "not been made", "verify-draw", url)
		c.expectAll(tally{"202 waiting": 10}, together(10, func(int) client.Reply { return c.claim("ann") }))
		ann := c.join("ann", 1)
		c.join("bob", 1)
		c.join("cat", 1)
		for _, who := range []string{"ann", "ann", "bob", "nobody"} {
			c.expect("204", c.do(leave(drop, who)))
		}
		c.expectLost("withdrawn", "ann")
		if again := c.join("ann", 1); again.Entry != 1 || again.Position != 0 || c.status(c.next()).Phase != "entry" {
			t.Errorf("rejoining gives %+v", again)
		}
		c.clock.advance(time.Minute)
		c.join("late", 1)
		record := c.drawn(drop)
		if late := c.join("late", 1); late.Entry != 4 || late.Position != 3 || len(record.Entries) != 3 || !slices.Contains(record.Entries, draw.DrawnEntry{Number: 2, Item: "shoe", Quantity: 1, Withdrawn: true}) {
			t.Errorf("the late entry is %+v, and the record %+v", late, record)
		}

		saved := filepath.Join(t.TempDir(), "draw.json")
		rig.Need(t, os.WriteFile(saved, c.get("/v1/sales/drop/draw").Body, 0o600))
		for _, source := range []string{url, saved} {
			if got := dibs(t, "verify-draw", source, "--commitment", ann.Commitment, "--entry", "1"); got.status != 0 || !strings.Contains(got.stdout, "Entry 1, for 1 of shoe, has position") {
				t.Errorf("got %+v", got)
			}
		}
		stops(t, "not the one given", "verify-draw", saved, "--commitment", "00")
		stops(t, "entry 4 is not among", "verify-draw", saved, "--entry", "4")
		c.expect("409 conflict", c.admin(http.MethodPatch, "/sales/drop", `{"opens_at": `+c.clock.in(time.Hour)+`}`))
		c.expect("409 conflict", c.admin(http.MethodPatch, "/sales/drop", `{"entry_opens_at": null}`))
		rig.Await(t, "the first is served", func() bool { return c.item().Confirmed == 1 })
		c.balanced(0)
	})
}

func TestBadLinesAreRefused(t *testing.T) {
	c := start(t, setup{lanes: 2})
	c.open(1)
	create := func(fields string) client.Request {
		return adminRequest(http.MethodPost, "/sales", c.saleJSON("new", 1, `"lanes": 1`, fields))
	}
	const invalid = "422 invalid"
	c.refuses([]badInput{
		{create(`"entry_opens_at": ` + c.clock.in(0)), invalid, "entry_opens_at"},
		{create(`"pace": 0`), invalid, "pace"},
		{create(`"pace": -1`), invalid, "pace"},
		{create(`"lanes": 2, "pace": 5`), invalid, "lanes"},
		{create(`"lanes": 0`), invalid, "lanes"},
		{create(`"lanes": 65`), invalid, "lanes"},
		{adminRequest(http.MethodPatch, "/sales/drop", `{"waitlist": true}`), invalid, "lanes"},
		{client.Request{Method: http.MethodGet, Path: "/v1/sales/drop/draw"}, "404 not_found", "no draw"},
	})
}

func TestThereIsOneDrawThoughANodeIsKilledAtTheOpening(t *testing.T) {
	slow(t)
	onServers(t, func(t *testing.T, s setup) {
		server := startRedis(t)
		s.nodes, s.processes, s.flags = 3, true, []string{"--redis", redisURL(server)}
		c := start(t, s)
		c.open(100, c.drawIn(time.Hour))
		entries := c.crowd(5000, 0, nil)
		c.expectAll(tally{"202 waiting": 5000}, entries)
		// The node that hears of the opening first is the one that begins the draw.
		first, db := c.nodes[0], c.sql()
		c.expect("200", c.doOn(first, adminRequest(http.MethodPatch, "/sales/drop", `{"opens_at": `+c.clock.in(0)+`}`)))
		rig.Await(t, "the draw has begun", func() bool {
			var line string
			return db.QueryRow(`SELECT line FROM dibs_lanes FOR UPDATE NOWAIT`).Scan(&line) != nil || strings.Contains(line, "drawn")
		})
		first.stop()
		c.nodes = c.nodes[1:]
		record := c.drawn(drop)
		rig.Need(t, record.Verify(entries[0].Answer().Commitment))
		rig.Await(t, "the winners are served", func() bool { return c.item().Available == 0 })
		owners := c.owners()
		for n, reply := range entries {
			drawn := slices.ContainsFunc(record.Entries[:100], func(e draw.DrawnEntry) bool { return e.Number == reply.Answer().Entry })
			if drawn != (owners[buyer(n)] != "") {
				t.Fatalf("%s has the order %q, but drawn is %t", buyer(n), owners[buyer(n)], drawn)
			}
		}
		if other := c.drawn(drop); !slices.Equal(other.Entries, record.Entries) || batches(t, server) == 0 {
			t.Error("the nodes have different records, or no entry went through Redis")
		}
		c.balanced(0)
	})
}

func TestTheAuditCatchesSomebodyPassedOver(t *testing.T) {
	for damage, says := range map[string]string{
		`UPDATE dibs_entries SET place = 3 - place WHERE place < 3`: "not where the committed seed puts it",
		`UPDATE dibs_entries SET left_at = 2 WHERE place = 1`:       "waited before it",
		`UPDATE dibs_entries SET id = 'other' WHERE place = 2`:      "a newcomer got an order",
		`DELETE FROM dibs_entries WHERE number = 3`:                 "but 2 are stored",
	} {
		c := start(t, setup{})
		c.open(2, c.drawIn(time.Minute), `"waitlist": true`)
		c.rush(0, 3)
		c.clock.advance(time.Minute)
		rig.Await(t, "two are served", func() bool { return c.item().Confirmed == 2 })
		c.tamper(damage)
		if audit, err := c.next().Audit(t.Context(), drop); err != nil || !strings.Contains(strings.Join(audit.Problems, "\n"), says) {
			t.Errorf("after %q the audit gives %+v, %v", damage, audit, err)
		}
	}
}

func TestADrawCanBeRehearsed(t *testing.T) {
	report, status := rehearsal(t, "--draw")
	if last := report.Promises[len(report.Promises)-1]; status != 0 || report.Orders != 100 || last.Name != "The draw decides" || report.Outcomes["waiting"] < 600 {
		t.Errorf("exit status %d, report %+v", status, report)
	}
}
