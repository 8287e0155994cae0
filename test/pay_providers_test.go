package test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"
	"time"

	"dibs/internal/sale"
	"dibs/internal/tools/client"
	"dibs/test/rig"
	"dibs/test/rig/cashier"
)

// Every provider must pass the tests in this file.

func TestANotificationConfirmsItsOrderOnce(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		order, action := p.begin("ann")
		if again := p.press(order, p.provider.Name); again.Link() != action.Link() || p.paidOrder(order).Paying != p.provider.Name {
			t.Errorf("a second press gives %+v, and the first %+v", again, action)
		}
		trade := p.pay(action)
		for range 2 {
			if status := p.provider.Send(p.provider.Notification(trade, nil, cashier.Twist{})); status != http.StatusOK {
				t.Errorf("a repeat is answered %d", status)
			}
		}
		if paid := p.paidOrder(order); paid.summary() != "confirmed" || paid.PaymentRef != trade.Ref || trade.Amount != price {
			t.Errorf("the order is %+v after %+v", paid, trade)
		}
		if events := p.feed(); len(events) != 2 {
			t.Errorf("the feed has %+v", events)
		}
		p.expect("409 conflict", p.do(payRequest(order, p.provider.Name)))
		p.balanced(2)
	})
}

func TestAWrongNotificationConfirmsNothing(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		order, action := p.begin("ann")
		trade, _ := p.provider.Open(action.Link())
		trade.State = cashier.Paid
		about := func(change func(*cashier.Trade)) cashier.Notification {
			changed := trade
			change(&changed)
			return p.provider.Notification(changed, nil, cashier.Twist{})
		}
		altered := about(func(*cashier.Trade) {})
		altered.Body = bytes.Replace(altered.Body, []byte("e"), []byte("f"), 1)
		wrong := map[string]cashier.Notification{
			"altered":        altered,
			"unsigned":       {URL: altered.URL, Header: http.Header{}, Body: []byte("{}")},
			"old":            p.provider.Notification(trade, nil, cashier.Twist{Age: 6 * time.Minute}),
			"other merchant": p.provider.Notification(trade, nil, cashier.Twist{OtherMerchant: true}),
			"other amount":   about(func(t *cashier.Trade) { t.Amount-- }),
		}
		if p.provider.Name != "alipay" { // It names no currency.
			wrong["other currency"] = about(func(t *cashier.Trade) { t.Currency = "HKD" })
		}
		for name, n := range wrong {
			if status := p.provider.Send(n); status != http.StatusBadRequest {
				t.Errorf("%s is answered %d", name, status)
			}
		}
		for name, n := range map[string]cashier.Notification{
			"an unknown order":   about(func(t *cashier.Trade) { t.ID = strings.Repeat("0", 26) + "_AAAAA" }),
			"an unknown payment": about(func(t *cashier.Trade) { t.ID = order.ID + "_0" }),
			"another product":    about(func(t *cashier.Trade) { t.ID = "" }),
			"an unpaid trade":    about(func(t *cashier.Trade) { t.State = cashier.Unpaid }),
		} {
			if status := p.provider.Send(n); status != http.StatusOK {
				t.Errorf("%s is answered %d", name, status)
			}
		}
		p.awaitOrder(order, "held")
		right := about(func(*cashier.Trade) {})
		p.expect("200", p.do(client.Request{Method: http.MethodPost, Path: "/v1/payments/" + p.provider.Name, Header: right.Header, Body: string(right.Body)}))
		p.awaitOrder(order, "confirmed")
	})
}

