package test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

const unitsPath = "/sales/drop/items/shoe/units"

type unitPage struct {
	Units []struct{ Label, Status string }
	Next  string
}

// numbers makes a file with a line for each number from 0.
func numbers(format string, count int) string {
	var file strings.Builder
	for n := range count {
		fmt.Fprintf(&file, format+"\n", n)
	}
	return file.String()
}

// openListed opens a sale of one item, whose units are in a file.
func (c *cluster) openListed(item, file string, fields ...string) {
	c.t.Helper()
	c.open(0, append(fields, `"items": [{"id": "shoe", `+item+`}]`)...)
	c.expect("200", c.admin(http.MethodPost, unitsPath, file))
}

func (c *cluster) expectUnits(want client.Labels, order client.Order) client.Order {
	c.t.Helper()
	if order.Units != want {
		c.t.Fatalf("got the units %q, want %q", order.Units, want)
	}
	return order
}

func (c *cluster) retire(label string, retired bool) client.Reply {
	return c.admin(http.MethodPatch, unitsPath+"/"+label, fmt.Sprintf(`{"retired": %t}`, retired))
}

func giveUp(buyer, id string) client.Request {
	return client.Request{Method: http.MethodPost, Path: "/v1/orders/" + id + "/cancel", Bearer: bearer(buyer)}
}

func TestLockersGoInOrderAndComeBack(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openListed(`"kind": "numbered"`, "locker,floor,side\n9,1,east\nA/2,1,\n0003,2,west\n4,,\n5,,\n", `"limit": 2`)
		c.expect("200", c.retire("A%2F2", true))
		ann := c.expect("201 won", c.do(claimIn(drop, "ann", "", `{"quantity": 2}`)))
		if !bytes.Contains(ann.Body, []byte(`"units":["9","0003"],"details":{"0003":{"floor":"2","side":"west"},"9":{"floor":"1","side":"east"}}`)) {
			t.Fatalf("got %s", ann.Body)
		}
		c.expectJSON(`{"added": 1, "updated": 1, "unchanged": 1, "warnings": []}`, c.admin(http.MethodPost, unitsPath, "floor;locker\n7;9\n2;0003\n3;6"))
		if got := c.me(drop, "ann").Body; !bytes.Contains(got, []byte(`"9":{"floor":"7","side":"east"}`)) {
			t.Errorf("after a correction: %s", got)
		}
		c.expect("409 conflict", c.retire("9", true))
		c.expect("404 not_found", c.retire("none", true))
		c.expect("409 conflict", c.admin(http.MethodPost, "/sales/drop/items/shoe/stock", `{"add": 1}`))
		c.expectUnits("4", c.win("bob"))
		first := c.admin(http.MethodGet, unitsPath+"?limit=5", "")
		page := decode[unitPage](c, c.expect("200", first))
		if got := fmt.Sprint(page.Units); got != "[{0003 owned} {4 owned} {5 available} {6 available} {9 owned}]" {
			t.Errorf("the first units are %s", first.Body)
		}
		c.expectJSON(`{"units": [{"label": "A/2", "status": "retired", "retired": true, "order": null, "details": {"floor": "1"}}], "next": null}`,
			c.admin(http.MethodGet, unitsPath+"?limit=5&after="+page.Next, ""))
		c.expectUnits("", decode[client.Order](c, c.expect("200", c.do(giveUp("ann", ann.Answer().Order.ID)))))
		c.expectUnits("9", c.win("cat"))
		c.expect("200", c.retire("A%2F2", false))
		c.expectUnits("A/2", c.win("dan"))
		c.expectUnits("9,0003", c.feed()[0].Order)
		c.balanced(3)
	})
}

