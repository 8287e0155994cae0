package test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"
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

// doOn sends a request to one node.
func (c *cluster) doOn(n *node, r client.Request) client.Reply {
	reply, err := n.send(c.t.Context(), r)
	if err != nil {
		return client.Reply{Body: []byte(err.Error())}
	}
	if n.released {
		return reply
	}
	if err := spec.check(c, n, r, reply); err != nil {
		c.t.Errorf("the OpenAPI document does not fit the answer to %s %.100s: %v", r.Method, r.Path, err)
	}
	return reply
}

// badInput is a request, its answer, and something that the detail must name.
type badInput struct {
	request     client.Request
	want, names string
}

// refuses checks that each request gets its problem, changes no sale, and leaves the node selling.
func (c *cluster) refuses(inputs []badInput) {
	c.t.Helper()
	before := c.admin(http.MethodGet, "/sales", "")
	for _, in := range inputs {
		reply := c.do(in.request)
		if told(reply) != in.want || !strings.Contains(reply.Answer().Detail, in.names) || reply.Header.Get("Content-Type") != "application/problem+json" {
			c.t.Errorf("%s %s %.200s\n got %s %s\nwant %s that names %q", in.request.Method, in.request.Path, in.request.Body, told(reply), reply.Body, in.want, in.names)
		}
	}
	c.expectJSON(string(before.Body), c.admin(http.MethodGet, "/sales", ""))
	c.expect("201 won", c.claim("afterwards"))
}

func claimWith(token string) client.Request {
	request := claimBy("anybody")
	request.Bearer = token
	return request
}

func with(token string, r client.Request) client.Request {
	r.Bearer = token
	return r
}

// expectJSON compares a whole body, whatever its layout.
func (c *cluster) expectJSON(want string, reply client.Reply) {
	c.t.Helper()
	var wanted, got any
	rig.Need(c.t, json.Unmarshal([]byte(want), &wanted))
	if json.Unmarshal(reply.Body, &got) != nil || !reflect.DeepEqual(got, wanted) {
		c.t.Fatalf("got %s\nwant %s", reply.Body, want)
	}
}

func (c *cluster) failing(n *node) string {
	ready := c.expect("200", c.doOn(n, client.Request{Method: http.MethodGet, Path: "/readyz"}))
	return strings.Join(decode[struct{ Failing []string }](c, ready).Failing, " ")
}
