// Package pretend is the demo's provider. It keeps its payments in memory, and moves no money.
package pretend

import (
	"context"
	"html/template"
	"net/http"
	"sync"
	"time"

	"dibs/internal/i18n/money"
	"dibs/internal/payment"
	"dibs/internal/sale"
	"dibs/internal/web"
)

// Path begins the address of its page.
const Path = "/pretend-provider/"

// Gateway is a payment.Gateway that sends no notifications, so the demo shows that queries are enough.
type Gateway struct {
	mu     sync.Mutex
	trades map[string]*trade
}

type trade struct {
	payment.Charge
	state sale.Trade
}

// New returns one with no payments.
func New() *Gateway { return &Gateway{trades: map[string]*trade{}} }

// settle ends a trade that is unpaid in a state, and returns it as it then is. One that is unknown counts as closed.
func (g *Gateway) settle(id string, state sale.Trade) trade {
	g.mu.Lock()
	defer g.mu.Unlock()
	t := g.trades[id]
	if t == nil {
		return trade{state: sale.TradeClosed}
	}
	if t.state == sale.TradeUnpaid {
		t.state = state
	}
	return *t
}

// IsSetUp implements payment.Gateway.
func (*Gateway) IsSetUp() bool { return true }

// IsTest implements payment.Gateway.
func (*Gateway) IsTest() bool { return true }

// Test implements payment.Gateway.
func (*Gateway) Test(context.Context) error { return nil }

// Flow implements payment.Gateway.
func (*Gateway) Flow(payment.Payer) (sale.Flow, error) {
	return sale.Flow{Name: "page", MaxLife: time.Hour, LinkLife: time.Hour, IsLocal: true}, nil
}

// Start implements payment.Gateway.
func (g *Gateway) Start(_ context.Context, c payment.Charge, _ payment.Payer) (payment.Started, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.trades[c.ID] == nil {
		g.trades[c.ID] = &trade{c, sale.TradeUnpaid}
	}
	return payment.Started{Link: c.Site + Path + c.ID}, nil
}

// Present implements payment.Gateway.
func (*Gateway) Present(c payment.Charge) (payment.Action, error) {
	return payment.Action{URL: c.Link}, nil
}

// Query implements payment.Gateway.
func (g *Gateway) Query(_ context.Context, c payment.Charge) (sale.Report, error) {
	t := g.settle(c.ID, sale.TradeUnpaid)
	return sale.Report{Trade: t.state, Ref: "pretend-" + c.ID, Amount: t.Amount, Currency: t.Currency}, nil
}

// Close implements payment.Gateway.
func (g *Gateway) Close(_ context.Context, c payment.Charge) (sale.Trade, error) {
	if g.settle(c.ID, sale.TradeClosed).state == sale.TradePaid {
		return sale.TradeUnpaid, nil
	}
	return sale.TradeClosed, nil
}

// Refund implements payment.Gateway.
func (*Gateway) Refund(_ context.Context, c payment.Charge) (sale.RefundReport, error) {
	return sale.RefundReport{Status: sale.RefundDone, Ref: "pretend-" + c.RefundID()}, nil
}

// QueryRefund implements payment.Gateway.
func (g *Gateway) QueryRefund(ctx context.Context, c payment.Charge) (sale.RefundReport, error) {
	return g.Refund(ctx, c)
}

// Verify implements payment.Gateway.
func (*Gateway) Verify(context.Context, http.Header, []byte) (payment.Notice, error) {
	return payment.Notice{}, payment.ErrBadSignature
}

var page = template.Must(template.New("").Parse(`<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Pretend provider</title>
<style>{{.Style}} main { max-width: 26rem; margin: 12vh auto; padding: 0 16px; } a { white-space: nowrap; }</style>
<main class="card"><h1>Pretend provider</h1><p>{{.Title}}: <strong>{{.Price}}</strong></p>
<p>Stripe, WeChat Pay or Alipay would be here. No money moves.</p><p lang="zh">这里是模拟收银台，不会真的扣款。</p>
<form method="post"><button class="primary">Pretend to pay · 模拟支付</button> <a href="{{.Back}}">Back · 返回</a></form></main>`))

// ServeHTTP shows a payment's page, and takes its button.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	state := sale.TradeUnpaid
	if r.Method == http.MethodPost {
		state = sale.TradePaid
	}
	switch t := g.settle(r.PathValue("payment"), state); t.state {
	case sale.TradePaid:
		http.Redirect(w, r, t.DoneURL(), http.StatusSeeOther)
	case sale.TradeUnpaid:
		w.Header().Set("Content-Type", web.HTML)
		_ = page.Execute(w, struct {
			Title, Price, Back string
			Style              template.CSS
		}{
			Title: t.Title, Price: money.WithCode(t.Amount, t.Currency), Back: t.ReturnURL,
			Style: template.CSS(web.BaseStyle), //nolint:gosec // It is embedded.
		})
	default:
		http.Error(w, "This payment has been closed. 该支付已关闭。", http.StatusGone)
	}
}