func TestAnOperatorAssignsAndSwapsEvenWhenSoldOut(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openListed(`"kind": "numbered", "pick": "random"`, "1\n2\n3\n")
		assign := func(buyer, unit string) client.Reply {
			return c.admin(http.MethodPost, "/sales/drop/orders", fmt.Sprintf(`{"buyer": %q, "unit": %q}`, buyer, unit))
		}
		c.expect("200", c.retire("3", true))
		ann := c.expectUnits("2", decode[client.Order](c, c.expect("201", assign("ann", "2"))))
		c.expect("200", assign("ann", "2"))
		c.expect("409 conflict", assign("ann", "1"))
		c.expect("409 conflict", assign("bob", "2"))
		c.expect("409 conflict", assign("bob", "3"))
		c.expect("404 not_found", assign("bob", "4"))
		c.expectUnits("1", c.win("bob"))
		c.expect("409 conflict", c.do(orderRequest(ann.ID, "swap", `{"to": "1"}`)))
		c.expect("409 conflict", c.do(orderRequest(ann.ID, "swap", `{"from": "1", "to": "3"}`)))
		for range 2 {
			c.expectUnits("3", c.act(ann.ID, "swap", `{"from": "2", "to": "3", "restock": false}`))
		}
		c.balanced(0)
		c.expectUnits("2", c.act(ann.ID, "swap", `{"to": "2"}`))
		c.expectUnits("3", c.win("cat"))
		if got := c.history(ann.ID); !slices.Equal(got, []string{"order.confirmed", "order.updated", "order.updated"}) {
			t.Errorf("the events are %v", got)
		}
		c.balanced(0)
	})
}

func TestACodeIsShownOnceConfirmedAndNeverGoesToAnother(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openListed(`"kind": "codes"`, "code,pin\nSECRET-1,pin-1\nSECRET-2,pin-2\n", `"hold_seconds": 600`)
		held := c.expect("201 won", c.claim("ann"))
		c.lapse()
		bob := c.win("bob")
		for _, reply := range []client.Reply{
			held, c.me(drop, "bob"), c.claim("bob"), c.admin(http.MethodGet, "/events", ""), c.admin(http.MethodGet, "/orders/"+bob.ID, ""),
			c.admin(http.MethodGet, "/sales/drop/orders?format=csv", ""), c.get("/v1/sales/drop"),
		} {
			if reply.Status >= 300 || bytes.Contains(reply.Body, []byte("SECRET")) || bytes.Contains(reply.Body, []byte("pin-")) {
				t.Errorf("a held code shows in %s", reply.Body)
			}
		}
		confirm := orderRequest(bob.ID, "confirm", "")
		for _, reply := range together(10, func(int) client.Reply { return c.do(confirm) }) {
			c.expectUnits("SECRET-1", decode[client.Order](c, reply))
		}
		c.expectUnits("", c.feed()[2].Order)
		c.expect("409 conflict", c.do(giveUp("bob", bob.ID)))
		c.act(bob.ID, "cancel", "")
		c.expect("409 conflict", c.retire("SECRET-1", false))
		c.expectUnits("SECRET-2", c.act(held.Answer().Order.ID, "confirm", ""))
		c.expect("409 sold_out", c.claim("cat"))

		more := adminRequest(http.MethodPost, "/sales/drop/items/shoe/codes", `{"count": 5}`)
		more.Key = "once"
		c.expectAll(tally{"200": 3}, together(3, func(int) client.Reply { return c.do(more) }))
		if code := c.act(c.win("cat").ID, "confirm", "").Units; len(code) != 19 {
			t.Errorf("a generated code is %q", code)
		}
		c.balanced(4)
	})
}

