package test

import (
	"net/http"
	"slices"
	"testing"
	"time"
)

func TestASaleReadsBackAsWritten(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		const saleRules = `"ranked": true, "beacon": false, "redeem": false, "payment": [],
		"groups": [{"id": "members", "title": "会员", "opens_at": "2127-03-01T03:00:00Z", "priority": 0}]`
		const itemRules = `"groups": ["members"], "limit": 1, "opens_at": "2127-03-01T05:00:00Z", "closes_at": "2127-03-01T09:00:00Z",
		"releases": [{"at": "2127-03-01T06:00:00Z", "units": 100}]`
		c.expect("201", c.admin(http.MethodPost, "/sales", `{`+saleRules+`,
		"id": "drop", "title": "春季 <b>drop</b>", "description": "Two\nlines", "image": "https://shop.example/a.png",
		"opens_at": "2127-03-01T12:00:00+08:00", "closes_at": "2127-03-02T00:00:00Z", "time_zone": "Asia/Shanghai",
		"hold_seconds": 600, "currency": "CNY", "checkout_url": "https://shop.example/pay/{order}",
		"logo": "https://shop.example/logo.png", "accent": "#F60", "terms_url": "https://shop.example/terms",
		"sign_in": ["email"], "email_domains": ["example.edu"], "challenge": 500, "notify": true, "mail_language": "zh",
		"limit": 2, "notice": "Soon", "items": [{"id": "size-42", "title": "Size 42", "price": 129900, "stock": 500, "description": "Red", `+itemRules+`}]}`))
		c.restart()
		const facts = saleRules + `, "id": "drop", "title": "春季 <b>drop</b>", "description": "Two\nlines", "image": "https://shop.example/a.png",
		"opens_at": "2127-03-01T04:00:00Z", "closes_at": "2127-03-02T00:00:00Z", "time_zone": "Asia/Shanghai",
		"hold_seconds": 600, "currency": "CNY", "checkout_url": "https://shop.example/pay/{order}",
		"logo": "https://shop.example/logo.png", "accent": "#F60", "terms_url": "https://shop.example/terms", "currency_decimals": 2,
		"limit": 2, "paused": false, "notice": "Soon", "sign_in_url": null, "entry_opens_at": null, "pace": null, "waitlist": false, "audience": "anyone", "lanes": 1, "rehearsal": false,
		"sign_in": ["email"], "email_domains": ["example.edu"], "challenge": 500, "notify": true, "mail_language": "zh"`
		const item = itemRules + `, "id": "size-42", "title": "Size 42", "display_name": "Size 42", "price": 129900, "kind": "counted", "pick": "in_order", "image": null, "description": "Red"`
		c.expectJSON(`{`+facts+`, "revision": 0, "items": [{`+item+`}]}`, c.get("/v1/sales/drop"))
		c.expectJSON(`{`+facts+`, "items": [{`+item+`, "total": 500, "available": 400, "held": 0, "confirmed": 0, "retired": 100, "scheduled": 100}]}`,
			c.admin(http.MethodGet, "/sales/drop", ""))
		c.expectJSON(`{"phase": "upcoming", "opens_at": "2127-03-01T04:00:00Z", "closes_at": "2127-03-02T00:00:00Z", "notice": "Soon", "revision": 0, "drawn": false,
		"items": [{"id": "size-42", "available": 400, "may_return": true, "serving": 0, "next_release_at": "2127-03-01T06:00:00Z"}]}`, c.get("/v1/sales/drop/status"))
		c.expectJSON(`{"now": `+c.clock.in(0)+`}`, c.get("/v1/time"))
		c.expectJSON(`{"status": "ok"}`, c.get("/healthz"))
		c.expect("409 conflict", c.admin(http.MethodPost, "/sales", c.saleJSON(drop, 1)))
	})
}

func TestAnOrderHasEveryField(t *testing.T) {
	t.Parallel()
	c := start(t, setup{})
	c.open(5, `"limit": 2`)
	won := c.do(claimIn(drop, "ann", "", `{"quantity": 2}`))
	id := won.Answer().Order.ID
	if len(id) != 26 {
		t.Errorf("the id %q is no ULID", id)
	}
	order := `{"id": "` + id + `", "sale": "drop", "item": "shoe", "buyer": "ann", "quantity": 2, "status": "confirmed", "units": [],
		"amount": 0, "currency": null, "created_at": ` + c.clock.in(0) + `, "expires_at": null, "paid_at": null, "payment_ref": null,
		"refunds": [], "redeemed_at": null}`
	c.expectJSON(`{"state": "won", "order": `+order+`}`, won)
	c.expectJSON(order, c.admin(http.MethodGet, "/orders/"+id, ""))
	eligible := `{"opens_at": ` + c.clock.in(-time.Hour) + `, "items": ["shoe"]}`
	c.expectJSON(`{"state": "won", "orders": [`+order+`], "position": null, "code": null, "eligible": `+eligible+`}`, c.me(drop, "ann"))
}

func TestOnlyARehearsalIsDeletedWithItsOrders(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(1, `"rehearsal": true`)
		order := c.expect("201 won", c.claim("ann")).Answer().Order
		c.expect("204", c.admin(http.MethodDelete, "/sales/drop", ""))
		c.expect("404 not_found", c.claim("ann"))
		c.expect("404 not_found", c.admin(http.MethodGet, "/orders/"+order.ID, ""))

		// A sale that takes over the id inherits nothing.
		c.open(1)
		c.expect("201 won", c.claim("ann"))
		c.expect("409 conflict", c.admin(http.MethodDelete, "/sales/drop", ""))
		c.balanced(0)
	})
}

// walk follows a list two at a time, and returns the ids in it.
func (c *cluster) walk(path string) (ids []string) {
	c.t.Helper()
	type thing struct{ ID string }
	for after := ""; ; {
		page := decode[struct {
			Sales, Orders []thing
			Next          *string
		}](c, c.expect("200", c.admin(http.MethodGet, path+"limit=2&after="+after, "")))
		for _, one := range slices.Concat(page.Sales, page.Orders) {
			ids = append(ids, one.ID)
		}
		if page.Next == nil {
			return ids
		}
		after = *page.Next
	}
}

func TestListsPageAndFilter(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(10, `"limit": 10`)
		for _, id := range []string{"b", "e", "a"} {
			c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON(id, 1)))
		}
		var ids []string
		for _, name := range []string{"ann", "bob", "ann", "ann", "cat"} {
			ids = append(ids, c.do(claimIn(drop, name, buyer(len(ids)), "")).Answer().Order.ID)
		}
		c.expect("200", c.admin(http.MethodPost, "/orders/"+ids[2]+"/cancel", ""))
		for path, want := range map[string][]string{
			"/sales?":                                        {"a", "b", "drop", "e"},
			"/sales/drop/orders?":                            ids,
			"/sales/drop/orders?buyer=ann&":                  {ids[0], ids[2], ids[3]},
			"/sales/drop/orders?status=cancelled&":           {ids[2]},
			"/sales/drop/orders?buyer=ann&status=confirmed&": {ids[0], ids[3]},
			"/sales/a/orders?":                               nil,
		} {
			if got := c.walk(path); !slices.Equal(got, want) {
				t.Errorf("%s lists %v, want %v", path, got, want)
			}
		}
	})
}
