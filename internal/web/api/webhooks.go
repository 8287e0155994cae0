package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"dibs/internal/feed"
	"dibs/internal/feed/webhook"
	"dibs/internal/sale"
	"dibs/internal/web/public"
)

// WebhookPath is the input of a route under one webhook.
type WebhookPath struct {
	Webhook string `path:"webhook"`
}

type newWebhook struct {
	URL   string     `json:"url"`
	Types feed.Types `json:"types,omitempty" doc:"The types of event to send. By default, those that were there from the start: order.held, .confirmed, .expired, .cancelled, .refund_due and .updated."`
}

// Receiver is a webhook without its secret.
type Receiver struct {
	ID        string     `json:"id"`
	URL       string     `json:"url"`
	Types     feed.Types `json:"types" nullable:"false"`
	CreatedAt time.Time  `json:"created_at"`
	TriedUpTo string     `json:"tried_up_to" doc:"The id of the last event that was sent, whether or not it arrived."`

	DisabledAt   *time.Time `json:"disabled_at" doc:"When the receiver answered 410. Null while it is enabled."`
	MissedEvents bool       `json:"missed_events" doc:"Whether events that wait for it have been pruned."`
}

func viewReceiver(w webhook.Webhook) Receiver {
	return Receiver{
		ID:           w.ID,
		URL:          w.URL,
		Types:        w.Types.OrUsual(),
		CreatedAt:    public.Time(w.CreatedAt),
		TriedUpTo:    eventID(w.TriedUpTo),
		DisabledAt:   public.TimeOrNull(w.DisabledAt),
		MissedEvents: w.MissedEvents,
	}
}

type createdWebhook struct {
	Receiver
	Secret string `json:"secret" doc:"Shown only this once."`
}

type webhookList struct {
	Webhooks []Receiver `json:"webhooks" nullable:"false"`
	Next     *string    `json:"next"`
}

type failure struct {
	Event        string     `json:"event"`
	Attempts     int64      `json:"attempts"`
	Reason       string     `json:"reason"`
	FailingSince time.Time  `json:"failing_since"`
	RetryAt      *time.Time `json:"retry_at" doc:"Null once the event has been given up."`
}

func viewFailure(f feed.Failure) failure {
	return failure{
		Event:        eventID(f.Event),
		Attempts:     f.Attempts,
		Reason:       f.Reason,
		FailingSince: public.Time(f.Since),
		RetryAt:      public.TimeOrNull(f.RetryAt),
	}
}

type failureList struct {
	Failures []failure `json:"failures" nullable:"false"`
	Next     *string   `json:"next"`
}

type resend struct {
	Event *string `json:"event,omitempty" doc:"One failed event; all of them by default."`
}

type resent struct {
	Resent int `json:"resent"`
}

func (s *server) webhookRoutes() {
	operator(s, creating("/webhooks", "create-webhook", "Have later events posted to an address"), s.createWebhook)
	operator(s, op(http.MethodGet, "/webhooks", "list-webhooks", "List webhooks"), s.listWebhooks)
	operator(s, op(http.MethodDelete, "/webhooks/{webhook}", "delete-webhook", "Delete a webhook"), s.deleteWebhook)
	operator(s, op(http.MethodGet, "/webhooks/{webhook}/failures", "list-failures",
		"List the events that have not arrived"), s.listFailures)
	operator(s, op(http.MethodPost, "/webhooks/{webhook}/resend", "resend-failures",
		"Send failed events again"), s.resend)
	operator(s, op(http.MethodPost, "/webhooks/{webhook}/enable", "enable-webhook",
		"Enable a webhook"), s.enableWebhook)
}

func (s *server) createWebhook(ctx context.Context, in *body[newWebhook]) (*body[createdWebhook], error) {
	w, err := s.webhooks.Add(ctx, in.Body.URL, in.Body.Types)
	if err != nil {
		return nil, err
	}
	noteIn(ctx).Subject = w.ID
	return reply(createdWebhook{viewReceiver(w), w.Secret})
}

func (s *server) listWebhooks(ctx context.Context, in *Page) (*body[webhookList], error) {
	all, err := s.webhooks.List(ctx)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(w webhook.Webhook) bool { return w.ID <= in.After })
	all, next := trimPage(all, in.Limit, func(w webhook.Webhook) string { return w.ID })
	return reply(webhookList{views(all, viewReceiver), next})
}

func (s *server) deleteWebhook(ctx context.Context, in *WebhookPath) (*struct{}, error) {
	return nil, s.webhooks.Delete(ctx, in.Webhook)
}

func (s *server) enableWebhook(ctx context.Context, in *WebhookPath) (*struct{}, error) {
	return nil, s.webhooks.Enable(ctx, in.Webhook)
}

func (s *server) listFailures(ctx context.Context, in *struct {
	WebhookPath
	Page
}) (*body[failureList], error) {
	after, ok := eventNumber(in.After)
	if !ok {
		return nil, sale.ErrBadCursor
	}
	failures, err := s.webhooks.Failures(ctx, in.Webhook, after, in.Limit+1)
	if err != nil {
		return nil, err
	}
	failures, next := trimPage(failures, in.Limit, func(f feed.Failure) string { return eventID(f.Event) })
	return reply(failureList{views(failures, viewFailure), next})
}

func (s *server) resend(ctx context.Context, in *struct {
	WebhookPath
	Body *resend
}) (*body[resent], error) {
	var number int64
	if in.Body != nil && in.Body.Event != nil {
		var ok bool
		number, ok = eventNumber(*in.Body.Event)
		if !ok || number == 0 {
			return nil, sale.RefuseField("event", "field.event")
		}
	}
	count, err := s.webhooks.Resend(ctx, in.Webhook, number)
	if err != nil {
		return nil, err
	}
	return reply(resent{count})
}
