package test

import (
	"bytes"
	"fmt"
	"net/http"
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