func TestALostNotificationLosesNothing(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		p.loseNotifications()
		returns, action := p.begin("returns")
		p.pay(action)
		back := p.expect("303", p.get(strings.TrimPrefix(action.DoneURL, publicSite)))
		if to := back.Header.Get("Location"); to != publicSite+"/s/drop#paid" {
			t.Errorf("the way back leads to %s", to)
		}
		p.awaitOrder(returns, "confirmed")

		leaves, action := p.begin("leaves")
		p.pay(action)
		p.clock.advance(5 * time.Second)
		p.awaitOrder(leaves, "confirmed")

		// This one pays in the last second, after the last query that is merely due.
		late, action := p.begin("late")
		asked := len(p.provider.Calls("query"))
		p.clock.advance(hold - time.Second)
		rig.Await(t, "the provider has been asked", func() bool { return len(p.provider.Calls("query")) > asked })
		p.pay(action)
		p.clock.advance(time.Second)
		p.awaitOrder(late, "confirmed")
		for _, event := range p.feed() {
			if event.Type == "order.expired" {
				t.Errorf("the hold of %s lapsed first", event.Order.Buyer)
			}
		}
	})
}

func TestAPaymentIsClosedWhenItsHoldEnds(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		isClosed := func(action cashier.Action) func() bool {
			return func() bool {
				trade, _ := p.provider.Open(action.Link())
				return trade.State == cashier.Closed
			}
		}
		givenUp, first := p.begin("gives-up")
		lapses, second := p.begin("lapses")
		p.provider.Open(first.Link())
		p.provider.Open(second.Link())
		p.expect("200", p.do(giveUp("gives-up", givenUp.ID)))
		rig.Await(t, "the first is closed", isClosed(first))
		p.clock.advance(hold)
		p.awaitOrder(lapses, "expired")
		if !isClosed(second)() {
			t.Error("the hold lapsed before its payment was closed")
		}

		stuck, _ := p.begin("stuck")
		p.fail(cashier.Silent, "close", "query")
		p.clock.advance(hold + sale.CloseGrace)
		p.awaitOrder(stuck, "expired")
		p.balanced(3)
	})
}

func TestALatePaymentGoesBackOnce(t *testing.T) {
	withEachProvider(t, 1, func(t *testing.T, p *paying) {
		order, action := p.begin("ann")
		began := p.clock.Now()
		p.fail(cashier.Down, "close", "query")
		p.clock.advance(hold + sale.CloseGrace)
		p.awaitOrder(order, "expired")
		p.win("bob")
		p.provider.Set(func(r *cashier.Rules) { r.Now = func() time.Time { return began } })
		p.fail(cashier.Unheard, "refund")
		trade := p.pay(action)
		p.awaitOrder(order, "refund_due sent")
		p.edit(`"closes_at": ` + p.clock.in(0))
		p.expect("409 conflict", p.admin(http.MethodPost, "/sales/drop/erase", ""))
		p.expect("409 conflict", p.do(orderRequest(order.ID, "cancel", `{"refund": false}`)))

		p.expect("409 conflict", p.do(orderRequest(order.ID, "refund", `{"ref": "cash"}`)))

		refunded := p.awaitOrderWhile(time.Second, order, "cancelled done")
		if r := refunded.Refunds[0]; r.Amount != price || r.PaymentRef != trade.Ref || r.Ref == "" {
			t.Errorf("the refund is %+v", r)
		}
		p.expectRefunded(trade, price)
		if named, usual := p.eventsOf("order.refunded", 10), p.feed(); len(named) != 1 || usual[len(usual)-2].Type != "order.updated" {
			t.Errorf("those who name it get %+v, and the others %+v", named, usual)
		}
		p.lapse()
		p.expect("200", p.admin(http.MethodPost, "/sales/drop/erase", ""))
		if ledger := p.wholeLedger(); strings.Contains(ledger, trade.Ref) || strings.Contains(ledger, trade.Handle) {
			t.Error("the erased ledger still has the provider's references")
		}
		p.balanced(1)
	})
}

func TestASecondPaymentGoesBack(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		order, action := p.begin("ann")
		p.fail(cashier.Down, "close")
		other := map[string]string{"stripe": "wechat", "wechat": "alipay", "alipay": "stripe"}[p.provider.Name]
		p.all[other].Pay(p.press(order, other).Link())
		trade := p.pay(action)
		if now := p.awaitOrder(order, "confirmed done"); now.Refunds[0].PaymentRef != trade.Ref || now.PaymentRef == trade.Ref {
			t.Errorf("the order is %+v", now)
		}
		p.expectRefunded(trade, price)
		p.balanced(2)
	})
}

