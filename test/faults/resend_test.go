package main

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

func TestAClaimThatWasSentAgainUnaskedIsNoticed(t *testing.T) {
	var arrivals atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if arrivals.Add(1) == 2 {
			panic(http.ErrAbortHandler) // The connection breaks after the claim has arrived.
		}
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	api := &client.Client{URL: server.URL, HTTP: server.Client()}
	claim := client.Request{Method: http.MethodPost, Path: "/claims", Key: "second", Body: "{}"}
	for _, wantResent := range []bool{false, true} {
		reply, resent, err := doNotingResend(t.Context(), api, claim)
		rig.Need(t, err)
		if reply.Status != http.StatusTooManyRequests || resent != wantResent {
			t.Errorf("got %d and resent %t, want 429 and %t", reply.Status, resent, wantResent)
		}
	}
}
