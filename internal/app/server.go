package app

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"dibs/internal/web/api"
	"dibs/internal/web/conns"
	"dibs/internal/web/front"
)

const (
	// requestTimeout is how long a client has to send its whole request.
	requestTimeout = 10 * time.Second
	// answerTimeout leaves room for the audit of a large sale.
	answerTimeout = time.Minute
	// stallTimeout is how long an upload or a download may stand still.
	stallTimeout = 30 * time.Second
	idleTimeout  = 2 * time.Minute
	maxHeaders   = 32 << 10
	// drainTimeout is how long a stopping node waits for open requests.
	drainTimeout = 20 * time.Second
)

func (n *Node) listen(ctx context.Context, cfg Config, secure *tls.Config) (net.Listener, error) {
	address := cfg.Listen
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		if cause, ok := errors.AsType[*os.SyscallError](err); ok {
			err = cause.Err
		}
		const advice = "free that port, or choose another HOST:PORT with --listen"
		return nil, fmt.Errorf("cannot listen on %s (%w); %s", address, err, advice)
	}
	n.onClose(func() { _ = listener.Close() })
	scheme := "http://"
	if secure != nil {
		scheme = "https://"
	}
	n.URL = scheme + listener.Addr().String()
	n.conns = conns.NewLimiter(conns.OpenFiles(), cfg.DBConnections, cfg.Log)
	return n.conns.Listen(listener.(*net.TCPListener)), nil
}

// serveAndGiveWay ends a connection with its answer while other clients wait for a place.
func (n *Node) serveAndGiveWay(w http.ResponseWriter, r *http.Request) {
	if n.conns.Crowded() {
		w.Header().Set("Connection", "close")
	}
	n.handler.ServeHTTP(w, r)
}

func noteIdle(conn net.Conn, state http.ConnState) { conns.SetIdle(conn, state != http.StateActive) }

func (n *Node) serve(listener net.Listener, cfg Config, secure *tls.Config) {
	server := &http.Server{
		Handler:        http.HandlerFunc(n.serveAndGiveWay),
		ConnState:      noteIdle,
		TLSConfig:      secure,
		ReadTimeout:    cmp.Or(cfg.RequestTimeout, requestTimeout),
		WriteTimeout:   answerTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaders,
		ErrorLog:       slog.NewLogLogger(cfg.Log.Handler(), slog.LevelWarn),
	}
	serve := func() error { return server.ServeTLS(listener, "", "") }
	drain := func(context.Context) {}
	if secure == nil {
		crowd := front.Listen(listener, server, api.IsShort)
		serve = func() error { return server.Serve(crowd) }
		drain = func(ctx context.Context) {
			_ = crowd.Close() // The server has not, if it never began.
			crowd.Drain(ctx)
		}
	} else {
		shareTickets(secure, n.Secrets)
	}
	failed := make(chan error, 1)
	n.Failed = failed
	go func() {
		if err := serve(); !errors.Is(err, http.ErrServerClosed) {
			failed <- err
		}
	}()
	n.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		drain(ctx)
	})
}
