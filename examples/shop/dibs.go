package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// dibs calls the Dibs API.
type dibs struct{ url, adminKey, buyerSecret string }

type order struct {
	ID         string    `json:"id"`
	Buyer      string    `json:"buyer"`
	Status     string    `json:"status"`
	Amount     int64     `json:"amount"`
	ExpiresAt  time.Time `json:"expires_at"`
	PaymentRef string    `json:"payment_ref"`
}

// problem is a refusal. Unlike a failure, it is final.
type problem struct{ Code, Detail string }

func (p *problem) Error() string { return p.Detail }

func (d dibs) token(buyer string) (string, error) {
	claims := jwt.RegisteredClaims{Subject: buyer, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(d.buyerSecret))
}

// claim needs no idempotency key: with a limit of one, a repeat returns the buyer's order.
func (d dibs) claim(ctx context.Context, sale, buyer string) (order, error) {
	token, err := d.token(buyer)
	if err != nil {
		return order{}, err
	}
	verdict, err := call[struct{ Order order }](ctx, http.MethodPost, d.url+"/v1/sales/"+sale+"/claims", token, nil)
	return verdict.Order, err
}

func (d dibs) available(ctx context.Context, sale string) (int, error) {
	status, err := call[struct{ Items []struct{ Available int } }](ctx, http.MethodGet, d.url+"/v1/sales/"+sale+"/status", "", nil)
	if err != nil {
		return 0, err
	}
	return status.Items[0].Available, nil
}

func (d dibs) orderURL(id string) string { return d.url + "/v1/admin/orders/" + url.PathEscape(id) }

func (d dibs) order(ctx context.Context, id string) (order, error) {
	return call[order](ctx, http.MethodGet, d.orderURL(id), d.adminKey, nil)
}

func (d dibs) confirm(ctx context.Context, id, ref string, amount int64) (order, error) {
	body, err := json.Marshal(struct {
		Ref    string `json:"payment_ref"`
		Amount int64  `json:"amount"`
	}{ref, amount})
	if err != nil {
		return order{}, err
	}
	return call[order](ctx, http.MethodPost, d.orderURL(id)+"/confirm", d.adminKey, body)
}

func (d dibs) cancel(ctx context.Context, id string) error {
	_, err := call[order](ctx, http.MethodPost, d.orderURL(id)+"/cancel", d.adminKey, nil)
	return err
}

// call repeats a request until it has an answer or a *problem, or ctx ends.
func call[T any](ctx context.Context, method, address, bearer string, body []byte) (result T, err error) {
	client := http.Client{Timeout: 20 * time.Second}
	for {
		req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body)) //nolint:gosec // the host is the shop's own setting
		if err != nil {
			return result, err
		}
		req.Header.Set("Authorization", "Bearer "+bearer)
		if resp, err := client.Do(req); err == nil { //nolint:gosec // the same
			var refusal problem
			switch status := resp.StatusCode; {
			case status == http.StatusAccepted, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
				_ = resp.Body.Close()
			case status >= http.StatusBadRequest:
				if decode(resp, &refusal) == nil {
					return result, &refusal
				}
			case decode(resp, &result) == nil:
				return result, nil
			}
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func decode[T any](resp *http.Response, into *T) error {
	defer func() { _ = resp.Body.Close() }()
	return json.NewDecoder(resp.Body).Decode(into)
}
