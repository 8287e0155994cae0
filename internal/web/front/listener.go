// Package front answers a crowd's short HTTP/1.1 requests with less work than net/http's server does. It has the
// same handlers, but reads a request in one piece, parses it with fasthttp, and starts no goroutine for it.
//
// It refuses nothing. At the first request that is not short, whole and ordinary, it hands the connection to the
// http.Server, with the bytes that it has read. So limits, errors and streaming are all that server's.
package front

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// Listener serves the short requests of the connections that it accepts, and returns the others from Accept.
type Listener struct {
	net.Listener
	server  *http.Server
	isShort func(*http.Request) bool

	handedOver chan accepted
	// open ends with Close, and life when Drain gives up.
	open, life     context.Context
	close, endLife context.CancelFunc
	running        sync.WaitGroup
}

type accepted struct {
	conn net.Conn
	err  error
}

// Listen goes by a server's Handler, timeouts, ConnState and ErrorLog. That server must then serve the result.
// isShort picks the requests whose handlers stream nothing and set no deadline.
func Listen(inner net.Listener, server *http.Server, isShort func(*http.Request) bool) *Listener {
	l := &Listener{Listener: inner, server: server, isShort: isShort, handedOver: make(chan accepted)}
	l.life, l.endLife = context.WithCancel(context.Background()) //nolint:gosec // Drain calls it.
	l.open, l.close = context.WithCancel(l.life)                 //nolint:gosec // Close calls it.
	l.running.Go(l.acceptAll)
	return l
}

// acceptAll passes errors on to the server, which pauses or stops as they deserve.
func (l *Listener) acceptAll() {
	for {
		raw, err := l.Listener.Accept()
		if err == nil {
			l.running.Go(func() { l.serve(raw) })
		} else if !l.handOver(accepted{err: err}) {
			return
		}
	}
}

func (l *Listener) handOver(next accepted) (taken bool) {
	select {
	case l.handedOver <- next:
		return true
	case <-l.open.Done():
		return false
	}
}

// Accept returns a connection whose next request is for the server.
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case next := <-l.handedOver:
		return next.conn, next.err
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

// Close stops accepting, and ends each connection once it has no request.
func (l *Listener) Close() error {
	l.close()
	return l.Listener.Close()
}

// Drain waits, after Close, for the requests that are being answered. When ctx ends it cuts them off.
func (l *Listener) Drain(ctx context.Context) {
	defer l.endLife()
	stop := context.AfterFunc(ctx, l.endLife)
	defer stop()
	l.running.Wait()
}

// replayed is a connection whose first bytes have been read already.
type replayed struct {
	net.Conn
	unread []byte
	// due is when the request that the front began to read must be whole.
	due   time.Time
	begun sync.Once
}

// SetReadDeadline counts the time that the front has waited against the server's first deadline.
func (r *replayed) SetReadDeadline(deadline time.Time) error {
	r.begun.Do(func() {
		if !r.due.IsZero() && r.due.Before(deadline) {
			deadline = r.due
		}
	})
	return r.Conn.SetReadDeadline(deadline)
}

func (r *replayed) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		return r.Conn.Read(into)
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// NetConn returns the connection as it was accepted.
func (r *replayed) NetConn() net.Conn { return r.Conn }

// CloseWrite lets the server's last answer arrive though the client is still sending.
func (r *replayed) CloseWrite() error {
	if half, ok := r.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}
