package main

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"dibs/internal/app"
	"dibs/test/rig"
)

func TestALatePaymentIsRefundedAndATimelyOneShips(t *testing.T) {
	var ahead atomic.Int64
	node, err := app.Start(t.Context(), app.Config{
		Listen: "127.0.0.1:0", Storage: app.Storage{Data: t.TempDir()}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		LedgerClock: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	})
	rig.Need(t, err)
	server := httptest.NewUnstartedServer(nil)
	defer server.Close()
	defer func() { rig.Need(t, node.Close()) }()
	s, err := openShop(t.Context(), dibs{node.URL, node.Secrets.AdminKey, node.Secrets.BuyerSecret}, "http://"+server.Listener.Addr().String(), 60)
	rig.Need(t, err)
	server.Config.Handler = s.routes()
	server.Start()

	read := func(resp *http.Response, err error) (address, text string) {
		rig.Need(t, err)
		defer func() { _ = resp.Body.Close() }()
		body, err := io.ReadAll(resp.Body)
		rig.Need(t, err)
		return resp.Request.URL.String(), string(body)
	}
	post := func(address, field, value, want string) string {
		t.Helper()
		address, text := read(server.Client().PostForm(address, url.Values{field: {value}}))
		if !strings.Contains(text, want) {
			t.Fatalf("want %q in\n%s", want, text)
		}
		return address
	}
	await := func(address, want string) {
		t.Helper()
		rig.Await(t, "the page says "+want, func() bool {
			_, text := read(server.Client().Get(address))
			return strings.Contains(text, want)
		})
	}

	ann := post(server.URL+"/buy", "name", "ann", "Pretend to pay 1299.00 CNY")
	post(server.URL+"/buy", "name", "bob", "sold out")
	ahead.Store(int64(time.Minute))
	await(server.URL, "1 left")
	bob := post(server.URL+"/buy", "name", "bob", "<strong>held")

	post(ann+"/pay", "ref", "late", "The order of ann")
	await(ann, "We refunded 1299.00 CNY")
	await(ann, "<strong>cancelled")

	post(bob+"/pay", "ref", "first", "<strong>confirmed")
	await(bob, "on its way")
	post(bob+"/pay", "ref", "second", "We refunded")
	await(bob, "on its way")

	post(server.URL+"/webhook", "forged", "event", "not an event from Dibs")
}
