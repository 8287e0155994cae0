package test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"dibs/internal/client"
)

var (
	someBuyer = rapid.SampledFrom([]string{"ann", "Ann", "bob", "cat"})
	someItem  = rapid.SampledFrom([]string{"shoe", "hat"})
	someKey   = rapid.SampledFrom([]string{"", "", "k1", "k2", "k3"})
)

func TestRandomHistoriesMatchTheModel(t *testing.T) {
	c, sales := start(t, setup{}), 0
	rapid.Check(t, func(t *rapid.T) {
		sales++
		h := &history{c: c, sale: fmt.Sprint("sale-", sales), model: model{
			now: c.clock.Now(), opens: c.clock.Now(),
			limit: rapid.Int64Range(1, 4).Draw(t, "limit"),
			total: map[string]int64{"shoe": rapid.Int64Range(0, 8).Draw(t, "shoes"), "hat": 3},
		}}
		h.expect(t, "201", c.admin(http.MethodPost, "/sales", c.saleJSON(h.sale, 0,
			fmt.Sprintf(`"opens_at": %s, "limit": %d`, c.clock.in(0), h.limit),
			fmt.Sprintf(`"items": [{"id": "shoe", "stock": %d}, {"id": "hat", "stock": 3}]`, h.total["shoe"]))))
		t.Repeat(map[string]func(*rapid.T){
			"claim": h.claim, "claim again": h.claim, "claim once more": h.claim, "assign": h.assign,
			"cancel": h.cancel, "restock": h.restock, "edit": h.edit, "wait": h.wait, "me": h.me, "restart": h.restart,
			"": h.checkCounts,
		})
		h.checkOrders(t)
	})
}

// history does the same things to a real sale and to the model.
type history struct {
	model
	c    *cluster
	sale string
}

func (h *history) expect(t *rapid.T, want string, reply client.Reply) {
	t.Helper()
	if got := told(reply); got != want {
		t.Fatalf("got %s, want %s: %s", got, want, reply.Body)
	}
}

// match compares an order with the model's, which learns its id the first time.
func (h *history) match(t *rapid.T, want *modelOrder, got client.Order) {
	t.Helper()
	want.id = cmp.Or(want.id, got.ID)
	if got.ID != want.id || got.Buyer != want.buyer || got.Item != want.item || got.Quantity != want.quantity || got.Status != want.status {
		t.Fatalf("got %+v, want %+v", got, *want)
	}
}

func someWish(t *rapid.T) (modelOrder, string) {
	wish := modelOrder{
		buyer: someBuyer.Draw(t, "buyer"), item: someItem.Draw(t, "item"), key: someKey.Draw(t, "key"),
		quantity: rapid.SampledFrom([]int64{1, 1, 1, 2, 3}).Draw(t, "quantity"),
	}
	return wish, fmt.Sprintf(`"item": %q, "quantity": %d`, wish.item, wish.quantity)
}

func (h *history) someOrder(t *rapid.T) *modelOrder {
	if len(h.orders) == 0 {
		t.Skip("no order yet")
	}
	return h.orders[rapid.IntRange(0, len(h.orders)-1).Draw(t, "order")]
}

func (h *history) claim(t *rapid.T) {
	wish, fields := someWish(t)
	reply := h.c.do(claimIn(h.sale, wish.buyer, wish.key, "{"+fields+"}"))
	want, order := h.model.claim(wish, false)
	switch {
	case order == nil:
		h.expect(t, want, reply)
		return
	case order.live():
		h.expect(t, want+" won", reply)
	default:
		h.expect(t, want+" lost", reply)
	}
	h.match(t, order, reply.Answer().Order)
}

func (h *history) assign(t *rapid.T) {
	wish, fields := someWish(t)
	request := adminRequest(http.MethodPost, "/sales/"+h.sale+"/orders", fmt.Sprintf(`{"buyer": %q, %s}`, wish.buyer, fields))
	request.Key = wish.key
	reply := h.c.do(request)
	want, order := h.model.claim(wish, true)
	if h.expect(t, want, reply); order != nil {
		h.match(t, order, decode[client.Order](h.c, reply))
	}
}

func (h *history) cancel(t *rapid.T) {
	order, restock := h.someOrder(t), rapid.Bool().Draw(t, "restock")
	reply := h.c.admin(http.MethodPost, "/orders/"+order.id+"/cancel", fmt.Sprintf(`{"restock": %t}`, restock))
	h.model.cancel(order, restock)
	h.match(t, order, decode[client.Order](h.c, reply))
}

func (h *history) restock(t *rapid.T) {
	item, add := someItem.Draw(t, "item"), rapid.Int64Range(-3, 4).Draw(t, "add")
	h.expect(t, h.model.restock(item, add), h.c.admin(http.MethodPost, "/sales/"+h.sale+"/items/"+item+"/stock", fmt.Sprintf(`{"add": %d}`, add)))
}

func (h *history) edit(t *rapid.T) {
	// Most edits leave the sale open, or little else would happen.
	h.limit, h.paused, h.opens, h.closes = rapid.Int64Range(1, 4).Draw(t, "limit"), false, h.now.Add(-time.Hour), time.Time{}
	closes := "null"
	switch rapid.IntRange(0, 7).Draw(t, "window") {
	case 5:
		h.paused = true
	case 6:
		h.opens = h.now.Add(time.Minute)
	case 7:
		h.closes, closes = h.now.Add(time.Minute), h.c.clock.in(time.Minute)
	}
	h.expect(t, "200", h.c.admin(http.MethodPatch, "/sales/"+h.sale, fmt.Sprintf(
		`{"limit": %d, "paused": %t, "opens_at": %s, "closes_at": %s}`, h.limit, h.paused, h.c.clock.in(h.opens.Sub(h.now)), closes)))
}

func (h *history) wait(t *rapid.T) {
	h.c.clock.advance(rapid.SampledFrom([]time.Duration{time.Second, 59 * time.Second, time.Minute}).Draw(t, "time"))
	h.now = h.c.clock.Now()
}

func (h *history) me(t *rapid.T) {
	buyer := someBuyer.Draw(t, "buyer")
	h.expect(t, h.standing(buyer), h.c.me(h.sale, buyer))
}

func (h *history) restart(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "restart") != 3 {
		t.Skip("restarts are slow")
	}
	h.c.restart()
}

func (h *history) checkCounts(t *rapid.T) {
	for _, got := range decode[client.Sale](h.c, h.c.admin(http.MethodGet, "/sales/"+h.sale, "")).Items {
		want := client.Item{
			ID: got.ID, Total: h.total[got.ID], Available: h.available(got.ID),
			Confirmed: h.units(func(o *modelOrder) bool { return o.item == got.ID && o.status == "confirmed" }),
			Retired:   h.units(func(o *modelOrder) bool { return o.item == got.ID && o.retired }),
		}
		if got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

func (h *history) checkOrders(t *rapid.T) {
	stored, err := h.c.next().Orders(t.Context(), h.sale)
	if err != nil || len(stored) != len(h.orders) {
		t.Fatalf("got %d orders and %v, want %d", len(stored), err, len(h.orders))
	}
	for _, got := range stored {
		h.match(t, h.orders[slices.IndexFunc(h.orders, func(o *modelOrder) bool { return o.id == got.ID })], got)
	}
	if audit, err := h.c.next().Audit(t.Context(), h.sale); err != nil || !audit.OK {
		t.Fatalf("the audit says %q, %v", audit.Problems, err)
	}
}
