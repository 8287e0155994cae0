package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"dibs/internal/account/token"
	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// drop is the id of the sale in a test that has only one.
const drop = "drop"

// told sums up an answer as its status and its state or code, such as "409 sold_out".
func told(r client.Reply) string {
	answer := r.Answer()
	if r.Status < http.StatusBadRequest {
		answer.Code = "" // not a problem's
	}
	return strings.TrimSpace(strconv.Itoa(r.Status) + " " + cmp.Or(answer.State, answer.Code))
}

func bearer(buyer string) string {
	signed, err := token.Sign(rig.BuyerSecret, buyer, time.Now().AddDate(10, 0, 0))
	if err != nil {
		panic(err)
	}
	return signed
}

func buyer(n int) string { return "buyer-" + strconv.Itoa(n) }

func claimIn(sale, buyer, key, body string) client.Request {
	return client.Request{Method: http.MethodPost, Path: "/v1/sales/" + sale + "/claims", Bearer: bearer(buyer), Key: key, Body: body}
}

func claimBy(buyer string) client.Request { return claimIn(drop, buyer, "", "") }

func adminRequest(method, path, body string) client.Request {
	return client.Request{Method: method, Path: "/v1/admin" + path, Bearer: rig.AdminKey, Body: body}
}

// do sends a request. With no answer, the status is 0.
func (c *cluster) do(r client.Request) client.Reply { return c.doOn(c.next(), r) }

// insist repeats a request, as the API asks, until it has a verdict.
func (c *cluster) insist(r client.Request) client.Reply {
	for deadline := time.Now().Add(rig.Patience); ; time.Sleep(20 * time.Millisecond) {
		reply := c.do(r)
		switch told(reply) {
		case "202 queued", "429 busy", "429 rate_limited", "503 unavailable":
			if time.Now().Before(deadline) {
				continue
			}
		}
		return reply
	}
}

func (c *cluster) claim(buyer string) client.Reply { return c.insist(claimBy(buyer)) }

func (c *cluster) get(path string) client.Reply {
	return c.do(client.Request{Method: http.MethodGet, Path: path})
}

func meRequest(sale, buyer string) client.Request {
	return client.Request{Method: http.MethodGet, Path: "/v1/sales/" + sale + "/me", Bearer: bearer(buyer)}
}

func (c *cluster) me(sale, buyer string) client.Reply { return c.do(meRequest(sale, buyer)) }

func (c *cluster) admin(method, path, body string) client.Reply {
	return c.do(adminRequest(method, path, body))
}

// expect ends the test unless told(reply) is want.
func (c *cluster) expect(want string, reply client.Reply) client.Reply {
	c.t.Helper()
	if got := told(reply); got != want {
		c.t.Fatalf("got %s, want %s: %s", got, want, reply.Body)
	}
	return reply
}

func decode[T any](c *cluster, reply client.Reply) T {
	c.t.Helper()
	var value T
	if err := json.Unmarshal(reply.Body, &value); err != nil {
		c.t.Fatalf("%v: %s", err, reply.Body)
	}
	return value
}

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

// together makes count calls at once.
func together(count int, call func(n int) client.Reply) []client.Reply {
	replies := make([]client.Reply, count)
	var wg sync.WaitGroup
	for n := range count {
		wg.Go(func() { replies[n] = call(n) })
	}
	wg.Wait()
	return replies
}

// rush has buyers from first on claim at once.
func (c *cluster) rush(first, count int) []client.Reply {
	return together(count, func(n int) client.Reply { return c.claim(buyer(first + n)) })
}

// tally counts answers by told.
type tally map[string]int

// expectAll compares the answers to a rush. A win counts as "won", since a
// buyer who had to ask again hears 200 for 201.
func (c *cluster) expectAll(want tally, replies []client.Reply) {
	c.t.Helper()
	got := tally{}
	for _, reply := range replies {
		if reply.Answer().State == "won" {
			got["won"]++
		} else {
			got[told(reply)]++
		}
	}
	if !maps.Equal(got, want) {
		c.t.Fatalf("got %v, want %v", got, want)
	}
}

// winners maps each buyer who was told of a win to the order's id.
func winners(replies []client.Reply) map[string]string {
	won := map[string]string{}
	for _, reply := range replies {
		if answer := reply.Answer(); answer.State == "won" {
			won[answer.Order.Buyer] = answer.Order.ID
		}
	}
	return won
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

// doOn sends a request to one node.
func (c *cluster) doOn(n *node, r client.Request) client.Reply {
	reply, err := n.Do(c.t.Context(), r)
	if err != nil {
		return client.Reply{Body: []byte(err.Error())}
	}
	if err := spec.check(c, n, r, reply); err != nil {
		c.t.Errorf("the OpenAPI document does not fit the answer to %s %.100s: %v", r.Method, r.Path, err)
	}
	return reply
}

func (c *cluster) status(n *node) status {
	c.t.Helper()
	return decode[status](c, c.expect("200", c.doOn(n, client.Request{Method: http.MethodGet, Path: "/v1/sales/drop/status"})))
}