func TestAnUploadIsAllOrNothingAndSafeToRepeat(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openListed(`"kind": "codes"`, "C-0")
		codes := sized(49_997, 1497)
		file := numbers("C-%d", codes) + fmt.Sprintf("C-0\nC-7\nC-%d\n", codes-1)
		c.expect("422 invalid", c.admin(http.MethodPost, unitsPath, file+"1.5E+15"))
		c.expectJSON(`{"added": 1, "updated": 1, "unchanged": 0, "warnings": [], "columns": ["Code", "value"], "rows": [["C-0", "5"], ["C-1", ""]]}`,
			c.admin(http.MethodPost, unitsPath+"?dry_run", "Code,value\nC-0,5\nC-1"))
		c.balanced(1)
		warnings := fmt.Sprintf(`["Row %d repeats row 1, and was left out.", "Row %d repeats row 8, and was left out.",
			"Row %d repeats row %d, and was left out."]`, codes+1, codes+2, codes+3, codes)
		for _, added := range []int{codes - 1, 0} {
			c.expectJSON(fmt.Sprintf(`{"added": %d, "updated": 0, "unchanged": %d, "warnings": %s}`, added, codes-added, warnings),
				c.admin(http.MethodPost, unitsPath, file))
		}
		c.balanced(codes)
	})
}

func TestBadListsChangeNothing(t *testing.T) {
	c := start(t, setup{})
	c.openListed(`"kind": "numbered"`, "1\n2\n", `"limit": 500`)
	c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON("counted", 1)))
	post := func(path, body string) client.Request { return adminRequest(http.MethodPost, path, body) }
	form := post(unitsPath, "--x")
	form.Header = http.Header{"Content-Type": {"multipart/form-data"}}
	const invalid = "422 invalid"
	c.refuses([]badInput{
		{post(unitsPath+"?encoding=klingon", "3"), invalid, "encoding"},
		{post(unitsPath+"?colum=a", "3"), invalid, "colum"},
		{post(unitsPath+"?dry_run=perhaps", "3"), invalid, "dry_run"},
		{post(unitsPath+"?column=door", "a,b\n1,2"), invalid, `"a", "b"`},
		{post("/sales/drop/items/hat/units", "3"), "404 not_found", "item"},
		{post("/sales/counted/items/shoe/units", "3"), "409 conflict", "counted"},
		{post("/sales/drop/items/shoe/codes", `{"count": 1}`), "409 conflict", "codes"},
		{post("/sales/drop/items/shoe/codes", `{"count": 200001}`), invalid, "count"},
		{post("/sales/drop/items", `{"id": "a", "kind": "codes", "stock": 5}`), invalid, "stock"},
		{post("/sales/drop/items", `{"id": "a", "pick": "random"}`), invalid, "pick"},
		{post("/sales/drop/roster", "buyer,code\nann,--"), invalid, "row 2"},
		{post("/sales/counted/orders", `{"buyer": "ann", "unit": "1"}`), invalid, "unit"},
		{claimIn(drop, "ann", "", `{"unit": "1"}`), invalid, "unit"},
		{claimIn(drop, "ann", "", `{"quantity": 101}`), invalid, "quantity"},
		{adminRequest(http.MethodPatch, "/sales/drop/items/shoe", `{"kind": "codes"}`), invalid, "kind"},
		{adminRequest(http.MethodPatch, "/sales/drop", `{"audience": "friends"}`), invalid, "audience"},
		{adminRequest(http.MethodGet, "/sales/drop/orders?format=pdf", ""), invalid, "format"},
		{adminRequest(http.MethodGet, "/sales/drop/roster?after=AA", ""), invalid, "after"},
		{form, invalid, "--data-binary"},
	})
}

func TestTenThousandLockersAreEachGivenOnce(t *testing.T) {
	onServers(t, func(t *testing.T, s setup) {
		lockers := sized(10_000, 500)
		s.lanes = 5
		c := start(t, s)
		c.openListed(`"kind": "numbered"`, numbers("%05d", lockers), `"audience": "roster"`)
		c.expect("200", c.admin(http.MethodPost, "/sales/drop/roster", numbers("buyer-%d", 3*lockers)))
		replies := make([]client.Reply, 3*lockers)
		together(200, func(n int) client.Reply {
			for ; n < len(replies); n += 200 {
				replies[n] = c.claim(buyer(n))
			}
			return client.Reply{}
		})
		c.expectAll(tally{"won": lockers, "409 sold_out": 2 * lockers}, replies)
		given := map[client.Labels]bool{"": true}
		for _, reply := range replies {
			given[reply.Answer().Order.Units] = true
		}
		if len(given)-1 != lockers {
			t.Errorf("%d different lockers were given", len(given)-1)
		}
		c.balanced(0)
	})
}

