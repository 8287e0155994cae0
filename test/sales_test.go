package test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// expectJSON compares a whole body, whatever its layout.
func (c *cluster) expectJSON(want string, reply client.Reply) {
	c.t.Helper()
	var wanted, got any
	rig.Need(c.t, json.Unmarshal([]byte(want), &wanted))
	if json.Unmarshal(reply.Body, &got) != nil || !reflect.DeepEqual(got, wanted) {
		c.t.Fatalf("got %s\nwant %s", reply.Body, want)
	}
}

func TestASaleReadsBackAsWritten(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.expect("201", c.admin(http.MethodPost, "/sales", `{
		"id": "drop", "title": "春季 <b>drop</b>", "description": "Two\nlines", "image": "https://shop.example/a.png",
		"opens_at": "2127-03-01T12:00:00+08:00", "closes_at": "2127-03-02T00:00:00Z", "time_zone": "Asia/Shanghai",
		"hold_seconds": 600, "currency": "CNY", "checkout_url": "https://shop.example/pay/{order}",
		"limit": 2, "notice": "Soon", "items": [{"id": "size-42", "title": "Size 42", "price": 129900, "stock": 500}]}`))
		c.restart()
		const facts = `"id": "drop", "title": "春季 <b>drop</b>", "description": "Two\nlines", "image": "https://shop.example/a.png",
		"opens_at": "2127-03-01T04:00:00Z", "closes_at": "2127-03-02T00:00:00Z", "time_zone": "Asia/Shanghai",
		"hold_seconds": 600, "currency": "CNY", "checkout_url": "https://shop.example/pay/{order}",
		"limit": 2, "paused": false, "notice": "Soon", "sign_in_url": null, "entry_opens_at": null, "pace": null, "waitlist": false, "audience": "anyone", "lanes": 1, "rehearsal": false`
		const item = `"id": "size-42", "title": "Size 42", "price": 129900, "kind": "counted", "pick": "in_order"`
		c.expectJSON(`{`+facts+`, "items": [{`+item+`}]}`, c.get("/v1/sales/drop"))
		c.expectJSON(`{`+facts+`, "items": [{`+item+`, "total": 500, "available": 500, "held": 0, "confirmed": 0, "retired": 0}]}`,
			c.admin(http.MethodGet, "/sales/drop", ""))
		c.expectJSON(`{"phase": "upcoming", "opens_at": "2127-03-01T04:00:00Z", "closes_at": "2127-03-02T00:00:00Z", "notice": "Soon", "revision": 0, "drawn": false,
		"items": [{"id": "size-42", "available": 500, "may_return": false, "serving": 0}]}`, c.get("/v1/sales/drop/status"))
		c.expectJSON(`{"now": `+c.clock.in(0)+`}`, c.get("/v1/time"))
		c.expect("409 conflict", c.admin(http.MethodPost, "/sales", c.saleJSON(drop, 1)))
	})
}

func TestAnOrderHasEveryField(t *testing.T) {
	c := start(t, setup{})
	c.open(5, `"limit": 2`)
	won := c.do(claimIn(drop, "ann", "", `{"quantity": 2}`))
	id := won.Answer().Order.ID
	if len(id) != 26 {
		t.Errorf("the id %q is no ULID", id)
	}
	order := `{"id": "` + id + `", "sale": "drop", "item": "shoe", "buyer": "ann", "quantity": 2, "status": "confirmed", "units": [],
		"amount": 0, "currency": null, "created_at": ` + c.clock.in(0) + `, "expires_at": null, "paid_at": null, "payment_ref": null}`
	c.expectJSON(`{"state": "won", "order": `+order+`}`, won)
	c.expectJSON(order, c.admin(http.MethodGet, "/orders/"+id, ""))
	c.expectJSON(`{"state": "won", "orders": [`+order+`], "position": null, "code": null}`, c.me(drop, "ann"))
}

