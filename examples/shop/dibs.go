package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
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
	type saleStatus struct{ Items []struct{ Available int } }
	status, err := call[saleStatus](ctx, http.MethodGet, d.url+"/v1/sales/"+sale+"/status", "", nil)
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

// errRetry stands for every outcome after which the same request should be sent again.
var errRetry = errors.New("no final answer")

var httpClient = http.Client{Timeout: 20 * time.Second}

// call repeats a request until it has an answer or a *problem, or ctx ends.
func call[T any](ctx context.Context, method, address, bearer string, body []byte) (T, error) {
	for {
		result, err := callOnce[T](ctx, method, address, bearer, body)
		if !errors.Is(err, errRetry) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

//nolint:gosec // the host is the shop's own setting
func callOnce[T any](ctx context.Context, method, address, bearer string, body []byte) (T, error) {
	var result T
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	req.Header.Set("Authorization", "Bearer "+bearer)
	resp, err := httpClient.Do(req)
	if err != nil {
		return result, errRetry
	}
	defer func() { _ = resp.Body.Close() }()

	if isUndecided(resp.StatusCode) {
		return result, errRetry
	}
	if resp.StatusCode >= http.StatusBadRequest {
		var refusal problem
		if err := json.NewDecoder(resp.Body).Decode(&refusal); err != nil {
			return result, errRetry
		}
		return result, &refusal
	}
	if err := json.NewDecoder(resp.Body).Decode(&result); err != nil {
		return result, errRetry
	}
	return result, nil
}

// isUndecided reports whether a status means queued, busy or unavailable.
func isUndecided(status int) bool {
	return status == http.StatusAccepted ||
		status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError
}
