package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// saleJSON describes an open sale of one item. Further fields win over the usual ones.
func (c *cluster) saleJSON(id string, stock int, fields ...string) string {
	usual := fmt.Sprintf(`"id": %q, "title": "Drop", "opens_at": %s, "items": [{"id": "shoe", "stock": %d}], "lanes": %d`,
		id, c.clock.in(-time.Hour), stock, max(1, c.lanes))
	var merged map[string]json.RawMessage
	if err := json.Unmarshal([]byte("{"+strings.Join(append([]string{usual}, fields...), ", ")+"}"), &merged); err != nil {
		panic(err)
	}
	document, _ := json.Marshal(merged)
	return string(document)
}

func (c *cluster) open(stock int, fields ...string) {
	c.t.Helper()
	c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON(drop, stock, fields...)))
}

func (c *cluster) edit(fields string) {
	c.t.Helper()
	c.expect("200", c.admin(http.MethodPatch, "/sales/"+drop, "{"+fields+"}"))
}

func (c *cluster) item() client.Item {
	c.t.Helper()
	s, err := c.next().Sale(c.t.Context(), drop)
	rig.Need(c.t, err)
	return s.Items[0]
}

func (c *cluster) orders() []client.Order {
	c.t.Helper()
	orders, err := c.next().Orders(c.t.Context(), drop)
	rig.Need(c.t, err)
	return orders
}

// balanced checks that the books balance, with so many units left.
func (c *cluster) balanced(available int) {
	c.t.Helper()
	audit := decode[client.Audit](c, c.expect("200", c.admin(http.MethodGet, "/sales/drop/audit", "")))
	if item := c.item(); !audit.OK || item.Available != int64(available) {
		c.t.Fatalf("want %d available and a clean audit, got %+v and %q", available, item, audit.Problems)
	}
}

// owners maps each buyer in the ledger to their order's id, and checks that nobody has two.
func (c *cluster) owners() map[string]string {
	c.t.Helper()
	stored := map[string]string{}
	for _, order := range c.orders() {
		if stored[order.Buyer] != "" {
			c.t.Fatalf("%s has two orders", order.Buyer)
		}
		stored[order.Buyer] = order.ID
	}
	return stored
}

type status struct {
	Phase string
	Items []struct{ Available, Serving int64 }
}

func (c *cluster) status(n *node) status {
	c.t.Helper()
	return decode[status](c, c.expect("200", c.askStatus(n)))
}

func (c *cluster) askStatus(n *node) client.Reply {
	return c.doOn(n, client.Request{Method: http.MethodGet, Path: "/v1/sales/drop/status"})
}

const hold = 10 * time.Minute

// openPaid opens a sale in which a unit costs 500 and is held.
func (c *cluster) openPaid(stock int, fields ...string) {
	c.t.Helper()
	c.open(stock, append(fields, fmt.Sprintf(`"hold_seconds": 600, "currency": "JPY", "items": [{"id": "shoe", "price": 500, "stock": %d}]`, stock))...)
}

func (c *cluster) win(buyer string) client.Order {
	c.t.Helper()
	return c.expect("201 won", c.claim(buyer)).Answer().Order
}

func orderRequest(id, action, body string) client.Request {
	return adminRequest(http.MethodPost, "/orders/"+id+"/"+action, body)
}

// act confirms, cancels or extends an order, and returns it.
func (c *cluster) act(id, action, body string) client.Order {
	c.t.Helper()
	return decode[client.Order](c, c.expect("200", c.insist(orderRequest(id, action, body))))
}

func (c *cluster) order(id string) client.Order {
	c.t.Helper()
	return decode[client.Order](c, c.expect("200", c.admin(http.MethodGet, "/orders/"+id, "")))
}

// lapse lets every hold run out.
func (c *cluster) lapse() {
	c.t.Helper()
	c.clock.advance(hold)
	rig.Await(c.t, "the holds have lapsed", func() bool { return c.item().Held == 0 })
}

func giveUp(buyer, id string) client.Request {
	return client.Request{Method: http.MethodPost, Path: "/v1/orders/" + id + "/cancel", Bearer: bearer(buyer)}
}
