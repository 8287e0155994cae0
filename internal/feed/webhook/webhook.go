// Package webhook posts the event feed to the shop's receivers, at least once.
//
// What a receiver has not been sent yet is only a place in the feed, so a
// backlog costs nothing. An event gets a row of its own when an attempt fails.
package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"dibs/internal/sale"
)

const (
	maxWebhooks = 20
	// storeTimeout bounds each use of the store.
	storeTimeout = 30 * time.Second
)

// Refusals.
var (
	ErrTooMany   = sale.Errorf(sale.CodeConflict, "There may be at most %d webhooks. Delete one first.", maxWebhooks)
	errNoWebhook = sale.Errorf(sale.CodeNotFound, "There is no such webhook. Check its id.")
	errNoFailure = sale.Errorf(sale.CodeNotFound, "That event is not among this webhook's failures.")
)

// Webhook is a receiver of events.
type Webhook struct {
	ID, URL, Secret string
	CreatedAt       time.Time
	// TriedUpTo is the last event that was sent, whether or not it arrived.
	TriedUpTo int64
	// RetryAt is when the first of its failures is due; zero if none is.
	RetryAt time.Time
	// Holder is the node that is sending, until HeldUntil.
	Holder    string
	HeldUntil time.Time
}

// Failure is an event that has not arrived.
type Failure struct {
	Event    int64
	Attempts int64
	Since    time.Time
	RetryAt  time.Time // zero once it has been given up
	Reason   string
}

// Round is what came of sending some events.
type Round struct {
	TriedUpTo int64
	Failed    []Failure
	// Mended lists the earlier failures that have now arrived.
	Mended []int64
}

// Store keeps webhooks in the ledger.
type Store interface {
	// AddWebhook returns ErrTooMany if there are most already.
	AddWebhook(ctx context.Context, w Webhook, most int) error
	// Webhooks lists them all by id.
	Webhooks(ctx context.Context) ([]Webhook, error)
	DeleteWebhook(ctx context.Context, id string) error
	// HoldWebhook takes or renews the right to send, unless another holder has it.
	HoldWebhook(ctx context.Context, id, holder string, now, until time.Time) (triedUpTo int64, held bool, err error)
	// RecordRound also lets go of the webhook.
	RecordRound(ctx context.Context, id, holder string, round Round) error
	Failures(ctx context.Context, id string, after int64, limit int) ([]Failure, error)
	DueFailures(ctx context.Context, id string, now time.Time, limit int) ([]Failure, error)
	// Resend makes one failure due now, or with event 0 all of them, and counts them.
	Resend(ctx context.Context, id string, event int64, now time.Time) (int, error)
}

// Feed is where events come from.
type Feed interface {
	Now() time.Time
	LastEvent(ctx context.Context) (int64, error)
	Events(ctx context.Context, after int64, limit int) ([]sale.Event, error)
}

// Add makes a webhook for the events from now on.
func (d *Dispatcher) Add(ctx context.Context, url string) (Webhook, error) {
	if err := checkURL(url); err != nil {
		return Webhook{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	last, err := d.Feed.LastEvent(ctx)
	if err != nil {
		return Webhook{}, err
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	w := Webhook{ID: ulid.Make().String(), URL: url, Secret: "whsec_" + base64.StdEncoding.EncodeToString(key), CreatedAt: d.Feed.Now(), TriedUpTo: last}
	return w, d.Store.AddWebhook(ctx, w, maxWebhooks)
}

// List returns the webhooks by id.
func (d *Dispatcher) List(ctx context.Context) ([]Webhook, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return d.Store.Webhooks(ctx)
}

// Delete removes a webhook with whatever it has not been sent.
func (d *Dispatcher) Delete(ctx context.Context, id string) error {
	return d.with(ctx, id, func(ctx context.Context) error { return d.Store.DeleteWebhook(ctx, id) })
}

// Failures lists the events that were sent to a webhook and have not arrived.
func (d *Dispatcher) Failures(ctx context.Context, id string, after int64, limit int) (failures []Failure, err error) {
	err = d.with(ctx, id, func(ctx context.Context) error {
		failures, err = d.Store.Failures(ctx, id, after, limit)
		return err
	})
	return failures, err
}

// Resend gives one failure, or with event 0 all of them, another day of attempts.
func (d *Dispatcher) Resend(ctx context.Context, id string, event int64) (count int, err error) {
	err = d.with(ctx, id, func(ctx context.Context) error {
		count, err = d.Store.Resend(ctx, id, event, d.Feed.Now())
		return err
	})
	if err == nil && event != 0 && count == 0 {
		return 0, errNoFailure
	}
	return count, err
}

// with calls use if a webhook exists.
func (d *Dispatcher) with(ctx context.Context, id string, use func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	all, err := d.Store.Webhooks(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(all, func(w Webhook) bool { return w.ID == id }) {
		return errNoWebhook
	}
	return use(ctx)
}

// Failing counts the webhooks with an event that waits for another attempt.
func (d *Dispatcher) Failing(ctx context.Context) (int, error) {
	all, err := d.List(ctx)
	return len(slices.DeleteFunc(all, func(w Webhook) bool { return w.RetryAt.IsZero() })), err
}
