package test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"dibs/internal/app"
	"dibs/internal/tools/client"
	"dibs/test/rig"
	"dibs/test/rig/cashier"
)

func TestStripeIsGivenEachCurrencyInItsOwnUnits(t *testing.T) {
	t.Parallel()
	p := startPaying(t, setup{}, "stripe")
	for currency, c := range map[string]struct{ price, atStripe int64 }{
		"JPY": {500, 500}, "CNY": {1299, 1299}, "USD": {1999, 1999}, "KWD": {12_340, 12_340}, "ISK": {2500, 250_000}, "MGA": {500_000, 5000},
	} {
		id := strings.ToLower(currency)
		p.openSale(id, 3, currency, c.price, `"limit": 2`)
		order := p.expect("201 won", p.insist(claimIn(id, "ann", "", `{"quantity": 2}`))).Answer().Order
		trade := p.pay(p.press(order, "stripe"))
		p.awaitOrder(order, "confirmed")
		p.act(order.ID, "cancel", "")
		if r := p.awaitOrder(order, "cancelled done").Refunds[0]; trade.Amount != 2*c.atStripe || trade.Currency != id || r.Amount != 2*c.price {
			t.Errorf("%s: Stripe has %+v, and the refund is %+v", currency, trade, r)
		}
		p.expectRefunded(trade, 2*c.atStripe)
	}
}

func TestWhatAProviderWouldRefuseIsRefusedFirst(t *testing.T) {
	t.Parallel()
	p := startPaying(t, setup{}, "stripe")
	p.openSale(drop, 3, "USD", 1999)
	order := p.win("ann")
	create := func(fields string) client.Request {
		return adminRequest(http.MethodPost, "/sales", p.saleJSON("new", 1,
			`"hold_seconds": 60, "currency": "USD", "payment": ["stripe"], "items": [{"id": "a", "price": 1005}]`, fields))
	}
	pay := func(body string) client.Request {
		request := payRequest(order, "")
		request.Body = body
		return request
	}
	p.refuses([]badInput{
		{create(`"payment": ["paypal"]`), "422 invalid", "paypal"},
		{create(`"payment": ["pretend"]`), "422 invalid", "pretend"},
		{create(`"payment": ["alipay"]`), "422 invalid", "CNY"},
		{create(`"hold_seconds": 0`), "422 invalid", "hold_seconds"},
		{create(`"currency": "KWD"`), "422 invalid", "decimals"},
		{create(`"limit": 100000`), "422 invalid", "Lower the price or the limit"},
		{create(`"rehearsal": true`), "422 invalid", "rehearsal"},
		{adminRequest(http.MethodPatch, "/sales/drop", `{"payment": ["pretend"]}`), "422 invalid", "pretend"},
		{adminRequest(http.MethodPatch, "/sales/drop/items/shoe", `{"price": 49}`), "422 invalid", "below the least"},
		{adminRequest(http.MethodPost, "/sales/drop/items", `{"id": "free"}`), "422 invalid", "needs a price"},
		{pay(`{"provider": "wechat"}`), "422 invalid", "provider"},
		{pay(`{"provider": "stripe", "return_url": "https://elsewhere.example/"}`), "422 invalid", "return_url"},
		{pay(`{"provider": "stripe", "openid": "a b"}`), "422 invalid", "openid"},
		{with(bearer("bob"), payRequest(order, "stripe")), "404 not_found", "order"},
		{orderRequest(order.ID, "refund", `{"ref": "r"}`), "409 conflict", "no money"},
	})
	if calls := p.provider.Calls("start"); len(calls) > 0 {
		t.Errorf("Stripe was called: %+v", calls)
	}
}

func TestASlowWayToPayAtStripeIsWatchedPastItsHold(t *testing.T) {
	t.Parallel()
	p := startPaying(t, setup{}, "stripe")
	p.openSale(drop, 1, "EUR", 1999)
	p.loseNotifications()
	order, action := p.begin("ann")
	p.provider.Move(action.Link(), cashier.Pending)
	p.clock.advance(hold)
	p.awaitOrder(order, "expired")
	p.clock.advance(72 * time.Hour)
	p.pay(action)
	p.awaitOrderWhile(time.Hour, order, "confirmed")
}

func TestARefundAtTheShopsOwnCheckoutIsRecorded(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openPaid(3)
		kept, owed, late := c.win("ann"), c.win("bob"), c.win("cat")
		c.act(late.ID, "cancel", "")
		for _, order := range []client.Order{kept, owed, late} {
			c.act(order.ID, "confirm", `{"payment_ref": "paid-`+order.Buyer+`"}`)
		}
		c.act(kept.ID, "cancel", "")
		c.awaitOrder(kept, "cancelled")
		c.awaitOrder(late, "refund_due due")
		c.act(late.ID, "cancel", "")
		c.awaitOrder(late, "cancelled done")

		c.act(owed.ID, "cancel", `{"refund": true}`)
		c.awaitOrder(owed, "cancelled due")
		c.edit(`"closes_at": ` + c.clock.in(0))
		c.expect("409 conflict", c.admin(http.MethodPost, "/sales/drop/erase", ""))
		for range 2 {
			c.act(owed.ID, "refund", `{"ref": "transfer-7"}`)
		}
		if got, want := c.paidOrder(owed).Refunds, (shownRefund{PaymentRef: "paid-bob", Status: "done", Ref: "transfer-7", Amount: 500}); len(got) != 1 || got[0] != want {
			t.Errorf("the refunds are %+v", got)
		}
		c.expect("200", c.admin(http.MethodPost, "/sales/drop/erase", ""))
		c.balanced(3)
	})
}

