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
	// Outcome is empty until the payment ends as shipped or refunded.
	Outcome string
}

const (
	shipped  = "shipped"
	refunded = "refunded"
)

// paymentStore is in memory. A real shop has a table, and after a restart calls confirm for each payment
// with no outcome.
type paymentStore struct {
	mu       sync.Mutex
	payments []payment
}

// add records a payment, once however often its form is sent.
func (store *paymentStore) add(p payment) {
	store.mu.Lock()
	defer store.mu.Unlock()
	if !slices.ContainsFunc(store.payments, func(earlier payment) bool { return earlier.Ref == p.Ref }) {
		store.payments = append(store.payments, p)
	}
}

// finish is where a real shop ships, or asks its payment provider for a refund. It acts once for each payment.
func (store *paymentStore) finish(ref, outcome string) {
	store.mu.Lock()
	defer store.mu.Unlock()
	for i, p := range store.payments {
		if p.Ref == ref && p.Outcome == "" {
			store.payments[i].Outcome = outcome
		}
	}
}

func (store *paymentStore) ofOrder(order string) []payment {
	store.mu.Lock()
	defer store.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(store.payments), func(p payment) bool { return p.Order != order })
}

// confirm tells Dibs of a payment. The webhook that follows says what became of the order.
func (s *shop) confirm(ctx context.Context, p payment) error {
	_, err := s.dibs.confirm(ctx, p.Order, p.Ref, p.Amount)
	if refusal, ok := errors.AsType[*problem](err); ok && refusal.Code == "conflict" {
		s.payments.finish(p.Ref, refunded) // a second payment, or the wrong amount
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
		return
	}
	if err := s.settle(r.Context(), event.Order.ID); err != nil {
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
		s.payments.finish(o.PaymentRef, shipped)
	case "refund_due":
		s.payments.finish(o.PaymentRef, refunded)
		return s.dibs.cancel(ctx, id) // which tells Dibs that the refund is made
	}
	return nil
}