func TestEachLaneStartsWithARange(t *testing.T) {
	c := start(t, setup{lanes: 4})
	c.openListed(`"kind": "numbered"`, numbers("%02d", 100))
	var tens []string
	for _, reply := range c.rush(0, 20) {
		tens = append(tens, string(reply.Answer().Order.Units))
	}
	for _, first := range []string{"00", "25", "50", "75"} {
		if !slices.Contains(tens, first) {
			t.Errorf("nobody got %s: %v", first, tens)
		}
	}
}

func TestAnExportKeepsIdsAndFormulasAsText(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openListed(`"kind": "numbered", "price": 1999`, "locker,floor\n0001,1\n0002,2\n0003,3", `"currency": "CNY"`, `"time_zone": "Asia/Shanghai"`)
		c.expect("200", c.admin(http.MethodPost, "/sales/drop/roster", "学号,姓名\n00123,张三\n9007199254740993,@Zoë"))
		for _, buyer := range []string{"00123", "9007199254740993", "=1+1"} {
			c.win(buyer)
		}
		book, err := excelize.OpenReader(bytes.NewReader(c.expect("200", c.admin(http.MethodGet, "/sales/drop/orders?format=xlsx&limit=1", "")).Body))
		rig.Need(t, err)
		rows, err := book.GetRows("Sheet1")
		rig.Need(t, err)
		for n, want := range []string{
			"buyer name item status units floor quantity total", "00123 张三 shoe confirmed 0001 1 1 19.99",
			"9007199254740993 @Zoë shoe confirmed 0002 2 1 19.99", "=1+1  shoe confirmed 0003 3 1 19.99",
		} {
			if kind, _ := book.GetCellType("Sheet1", fmt.Sprint("B", n+1)); strings.Join(rows[n][1:9], " ") != want || kind != excelize.CellTypeInlineString {
				t.Errorf("row %d is %q, of type %v", n+1, rows[n], kind)
			}
		}
		csv := c.admin(http.MethodGet, "/sales/drop/orders?format=csv", "")
		if !bytes.Contains(csv.Body, []byte(`"'=1+1"`)) || !bytes.Contains(csv.Body, []byte("+08:00")) || csv.Header.Get("Cache-Control") != "no-store" {
			t.Errorf("got %v %s", csv.Header, csv.Body)
		}
	})
}

func TestTheAuditCatchesDamagedUnits(t *testing.T) {
	for damage, says := range map[string]string{
		`UPDATE dibs_orders SET units = '1'`:                         "have the same unit",
		`UPDATE dibs_orders SET units = ''`:                          "lists 0 units",
		`UPDATE dibs_units SET owner = '', turn = 9 WHERE label = 1`: "but the orders name",
		`DELETE FROM dibs_units WHERE label = 2`:                     "does not exist",
		`DELETE FROM dibs_units WHERE label = 3`:                     "make them 0 available",
		`UPDATE dibs_stock SET turn = 4`:                             "turn has passed",
	} {
		c := start(t, setup{})
		c.openListed(`"kind": "numbered"`, "1\n2\n3")
		c.rush(0, 2)
		c.tamper(damage)
		if audit, err := c.next().Audit(t.Context(), drop); err != nil || !strings.Contains(strings.Join(audit.Problems, "\n"), says) {
			t.Errorf("after %q the audit gives %+v, %v", damage, audit, err)
		}
	}
}