func TestWinnersTakeTurnsAtAProviderAndLoseNoTime(t *testing.T) {
	t.Parallel()
	const rate, winners = 10, 50
	p := startPaying(t, on(rig.PostgreSQL).configured(realClock).configured(func(cfg *app.Config) { cfg.PaymentRate = rate }), "stripe")
	p.all.set(func(r *cashier.Rules) { r.Now = time.Now })
	p.openSale(drop, winners, "USD", 1999)
	orders := make([]client.Order, winners)
	for i := range orders {
		orders[i] = p.win(buyer(i))
	}
	p.expectAll(tally{"200": winners}, together(winners, func(n int) client.Reply { return p.insist(payRequest(orders[n], "stripe")) }))

	calls := p.provider.Calls("start")
	slices.SortFunc(calls, func(a, b cashier.Call) int { return a.At.Compare(b.At) })
	if took := calls[len(calls)-1].At.Sub(calls[0].At); len(calls) != winners || took < (winners-20)*time.Second/rate {
		t.Errorf("%d calls took %s", len(calls), took)
	}
	var longest time.Duration
	for _, order := range orders {
		longest = max(longest, p.order(order.ID).ExpiresAt.Sub(order.ExpiresAt))
	}
	if longest < (winners-20)*time.Second/rate {
		t.Errorf("the last hold gained only %s", longest)
	}
}

const inWeChat = "Mozilla/5.0 (Linux; Android 14) Chrome/130 Mobile Safari/537.36 MicroMessenger/8.0.50"

func TestEachDeviceGetsItsOwnWayToPay(t *testing.T) {
	t.Parallel()
	// A merchant with no public key has the platform's certificates downloaded.
	p := startPaying(t, setup{}.configured(func(cfg *app.Config) { cfg.WeChatPublicKey, cfg.WeChatPublicKeyID = "", "" }), "wechat")
	p.openSale(drop, 3, "CNY", price)
	order := p.win("ann")
	from := func(agent, body string) client.Reply {
		request := payRequest(order, "")
		request.Header, request.Body = http.Header{"User-Agent": {agent}}, body
		return p.do(request)
	}
	for _, c := range [][3]string{
		{"wechat", "Windows NT 10.0", "native"}, {"wechat", "iPhone Mobile", "h5"},
		{"alipay", "Windows NT 10.0", "page"}, {"alipay", "iPhone Mobile", "wap"},
	} {
		action := decode[cashier.Action](p.cluster, p.expect("200", from(c[1], fmt.Sprintf(`{"provider": %q}`, c[0]))))
		if trade, _ := p.all[c[0]].Open(action.Link()); trade.Kind != c[2] {
			t.Errorf("%q gives %+v", c, trade)
		}
	}
	p.expect("409 conflict", from(inWeChat, `{"provider": "alipay"}`))

	detour := decode[cashier.Action](p.cluster, p.expect("200", from(inWeChat, `{"provider": "wechat"}`)))
	back, err := rig.Visit(t.Context(), parseURL(t, detour.URL))
	rig.Need(t, err)
	page := parseURL(t, p.expect("303", p.get(strings.TrimPrefix(back.String(), publicSite))).Header.Get("Location"))
	if page.Path != "/s/drop" || page.Fragment != "openid="+cashier.WeChatOpenID+"&order="+order.ID {
		t.Fatalf("WeChat leads back to %s", &page)
	}
	args := decode[cashier.Action](p.cluster, p.expect("200", from(inWeChat, `{"provider": "wechat", "openid": "`+cashier.WeChatOpenID+`"}`))).WeChat
	signed := args["appId"] + "\n" + args["timeStamp"] + "\n" + args["nonceStr"] + "\n" + args["package"] + "\n"
	if !cashier.MerchantKey().Signed(signed, args["paySign"]) {
		t.Errorf("the arguments are %q", args)
	}
	p.loseNotifications()
	p.pay(cashier.Action{WeChat: args})
	p.awaitOrderWhile(time.Second, order, "confirmed")
}

func TestABuyerSignsInWithWeChat(t *testing.T) {
	t.Parallel()
	p := startPaying(t, setup{}, "wechat")
	p.open(3, `"sign_in": ["wechat"]`)
	visitor := p.beginTrip("wechat").atWeChat()
	expectRefusal := func(tr *trip) {
		back := tr.Return()
		back.Header.Set("Accept", "application/json")
		p.expect("401 unauthorized", p.do(back))
	}
	expectRefusal(visitor.withCookie(""))
	p.winsAs(cashier.WeChatOpenID, visitor.token())
	expectRefusal(visitor)
}

func TestTheAuditCatchesMoneyThatWasKept(t *testing.T) {
	t.Parallel()
	p := startPaying(t, on(rig.PostgreSQL), "stripe")
	p.openSale(drop, 3, "USD", 1999)
	order, _ := p.buy("ann")
	p.act(order.ID, "cancel", `{"refund": false}`)
	p.balanced(3)
	address, err := url.Parse(p.storage.DB)
	rig.Need(t, err)
	rig.Need(t, rig.Exec(t.Context(), *address, `UPDATE dibs_payments SET kept = FALSE`))
	if audit := decode[client.Audit](p.cluster, p.admin(http.MethodGet, "/sales/drop/audit", "")); audit.OK || !strings.Contains(audit.Problems[0], "for no live order") {
		t.Errorf("the audit says %+v", audit)
	}
}