func TestOnlyWhatIsPublicMayBeCached(t *testing.T) {
	c := start(t, setup{})
	c.open(1)
	for want, replies := range map[string][]client.Reply{
		"public, max-age=1": {c.get("/v1/sales/drop"), c.get("/v1/sales/drop/status")},
		"no-store": {
			c.get("/v1/sales/none"), c.get("/v1/sales/none/status"), c.get("/nothing"), c.get("/v1/time"),
			c.claim("ann"), c.claim("bob"), c.me(drop, "ann"), c.admin(http.MethodGet, "/sales", ""), c.admin(http.MethodGet, "/sales/none", ""),
		},
	} {
		for _, reply := range replies {
			if got := reply.Header.Get("Cache-Control"); got != want || reply.Header.Get("Set-Cookie") != "" {
				t.Errorf("want %s and no cookie, got %v for %s", want, reply.Header, reply.Body)
			}
		}
	}

	revalidate := client.Request{Method: http.MethodGet, Path: "/v1/sales/drop", Header: http.Header{"If-None-Match": c.get("/v1/sales/drop").Header["Etag"]}}
	c.expect("304", c.do(revalidate))
	c.edit(`"title": "New"`)
	c.expect("200", c.do(revalidate))
}

func TestStockChangesOnceForEachKey(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(1)
		restock := func(key, add string) client.Reply {
			request := adminRequest(http.MethodPost, "/sales/drop/items/shoe/stock", `{"add": `+add+`}`)
			request.Key = key
			return c.do(request)
		}
		c.expect("201 won", c.claim("ann"))
		c.expect("409 sold_out", c.claim("bob"))
		c.expectAll(tally{"200": 10}, together(10, func(int) client.Reply { return restock("delivery", "5") }))
		c.expect("422 key_reused", restock("delivery", "6"))
		c.expect("201 won", c.claim("bob"))
		c.expect("409 conflict", restock("", "-5"))
		if item := decode[client.Item](c, c.expect("200", restock("", "-4"))); item.Total != 2 || item.Confirmed != 2 {
			t.Errorf("got %+v", item)
		}
		c.balanced(0)
	})
}

func TestTheLimitCoversAllItems(t *testing.T) {
	c := start(t, setup{})
	c.open(5)
	c.expect("201", c.admin(http.MethodPost, "/sales/drop/items", `{"id": "hat", "stock": 1}`))
	c.expect("409 conflict", c.admin(http.MethodPost, "/sales/drop/items", `{"id": "hat"}`))
	c.expect("422 invalid", c.claim("ann"))
	c.expect("201 won", c.do(claimIn(drop, "ann", "", `{"item": "hat"}`)))
	c.expect("409 limit_reached", c.do(claimIn(drop, "ann", "", `{"item": "shoe"}`)))
	c.expect("409 sold_out", c.do(claimIn(drop, "bob", "", `{"item": "hat"}`)))
	c.balanced(5)
}

func TestOnlyARehearsalIsDeletedWithItsOrders(t *testing.T) {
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

func TestEveryOperatorRouteIsInTheSpecAndNeedsTheKey(t *testing.T) {
	c := start(t, setup{})
	c.open(1)
	if got := c.get("/openapi.json").Header.Get("Cache-Control"); got != "public, max-age=60" {
		t.Errorf("the document is cached as %q", got)
	}
	spec := decode[struct {
		OpenAPI string
		Paths   map[string]map[string]json.RawMessage
	}](c, c.expect("200", c.get("/openapi.json")))
	if !strings.HasPrefix(spec.OpenAPI, "3.1") || spec.Paths["/v1/sales/{sale}/claims"]["post"] == nil || spec.Paths["/v1/admin/sales"]["post"] == nil {
		t.Fatalf("OpenAPI %s lacks routes", spec.OpenAPI)
	}
	for path, methods := range spec.Paths {
		if !strings.HasPrefix(path, "/v1/admin/") {
			continue
		}
		path = strings.NewReplacer("{sale}", drop, "{item}", "shoe").Replace(path)
		for method := range methods {
			for _, key := range []string{"", rig.AdminKey + "x", bearer("ann")} {
				c.expect("401 unauthorized", c.do(client.Request{Method: strings.ToUpper(method), Path: path, Bearer: key}))
			}
		}
	}
}
