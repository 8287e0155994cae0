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

func TestEventsShowTheOrderAsItWas(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.expectJSON(`{"events": [], "next": "0"}`, c.admin(http.MethodGet, "/events", ""))
		c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON("scratch", 1, `"rehearsal": true`)))
		c.expect("201 won", c.do(claimIn("scratch", "ann", "", "")))
		c.openPaid(1)
		held := c.win("ann")
		extend := `{"expires_at": ` + c.clock.in(time.Hour) + `}`
		want := []client.Event{
			{ID: "1", Type: "order.held", Order: held},
			{ID: "2", Type: "order.updated", Order: c.act(held.ID, "extend", extend)},
			{ID: "3", Type: "order.confirmed", Order: c.act(c.act(held.ID, "extend", extend).ID, "confirm", "")},
			{ID: "4", Type: "order.updated", Order: c.act(held.ID, "confirm", `{"payment_ref": "p1"}`)},
			{ID: "5", Type: "order.cancelled", Order: c.act(held.ID, "cancel", "")},
		}
		for i := range want {
			want[i].At = c.clock.Now()
		}
		c.restart()
		if got := c.feed(); !slices.Equal(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
		c.expectJSON(`{"events": [], "next": "5"}`, c.admin(http.MethodGet, "/events?after=5", ""))
		c.expect("422 invalid", c.admin(http.MethodGet, "/events?after=6", ""))
		c.expect("422 invalid", c.admin(http.MethodGet, "/events?after=x", ""))
	})
}

func TestAReaderSeesEveryEventOfARushOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		buyers := sized(2000, 200)
		c := start(t, s)
		c.openPaid(buyers)
		var over atomic.Bool
		var rush sync.WaitGroup
		rush.Go(func() {
			defer over.Store(true)
			together(100, func(n int) (last client.Reply) {
				for ; n < buyers; n += 100 {
					last = c.insist(orderRequest(c.claim(buyer(n)).Answer().Order.ID, "confirm", ""))
				}
				return last
			})
		})
		defer rush.Wait()

		seen, after := map[string]string{}, ""
		for done := false; !done; {
			last := over.Load()
			// An odd limit ends pages in the middle of batches.
			page := decode[client.Events](c, c.expect("200", c.admin(http.MethodGet, "/events?limit=37&after="+after, "")))
			for _, event := range page.Events {
				seen[event.Order.Buyer] += event.Type + " "
			}
			after, done = page.Next, last && len(page.Events) == 0
		}
		for n := range buyers {
			if got := seen[buyer(n)]; got != "order.held order.confirmed " {
				t.Fatalf("the events of %s are %q", buyer(n), got)
			}
		}
	})
}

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

func TestAWebhookGetsEveryLaterEventWhileAnotherHangs(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(301)
		c.win("early")
		hanging, sound := c.receiver(), c.receiver()
		hanging.answerWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		c.expectAll(tally{"won": 300}, c.rush(0, 300))
		got := sound.await(t, 300)
		for _, event := range c.feed()[1:] {
			if !slices.Contains(got, event) {
				t.Fatalf("%+v did not arrive", event)
			}
		}
		if len(got) != 300 || len(c.failures(hanging)) > 0 {
			t.Errorf("%d events arrived, or only once the other receiver had timed out", len(got))
		}
	})
}

func TestALapseIsDeliveredOnceTheReceiverIsBack(t *testing.T) {
	c := start(t, setup{})
	c.openPaid(1)
	order := c.win("ann")
	r := c.receiver()
	r.answerWith(refuse)
	c.lapse()
	c.failed(r, 1)
	c.restart()
	r.answer.Store(nil)
	c.clock.advance(10 * time.Second)
	if got := r.await(t, 1)[0]; got.Type != "order.expired" || got.Order.ID != order.ID {
		t.Errorf("got %+v", got)
	}
	rig.Await(t, "the failure is off the list", func() bool { return len(c.failures(r)) == 0 })
}

func TestAnEventIsRetriedForADayAndThenByHand(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(2)
		r := c.receiver()
		r.answerWith(refuse)
		c.win("ann")
		began := c.clock.Now()
		var gaps []time.Duration
		for f := c.failed(r, 1); !f.RetryAt.IsZero(); f = c.failed(r, f.Attempts+1) {
			gaps = append(gaps, f.RetryAt.Sub(c.clock.Now()))
			c.clock.advance(gaps[len(gaps)-1] + time.Millisecond)
		}
		if took := c.clock.Now().Sub(began); gaps[0] > 10*time.Second || !slices.IsSorted(gaps[1:10]) || took < 24*time.Hour || took > 25*time.Hour {
			t.Errorf("the gaps are %v", gaps)
		}

		// An event that was given up is in nobody's way.
		r.answer.Store(nil)
		c.win("bob")
		if got := r.await(t, 1); got[0].ID != "2" {
			t.Errorf("got %+v", got)
		}
		resend := "/webhooks/" + r.ID + "/resend"
		c.expect("404 not_found", c.admin(http.MethodPost, resend, `{"event": "2"}`))
		c.expectJSON(`{"resent": 1}`, c.admin(http.MethodPost, resend, ""))
		if got := r.await(t, 2); got[1].ID != "1" {
			t.Errorf("got %+v", got)
		}
		c.expect("204", c.admin(http.MethodDelete, "/webhooks/"+r.ID, ""))
		c.expectJSON(`{"webhooks": [], "next": null}`, c.admin(http.MethodGet, "/webhooks", ""))
	})
}

func TestAReceiverCannotRedirectOrFloodTheNode(t *testing.T) {
	c := start(t, setup{})
	c.open(10)
	redirecting, endless := c.receiver(), c.receiver()
	redirecting.answerWith(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/other", http.StatusTemporaryRedirect)
	})
	cutOff := make(chan int, 10)
	endless.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		sent := 0
		for chunk := make([]byte, 1<<20); sent < 1000; sent++ {
			if _, err := w.Write(chunk); err != nil {
				break
			}
		}
		cutOff <- sent
	})
	c.win("ann")
	if f := c.failed(redirecting, 1); f.Reason != "the receiver answered 307" || redirecting.tried() != 1 {
		t.Errorf("%+v after %d requests", f, redirecting.tried())
	}
	if sent := <-cutOff; sent > 100 {
		t.Errorf("the node read %d MiB of a reply", sent)
	}

	add := func(url string) client.Request {
		return adminRequest(http.MethodPost, "/webhooks", `{"url": "`+url+`"}`)
	}
	c.refuses([]badInput{
		{add("ftp://shop.invalid/hook"), "422 invalid", "url"},
		{add("/hook"), "422 invalid", "url"},
		{add(""), "422 invalid", "url"},
		{adminRequest(http.MethodDelete, "/webhooks/none", ""), "404 not_found", "webhook"},
	})
}

func TestRefusedEventsDoNotHoldUpTheOthers(t *testing.T) {
	c := start(t, setup{tick: 250 * time.Millisecond})
	c.open(2000)
	r := c.receiver()
	r.answerWith(refuse)
	c.crowd(2000, 0, nil)
	// At the pace that a dead receiver gets, this would take minutes.
	rig.Await(t, "every event was tried", func() bool { return r.tried() >= 2000 })
}
