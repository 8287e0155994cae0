package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
)

// payment is money that the shop has taken.
type payment struct {
	Ref, Order string
	Amount     int64
	// Fate is empty until the payment ends as shipped or refunded.
	Fate string
}

const (
	shipped  = "shipped"
	refunded = "refunded"
)

// till is in memory. A real shop has a table, and after a restart calls confirm for each payment with no fate.
type till struct {
	mu       sync.Mutex
	payments []payment
}

// take records a payment, once however often its form is sent.
func (t *till) take(p payment) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.ContainsFunc(t.payments, func(earlier payment) bool { return earlier.Ref == p.Ref }) {
		t.payments = append(t.payments, p)
	}
}

// end is where a real shop ships, or asks its payment provider for a refund. It acts once for each payment.
func (t *till) end(ref, fate string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, p := range t.payments {
		if p.Ref == ref && p.Fate == "" {
			t.payments[i].Fate = fate
		}
	}
}

func (t *till) of(order string) []payment {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.payments), func(p payment) bool { return p.Order != order })
}

// confirm tells Dibs of a payment. The webhook that follows says what became of the order.
func (s *shop) confirm(ctx context.Context, p payment) error {
	_, err := s.dibs.confirm(ctx, p.Order, p.Ref, p.Amount)
	if refusal, ok := errors.AsType[*problem](err); ok && refusal.Code == "conflict" {
		s.till.end(p.Ref, refunded) // a second payment, or the wrong amount
		return nil
	}
	return err
}

// webhook answers with an error whenever it wants the event again.
func (s *shop) webhook(w http.ResponseWriter, r *http.Request) {
	var event struct{ Order order }
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || s.verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &event) != nil {
		http.Error(w, "This is not an event from Dibs.", http.StatusBadRequest)
	} else if err := s.settle(r.Context(), event.Order.ID); err != nil {
		http.Error(w, "Send it again.", http.StatusServiceUnavailable)
	}
}

// settle reads the order afresh, because events may come twice and in any order.
func (s *shop) settle(ctx context.Context, id string) error {
	o, err := s.dibs.order(ctx, id)
	if err != nil {
		return err
	}
	switch o.Status {
	case "confirmed":
		s.till.end(o.PaymentRef, shipped)
	case "refund_due":
		s.till.end(o.PaymentRef, refunded)
		return s.dibs.cancel(ctx, id) // which tells Dibs that the refund is made
	}
	return nil
}
