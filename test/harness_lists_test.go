package test

import (
	"fmt"
	"net/http"
	"strings"

	"dibs/internal/tools/client"
)

const rosterPath = "/sales/drop/roster"

type member struct{ Buyer, Name, Code, Link string }

// enrol uploads a roster, and returns its members by buyer.
func (c *cluster) enrol(file string) map[string]member {
	c.t.Helper()
	c.expect("200", c.admin(http.MethodPost, rosterPath, file))
	members := map[string]member{}
	for after := ""; ; {
		page := decode[struct {
			Roster []member
			Next   string
		}](c, c.expect("200", c.admin(http.MethodGet, rosterPath+"?limit=2&after="+after, "")))
		for _, m := range page.Roster {
			members[m.Buyer] = m
		}
		if after = page.Next; after == "" {
			return members
		}
	}
}

func signIn(buyer, code string, forwardedFor ...string) client.Request {
	return client.Request{
		Method: http.MethodPost, Path: "/v1/sales/drop/sign-in", Body: fmt.Sprintf(`{"buyer": %q, "code": %q}`, buyer, code),
		Header: http.Header{"X-Forwarded-For": forwardedFor},
	}
}

func (c *cluster) token(buyer, code string) string {
	c.t.Helper()
	return decode[struct{ Token string }](c, c.expect("200", c.do(signIn(buyer, code)))).Token
}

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
