package front

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"time"
)

const (
	// A connection's buffer starts with room for a usual request, and grows once, to the most that is short.
	firstBuffer = 1536
	maxRequest  = 8 << 10
	// A request that takes more reads or more time than this to arrive is left to the server.
	maxReads = 4
	restWait = time.Second
	// watchAfter is how long a handler runs before it is worth watching whether its client has hung up.
	watchAfter = 100 * time.Millisecond
)

// longAgo is a deadline that interrupts a read.
var longAgo = time.Unix(1, 0)

// conn is one connection, for as long as its requests are short.
type conn struct {
	net.Conn
	listener *Listener
	// blank has what all of its requests have in common.
	blank *http.Request
	// unread has what has arrived and is not answered yet.
	unread []byte
	// due is when the request that is arriving must be whole. After the first, it is set only if one read is not enough.
	due time.Time

	// hangUp ends the context of its requests.
	hangUp   context.CancelFunc
	watcher  *time.Timer
	watched  chan struct{}
	sentMore bool
}

func (l *Listener) serve(raw net.Conn) {
	c := &conn{
		Conn:     raw,
		listener: l,
		unread:   make([]byte, 0, firstBuffer),
		due:      deadlineIn(l.server.ReadTimeout),
		watched:  make(chan struct{}, 1),
	}
	ctx, hangUp := context.WithCancel(l.life)
	defer hangUp()
	c.hangUp = hangUp
	blank := http.Request{Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, RemoteAddr: raw.RemoteAddr().String()}
	c.blank = blank.WithContext(ctx)
	stopWaking := context.AfterFunc(l.open, func() { _ = raw.SetReadDeadline(longAgo) })
	stopCutting := context.AfterFunc(l.life, func() { _ = raw.Close() })
	forServer := c.answerAll()
	stopWaking()
	stopCutting()
	if !forServer || !l.handOver(accepted{conn: &replayed{Conn: raw, unread: c.unread, due: c.due}}) {
		_ = raw.Close()
	}
}

// answerAll returns true at a request that is for the server, and false when the connection has ended.
func (c *conn) answerAll() (forServer bool) {
	defer c.logPanic()
	server := c.listener.server
	wait := server.ReadTimeout
	afterPost := false
	for {
		if len(c.unread) == 0 && c.readMore(wait) != nil {
			return false
		}
		if afterPost && bytes.HasPrefix(c.unread, endOfLine) {
			// Some clients send an empty line after a body, which RFC 9112 asks a server to skip.
			c.discard(len(endOfLine))
			afterPost = false
			continue
		}
		c.noteState(http.StateActive)
		r, size := c.readRequest()
		if r == nil {
			_ = c.SetDeadline(time.Time{})
			return true
		}
		keepAlive := c.answer(&r.Request, size)
		afterPost = r.Method == http.MethodPost
		r.release()
		if !keepAlive {
			return false
		}
		c.discard(size)
		c.due = time.Time{}
		c.noteState(http.StateIdle)
		wait = server.IdleTimeout
	}
}

func (c *conn) discard(size int) { c.unread = c.unread[:copy(c.unread, c.unread[size:])] }

func (c *conn) logPanic() {
	if cause := recover(); cause != nil {
		c.listener.server.ErrorLog.Printf("http: panic serving %s: %v\n%s", c.blank.RemoteAddr, cause, debug.Stack())
	}
}

func (c *conn) noteState(state http.ConnState) {
	if hook := c.listener.server.ConnState; hook != nil {
		hook(c.Conn, state)
	}
}

// readMore waits for more bytes, for ever if wait is 0.
func (c *conn) readMore(wait time.Duration) error {
	_ = c.SetReadDeadline(deadlineIn(wait))
	// Close may have set its own deadline just before.
	if err := c.listener.open.Err(); err != nil {
		return err
	}
	return c.read()
}

func deadlineIn(wait time.Duration) time.Time {
	if wait == 0 {
		return time.Time{}
	}
	return time.Now().Add(wait)
}

func (c *conn) read() error {
	known := len(c.unread)
	if known == cap(c.unread) {
		c.unread = slices.Grow(c.unread, max(maxRequest-known, 1))
	}
	n, err := c.Read(c.unread[known:cap(c.unread)])
	c.unread = c.unread[:known+n]
	return err
}

// readRequest returns the next request and its size, or nil for one that it leaves to the server.
func (c *conn) readRequest() (*request, int) {
	for range maxReads {
		r, size, err := parse(c.blank, c.unread)
		if err == nil && c.listener.isShort(&r.Request) {
			return r, size
		}
		if !errors.Is(err, errPartial) {
			break
		}
		if c.due.IsZero() {
			c.due = deadlineIn(c.listener.server.ReadTimeout)
		}
		isNearlyDue := !c.due.IsZero() && time.Until(c.due) < restWait
		if isNearlyDue || c.readMore(restWait) != nil {
			break
		}
	}
	return nil, 0
}

func (c *conn) answer(r *http.Request, size int) (keepAlive bool) {
	server := c.listener.server
	_ = c.SetWriteDeadline(deadlineIn(server.WriteTimeout))
	w := newResponse(c, r.Close)
	defer w.release()
	c.sentMore = len(bytes.TrimPrefix(c.unread[size:], endOfLine)) > 0
	c.handle(w, r)
	return w.finish() == nil && !w.closing
}

// handle runs the handler. If that takes long, a read meanwhile notices a client who hangs up.
func (c *conn) handle(w http.ResponseWriter, r *http.Request) {
	_ = c.SetReadDeadline(time.Time{})
	if c.watcher == nil {
		c.watcher = time.AfterFunc(watchAfter, c.watch)
	} else {
		c.watcher.Reset(watchAfter)
	}
	defer func() {
		if isWatching := !c.watcher.Stop(); isWatching {
			_ = c.SetReadDeadline(longAgo)
			<-c.watched
		}
	}()
	c.listener.server.Handler.ServeHTTP(w, r)
}

func (c *conn) watch() {
	defer func() { c.watched <- struct{}{} }()
	if c.sentMore {
		return // The client has sent its next request, and a client that floods must not fill the memory.
	}
	if err := c.read(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		c.hangUp()
	}
}
