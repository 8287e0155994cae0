package main

import (
	"context"
	"net/http"

	"dibs/test/rig"
)

func listen(ctx context.Context, address string, claim http.HandlerFunc) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/sales/{sale}/claims", claim)
	mux.HandleFunc("GET /v1/sales/{sale}/status", claim)
	server := &http.Server{Addr: address, Handler: mux} //nolint:gosec // timeouts would slow the baseline
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.ListenAndServe()
}

func answer(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(body))
}

// fixedCommand is the least that a net/http server can do.
type fixedCommand struct{ Listen string }

func (c *fixedCommand) Run(ctx context.Context) error {
	return listen(ctx, c.Listen, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusConflict, `{"code":"sold_out"}`)
	})
}

func (b *bench) fixedReply(ctx context.Context, crowd string) (sample, error) {
	server, err := rig.Serve(ctx, b.dir, b.self, "fixed")
	if err != nil {
		return sample{}, err
	}
	defer server.Stop()
	l, err := b.rush(ctx, server.URL, crowd)
	if err != nil {
		return sample{}, err
	}
	return sampleOf(l, server)
}
