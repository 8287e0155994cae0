package test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// follow reads the feed from a cursor to its end for now.
func (c *cluster) follow(after *string) (events []client.Event) {
	c.t.Helper()
	for {
		page, err := c.next().Events(c.t.Context(), *after)
		rig.Need(c.t, err)
		if *after = page.Next; len(page.Events) == 0 {
			return events
		}
		events = append(events, page.Events...)
	}
}

func (c *cluster) feed() []client.Event { return c.follow(new(string)) }

// receiver is a shop's webhook, which checks each delivery with the Standard Webhooks library.
type receiver struct {
	client.Webhook
	// answer, when set, takes the place of accepting an event.
	answer atomic.Pointer[http.HandlerFunc]

	mu       sync.Mutex
	attempts int
	events   []client.Event
}

func (c *cluster) receiver() *receiver {
	c.t.Helper()
	r := new(receiver)
	var verifier atomic.Pointer[standardwebhooks.Webhook]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var event client.Event
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // the node stopped
		}
		if err := verifier.Load().Verify(body, req.Header); err != nil || json.Unmarshal(body, &event) != nil || req.Header.Get("Webhook-Id") != event.ID {
			c.t.Errorf("%s %s does not verify: %v", req.URL, body, err)
		}
		answer := r.answer.Load()
		r.mu.Lock()
		if r.attempts++; answer == nil {
			r.events = append(r.events, event)
		}
		r.mu.Unlock()
		if answer != nil {
			(*answer)(w, req)
		}
	}))
	c.t.Cleanup(func() {
		c.stop()
		server.Close()
	})
	r.Webhook = decode[client.Webhook](c, c.expect("201", c.admin(http.MethodPost, "/webhooks", `{"url": "`+server.URL+`/hook"}`)))
	hook, err := standardwebhooks.NewWebhook(r.Secret)
	rig.Need(c.t, err)
	verifier.Store(hook)
	return r
}

func (r *receiver) answerWith(h http.HandlerFunc) { r.answer.Store(&h) }

func refuse(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }

func (r *receiver) tried() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.attempts
}

// await waits until so many events have been accepted, and returns them.
func (r *receiver) await(t *testing.T, count int) (events []client.Event) {
	t.Helper()
	rig.Await(t, "the events have arrived", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		events = slices.Clone(r.events)
		return len(events) >= count
	})
	return events
}

type failure struct {
	Event, Reason string
	Attempts      int
	RetryAt       time.Time `json:"retry_at"`
}

func (c *cluster) failures(r *receiver) []failure {
	c.t.Helper()
	return decode[struct{ Failures []failure }](c, c.expect("200", c.admin(http.MethodGet, "/webhooks/"+r.ID+"/failures", ""))).Failures
}

// failed waits until a receiver's first failure has had so many attempts.
func (c *cluster) failed(r *receiver, attempts int) (first failure) {
	c.t.Helper()
	rig.Await(c.t, "the attempt has failed", func() bool {
		if all := c.failures(r); len(all) > 0 {
			first = all[0]
		}
		return first.Attempts == attempts
	})
	return first
}

// history lists the types of an order's events.
func (c *cluster) history(id string) (types []string) {
	for _, event := range c.feed() {
		if event.Order.ID == id {
			types = append(types, event.Type)
		}
	}
	return types
}

func gone(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) }

type webhookState struct {
	ID           string
	DisabledAt   time.Time `json:"disabled_at"`
	MissedEvents bool      `json:"missed_events"`
}

func (c *cluster) webhook(r *receiver) webhookState {
	c.t.Helper()
	reply := c.expect("200", c.admin(http.MethodGet, "/webhooks", ""))
	all := decode[struct{ Webhooks []webhookState }](c, reply).Webhooks
	return all[slices.IndexFunc(all, func(w webhookState) bool { return w.ID == r.ID })]
}

func (c *cluster) awaitDisabled(r *receiver) {
	c.t.Helper()
	rig.Await(c.t, "the webhook is disabled", func() bool { return !c.webhook(r).DisabledAt.IsZero() })
}
