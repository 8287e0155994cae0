package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bojanz/currency"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	saleID       = "last-pair"
	saleCurrency = "CNY"
)

//go:embed page.html
var pageSource string

var page = template.Must(template.New("").Funcs(template.FuncMap{"money": money}).Parse(pageSource))

func money(minorUnits int64) (string, error) {
	amount, err := currency.NewAmountFromInt64(minorUnits, saleCurrency)
	return amount.String(), err
}

type shop struct {
	dibs     dibs
	verifier *standardwebhooks.Webhook
	payments paymentStore
}

// openShop creates the sale, and asks for its events.
func openShop(ctx context.Context, d dibs, address string, hold int) (*shop, error) {
	sale := fmt.Appendf(nil, `{
		"id": %q, "title": "The last pair", "opens_at": %q, "hold_seconds": %d, "currency": %q,
		"items": [{"id": "size-42", "price": 129900, "stock": 1}]
	}`, saleID, time.Now().Format(time.RFC3339), hold, saleCurrency)
	_, err := call[struct{}](ctx, http.MethodPost, d.url+"/v1/admin/sales", d.adminKey, sale)
	if err != nil {
		return nil, err
	}
	receiver := fmt.Appendf(nil, `{"url": %q}`, address+"/webhook")
	hook, err := call[struct{ Secret string }](ctx, http.MethodPost, d.url+"/v1/admin/webhooks", d.adminKey, receiver)
	if err != nil {
		return nil, err
	}
	verifier, err := standardwebhooks.NewWebhook(hook.Secret)
	return &shop{dibs: d, verifier: verifier}, err
}

func (s *shop) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", handler(s.home))
	mux.Handle("POST /buy", handler(s.buy))
	mux.Handle("GET /orders/{order}", handler(s.checkout))
	mux.Handle("POST /orders/{order}/pay", handler(s.pay))
	mux.HandleFunc("POST /webhook", s.webhook)
	return http.NewCrossOriginProtection().Handler(mux)
}

// handler shows its error as a page.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		status, text := http.StatusServiceUnavailable, "Something went wrong. Please try again."
		if refusal, ok := errors.AsType[*problem](err); ok {
			status, text = http.StatusConflict, refusal.Detail
		}
		w.WriteHeader(status)
		_ = page.ExecuteTemplate(w, "sorry", text)
	}
}

func (s *shop) home(w http.ResponseWriter, r *http.Request) error {
	left, err := s.dibs.available(r.Context(), saleID)
	if err != nil {
		return err
	}
	return page.ExecuteTemplate(w, "home", left)
}

// buy believes any name. A real shop takes the buyer from its own login, and lets only them see the order.
func (s *shop) buy(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 4096)
	o, err := s.dibs.claim(r.Context(), saleID, strings.TrimSpace(r.PostFormValue("name")))
	if err != nil {
		return err
	}
	showOrder(w, r, o.ID)
	return nil
}

func showOrder(w http.ResponseWriter, r *http.Request, id string) {
	http.Redirect(w, r, "/orders/"+url.PathEscape(id), http.StatusSeeOther)
}

func (s *shop) checkout(w http.ResponseWriter, r *http.Request) error {
	o, err := s.dibs.order(r.Context(), r.PathValue("order"))
	if err != nil {
		return err
	}
	return page.ExecuteTemplate(w, "order", struct {
		Order    order
		Payments []payment
		Ref      string
	}{o, s.payments.ofOrder(o.ID), "pretend-" + rand.Text()})
}

// pay stands for the payment provider's notice that money has arrived.
func (s *shop) pay(w http.ResponseWriter, r *http.Request) error {
	o, err := s.dibs.order(r.Context(), r.PathValue("order"))
	if err != nil {
		return err
	}
	r.Body = http.MaxBytesReader(w, r.Body, 4096)
	p := payment{Ref: r.PostFormValue("ref"), Order: o.ID, Amount: o.Amount}
	s.payments.add(p)
	// The money is taken, so Dibs must hear of it even if the buyer has left.
	if err := s.confirm(context.WithoutCancel(r.Context()), p); err != nil {
		return err
	}
	showOrder(w, r, o.ID)
	return nil
}
