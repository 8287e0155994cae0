package test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"dibs/internal/app"
	"dibs/internal/tools/client"
	"dibs/test/rig"
	"dibs/test/rig/cashier"
)

var providerNames = []string{"stripe", "wechat", "alipay"}

// cashiers has a stand-in for each provider, by name.
type cashiers map[string]*cashier.Cashier

func startCashiers(t *testing.T) cashiers {
	all := cashiers{"stripe": cashier.Stripe(), "wechat": cashier.WeChat(), "alipay": cashier.Alipay()}
	for _, c := range all {
		t.Cleanup(c.Close)
	}
	return all
}

func (all cashiers) set(change func(*cashier.Rules)) {
	for _, c := range all {
		c.Set(change)
	}
}

func (all cashiers) addresses() cashier.Addresses {
	return cashier.Addresses{Stripe: all["stripe"].URL, WeChat: all["wechat"].URL, Alipay: all["alipay"].URL}
}

func (all cashiers) providers() app.Providers { return all.addresses().Providers(10_000) }

// paying is a cluster whose sale takes money through stand-ins. Most of its methods use the one provider.
type paying struct {
	*cluster
	all      cashiers
	provider *cashier.Cashier
}

const price = 129900

func startPaying(t *testing.T, s setup, provider string) *paying {
	t.Helper()
	all := startCashiers(t)
	adjust := s.configure
	s.configure = func(cfg *app.Config) {
		cfg.Providers, cfg.PublicURL = all.providers(), publicSite
		if adjust != nil {
			adjust(cfg)
		}
	}
	p := &paying{start(t, s), all, all[provider]}
	p.followNoRedirects()
	all.set(func(r *cashier.Rules) {
		r.Now = p.clock.Now
		r.Site = func() string { return p.next().URL }
	})
	return p
}

// withEachProvider runs a test on a sale of so many units, each time with another provider and another ledger.
func withEachProvider(t *testing.T, stock int, test func(*testing.T, *paying)) {
	t.Parallel()
	for i, name := range providerNames {
		t.Run(name, func(t *testing.T) {
			ledger := []rig.Kind{rig.SQLite, rig.PostgreSQL, rig.MySQL}[(i+len(t.Name()))%sized(3, 2)]
			p := startPaying(t, on(ledger), name)
			p.openSale(drop, stock, "CNY", price)
			test(t, p)
		})
	}
}

func (p *paying) openSale(id string, stock int, currency string, price int64, fields ...string) {
	p.t.Helper()
	providers := `["stripe"]`
	if currency == "CNY" {
		providers = `["stripe", "wechat", "alipay"]`
	}
	terms := fmt.Sprintf(`"title": "球鞋 / A&B=C", "hold_seconds": 600, "currency": %q, "payment": %s, "items": [{"id": "shoe", "price": %d, "stock": %d}]`,
		currency, providers, price, stock)
	p.expect("201", p.admin(http.MethodPost, "/sales", p.saleJSON(id, stock, append([]string{terms}, fields...)...)))
}

func payRequest(order client.Order, provider string) client.Request {
	return client.Request{
		Method: http.MethodPost, Path: "/v1/orders/" + order.ID + "/pay", Bearer: bearer(order.Buyer),
		Body: fmt.Sprintf(`{"provider": %q}`, provider),
	}
}

// begin has a buyer win an order and press Pay.
func (p *paying) begin(buyer string) (client.Order, cashier.Action) {
	p.t.Helper()
	order := p.win(buyer)
	return order, p.press(order, p.provider.Name)
}

func (p *paying) press(order client.Order, provider string) cashier.Action {
	p.t.Helper()
	return decode[cashier.Action](p.cluster, p.expect("200", p.insist(payRequest(order, provider))))
}

// buy has a buyer win and pay, and returns the trade at the provider.
func (p *paying) buy(buyer string) (client.Order, cashier.Trade) {
	p.t.Helper()
	order, action := p.begin(buyer)
	trade := p.pay(action)
	p.awaitOrder(order, "confirmed")
	return order, trade
}

func (p *paying) pay(action cashier.Action) cashier.Trade {
	p.t.Helper()
	if !p.provider.Pay(action.Link()) {
		p.t.Fatalf("%s cannot be paid", action.Link())
	}
	trade, _ := p.provider.Open(action.Link())
	return trade
}

func (p *paying) loseNotifications() {
	p.all.set(func(r *cashier.Rules) { r.Deliver = func(func() int) {} })
}

// fail gives all calls of some kinds a fault.
func (p *paying) fail(fault cashier.Fault, kinds ...string) {
	p.provider.Set(func(r *cashier.Rules) {
		r.Fault = func(kind string) cashier.Fault {
			if slices.Contains(kinds, kind) {
				return fault
			}
			return cashier.None
		}
	})
}

type shownRefund struct {
	PaymentRef        string `json:"payment_ref"`
	Status, Ref       string
	Amount, Elsewhere int64
}

type paidOrder struct {
	Status, Paying string
	PaymentRef     string `json:"payment_ref"`
	Refunds        []shownRefund
}

// summary is an order's status, and those of its refunds.
func (o paidOrder) summary() string {
	text := o.Status
	for _, r := range o.Refunds {
		text += " " + r.Status
	}
	return text
}

func (c *cluster) paidOrder(order client.Order) paidOrder {
	c.t.Helper()
	return decode[paidOrder](c, c.expect("200", c.admin(http.MethodGet, "/orders/"+order.ID, "")))
}

// awaitOrder waits for a summary while the clock stands still.
func (c *cluster) awaitOrder(order client.Order, want string) paidOrder {
	c.t.Helper()
	return c.awaitOrderWhile(0, order, want)
}

// awaitOrderWhile moves the clock by a step at each look.
func (c *cluster) awaitOrderWhile(step time.Duration, order client.Order, want string) (now paidOrder) {
	c.t.Helper()
	defer func() {
		if now.summary() != want {
			c.t.Logf("the order is %+v", now)
		}
	}()
	rig.Await(c.t, "the order is "+want, func() bool {
		if now = c.paidOrder(order); now.summary() != want {
			c.clock.advance(step)
		}
		return now.summary() == want
	})
	return now
}

// expectRefunded checks what the provider has sent back of a trade, and that it was never asked for more.
func (p *paying) expectRefunded(trade cashier.Trade, want int64) {
	p.t.Helper()
	now := p.provider.Trade(trade.ID)
	if _, excess := p.provider.Books(); now.Refunded() != want || excess > 0 {
		p.t.Errorf("want %d refunded, got %+v and %d requests too many", want, now.Refunds, excess)
	}
}
