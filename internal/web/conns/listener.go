package conns

import (
	"context"
	"net"
	"sync/atomic"
)

// notIdle is the idleSince of a connection that has a request.
const notIdle = -1

// Listen returns a listener that hands out a connection only once it has a place.
func (l *Limiter) Listen(tcp *net.TCPListener) net.Listener {
	open, stop := context.WithCancel(context.Background()) //nolint:gosec // Close calls it.
	return &listener{TCPListener: tcp, limiter: l, closed: open.Done(), stop: stop}
}

type listener struct {
	*net.TCPListener
	limiter *Limiter
	closed  <-chan struct{}
	stop    func()
}

// Accept takes the connection before its place, so that nobody gives way unless somebody waits.
// The clients behind it wait in the system's backlog, where they cost no descriptor.
func (l *listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	if !l.limiter.takePlace(l.closed) {
		_ = tcp.Close()
		return nil, net.ErrClosed
	}
	c := &conn{TCPConn: tcp, limiter: l.limiter}
	c.idleSince.Store(l.limiter.now())
	l.limiter.add(c)
	return c, nil
}

func (l *listener) Close() error {
	l.stop()
	return l.TCPListener.Close()
}

type conn struct {
	*net.TCPConn
	limiter   *Limiter
	idleSince atomic.Int64
}

func (c *conn) Close() error {
	defer c.limiter.remove(c)
	return c.TCPConn.Close()
}

// SetIdle says whether a connection is between requests, and so may be closed. A new one is.
func SetIdle(accepted net.Conn, idle bool) {
	if wrapped, ok := accepted.(interface{ NetConn() net.Conn }); ok {
		accepted = wrapped.NetConn()
	}
	c, ok := accepted.(*conn)
	if !ok {
		return
	}
	if idle {
		c.idleSince.Store(c.limiter.now())
	} else {
		c.idleSince.Store(notIdle)
	}
}