func TestACancelRefundsUnlessTheOperatorDeclines(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		order, trade := p.buy("ann")
		p.act(order.ID, "cancel", `{"refund": false}`)
		p.act(order.ID, "cancel", "")
		p.awaitOrder(order, "cancelled")
		p.balanced(3)

		p.provider.Set(func(r *cashier.Rules) { r.Refunds = cashier.Refused })
		p.act(order.ID, "cancel", `{"refund": true}`)
		p.awaitOrder(order, "cancelled failed")
		if open := p.expect("200", p.admin(http.MethodGet, "/sales/drop/payments?refund=open", "")); !bytes.Contains(open.Body, []byte(`"trouble":"HTTP`)) {
			t.Errorf("the open refunds are %s", open.Body)
		}
		p.awaitMetric(p.next(), `dibs_refunds{status="failed"} 1`)

		p.provider.Set(func(r *cashier.Rules) { r.Refunds = cashier.Slow })
		p.act(order.ID, "refund", "")
		rig.Await(t, "the provider has the refund", func() bool { return len(p.provider.Trade(trade.ID).Refunds) > 0 })
		p.awaitOrder(order, "cancelled sent")
		p.loseNotifications()
		p.provider.SettleRefund(trade.ID, cashier.Done)
		p.awaitOrderWhile(time.Second, order, "cancelled done")
		p.expectRefunded(trade, price)
		p.expect("409 conflict", p.do(orderRequest(order.ID, "refund", "")))
		p.balanced(3)
	})
}

func TestARefundThatFailsLaterIsSentAgain(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		order, trade := p.buy("ann")
		p.provider.Set(func(r *cashier.Rules) { r.Refunds = cashier.Slow })
		p.act(order.ID, "cancel", "")
		rig.Await(t, "the provider has the refund", func() bool { return len(p.provider.Trade(trade.ID).Refunds) > 0 })
		p.provider.Set(func(r *cashier.Rules) { r.Refunds = cashier.Done })
		p.provider.SettleRefund(trade.ID, cashier.Failed)
		p.awaitOrderWhile(5*time.Second, order, "cancelled done")
		p.expectRefunded(trade, price)
	})
}

func TestARefundInTheDashboardLeavesTheOrderLive(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		order, trade := p.buy("ann")
		p.provider.Set(func(r *cashier.Rules) { r.Deliver = func(send func() int) { send(); send() } })
		p.provider.RefundInDashboard(trade.ID, 100)
		p.provider.RefundInDashboard(trade.ID, 200)
		if r := p.awaitOrder(order, "confirmed done").Refunds[0]; r.Amount != 300 || r.Elsewhere != 300 {
			t.Errorf("the refund is %+v", r)
		}
		row := `"1299.00","3.00","1296.00","CNY","done"`
		if file := p.admin(http.MethodGet, "/sales/drop/payments?refund=elsewhere&format=csv", "").Body; !strings.Contains(strings.ReplaceAll(string(file), `"`, ""), strings.ReplaceAll(row, `"`, "")) {
			t.Errorf("the export is %s", file)
		}
		p.act(order.ID, "cancel", "")
		if r := p.awaitOrder(order, "cancelled done").Refunds[0]; r.Amount != price {
			t.Errorf("the refund is %+v", r)
		}
		p.expectRefunded(trade, price)
		p.balanced(3)
	})
}

func TestAStartThatFailsCanBeRepeated(t *testing.T) {
	withEachProvider(t, 3, func(t *testing.T, p *paying) {
		order := p.win("ann")
		for _, fault := range []cashier.Fault{cashier.Down, cashier.Unheard} {
			p.fail(fault, "start")
			if reply := p.do(payRequest(order, p.provider.Name)); told(reply) != "503 unavailable" && p.provider.Name != "alipay" {
				t.Errorf("got %s", reply.Body)
			}
		}
		p.fail(cashier.None)
		p.pay(p.press(order, p.provider.Name))
		p.awaitOrder(order, "confirmed")
		if trades, _ := p.provider.Books(); len(trades) != 1 {
			t.Errorf("the provider has %+v", trades)
		}
	})
}
