package test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dibs/test/rig"
)

func TestAnErasedBuyerIsNowhereInTheLedger(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openPaid(3, `"waitlist": `+map[bool]string{true: "true", false: "false"}[s.lanes == 1])
		c.enrol("buyer,name,code\nprivate-1,Private Person,private-code\nprivate-2,,")
		c.expect("204", c.admin(http.MethodDelete, rosterPath+"/private-2", ""))
		for _, who := range []string{"private-1", "private-2", "private-3", "private-4"} {
			if order := c.insist(claimIn(drop, who, "private-key", "")).Answer().Order; order.ID != "" {
				c.act(order.ID, "confirm", `{"payment_ref": "private-payment"}`)
			}
		}
		o := c.owner()
		rig.Await(t, "the history has the removal", func() bool { return strings.Contains(o.get("/admin/history").page, "private-2") })
		o.post(dropPage+"/erase", "sure", "yes").sees(409, "has closed")
		c.edit(`"closes_at": ` + c.clock.in(0))
		before := c.item()
		o.post(dropPage+"/erase", "sure", "yes").sees(200, "Done.")
		c.expect("200", c.admin(http.MethodPost, "/sales/drop/erase", ""))
		c.expect("409 conflict", c.admin(http.MethodPatch, "/sales/drop", `{"closes_at": null}`))
		c.expect("409 conflict", c.do(orderRequest(c.orders()[0].ID, "cancel", "")))
		if c.balanced(0); c.item() != before || len(c.feed()) != 6 {
			t.Errorf("%+v became %+v", before, c.item())
		}

		everything := c.admin(http.MethodGet, "/events", "").Body
		tables := map[rig.Kind]string{
			rig.SQLite:     `SELECT name FROM sqlite_master WHERE type = 'table'`,
			rig.PostgreSQL: `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`, rig.MySQL: `SHOW TABLES`,
		}[s.ledger]
		for _, table := range c.cells(tables) {
			everything = append(everything, strings.Join(c.cells(`SELECT * FROM `+table), " ")...)
		}
		c.stop()
		files, _ := filepath.Glob(c.storage.LedgerPath() + "*")
		for _, name := range files {
			data, err := os.ReadFile(name)
			rig.Need(t, err)
			everything = append(everything, data...)
		}
		if found := regexp.MustCompile(`(?i)private.{0,20}`).Find(everything); found != nil || !bytes.Contains(everything, []byte("olga")) {
			t.Errorf("the ledger still has %q", found)
		}
	})
}
