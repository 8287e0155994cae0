// Package conns keeps a node's clients within its limit on open files, so that the ledger never lacks a descriptor.
// At the limit, idle connections give way to new ones. It knows nothing of HTTP: a server says which are idle.
package conns

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// ownFiles is what a node keeps for SQLite, lists, Redis and up to 320 deliveries to webhooks.
	ownFiles = 448
	// leastPlaces keeps a node reachable under an absurd limit.
	leastPlaces = 16
	// comfortable is the limit on open files below which a node warns when it starts.
	comfortable = 10_000
	// grace is how long a connection may be idle before it must give way. A new one needs that for its handshake.
	grace = 2 * time.Second
	// While a client waits, each sweep closes up to one connection in sweepShare.
	sweepGap   = 50 * time.Millisecond
	sweepShare = 8
	warningGap = time.Minute

	advice = "raise it with ulimit -n, or LimitNOFILE under systemd"
)

// Limiter has a place for each connection that a node can afford.
type Limiter struct {
	openFiles int
	log       *slog.Logger
	places    chan struct{}
	sweeps    *time.Ticker
	started   time.Time

	waiting, waited atomic.Int64
	// warnedAt is when the log last heard that the limit was reached.
	warnedAt atomic.Int64

	mu   sync.Mutex
	open map[*conn]struct{}
}

// NewLimiter shares out a limit on open files, of which the ledger's server gets ledgerConnections.
func NewLimiter(openFiles, ledgerConnections int, log *slog.Logger) *Limiter {
	l := &Limiter{
		openFiles: openFiles,
		log:       log,
		places:    make(chan struct{}, placesWithin(openFiles, ledgerConnections)),
		sweeps:    time.NewTicker(sweepGap),
		started:   time.Now(),
		open:      map[*conn]struct{}{},
	}
	if l.Status().Low() {
		l.warn("the limit on open files is low for a crowd")
	}
	return l
}

func placesWithin(openFiles, ledgerConnections int) int {
	return max(openFiles-ledgerConnections-min(ownFiles, openFiles/2), leastPlaces)
}

func (l *Limiter) warn(problem string) {
	l.log.Warn(problem+"; "+advice, "open_files", l.openFiles, "connections", cap(l.places))
}

// Status is how a node's connections stand.
type Status struct {
	// OpenFiles is the process's limit, which leaves room for Most connections.
	OpenFiles, Most, Open int
	// Waited counts the connections that found no place free.
	Waited int64
}

// Low reports whether an ordinary crowd would reach the limit.
func (s Status) Low() bool { return s.OpenFiles < comfortable }

// Status says how the connections stand.
func (l *Limiter) Status() Status {
	return Status{OpenFiles: l.openFiles, Most: cap(l.places), Open: len(l.places), Waited: l.waited.Load()}
}

// Crowded reports whether a client waits for a place. A server should then close each connection after its answer,
// and say so in it. That frees places without the risk of closing one just as its next request arrives.
func (l *Limiter) Crowded() bool { return l.waiting.Load() > 0 }

// SetAside takes places for sockets that are opened elsewhere, until release is called.
func (l *Limiter) SetAside(ctx context.Context, count int) (release func(), err error) {
	taken := 0
	release = func() {
		for range taken {
			<-l.places
		}
	}
	for ; taken < count; taken++ {
		if !l.takePlace(ctx.Done()) {
			release()
			return nil, ctx.Err()
		}
	}
	return release, nil
}

// takePlace waits for a place, and meanwhile closes idle connections. It returns false if it is told to give up.
func (l *Limiter) takePlace(giveUp <-chan struct{}) bool {
	select {
	case l.places <- struct{}{}:
		return true
	default:
	}
	l.waited.Add(1)
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	if last := l.warnedAt.Load(); last == 0 || l.now()-last > int64(warningGap) {
		l.warnedAt.Store(l.now())
		l.warn("the limit on open files has been reached, so idle connections are being closed")
	}
	for {
		select {
		case l.places <- struct{}{}:
			return true
		case <-l.sweeps.C:
			for _, c := range l.longestIdle() {
				_ = c.Close()
			}
		case <-giveUp:
			return false
		}
	}
}

// longestIdle picks the connections that one sweep closes.
func (l *Limiter) longestIdle() []*conn {
	type candidate struct {
		conn  *conn
		since int64
	}
	var candidates []candidate
	latest := l.now() - int64(grace)
	l.mu.Lock()
	for c := range l.open {
		if since := c.idleSince.Load(); since != notIdle && since <= latest {
			candidates = append(candidates, candidate{c, since})
		}
	}
	l.mu.Unlock()
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.since, b.since) })
	picked := make([]*conn, min(len(candidates), cap(l.places)/sweepShare))
	for i := range picked {
		picked[i] = candidates[i].conn
	}
	return picked
}

// now is a monotonic time in nanoseconds.
func (l *Limiter) now() int64 { return int64(time.Since(l.started)) }

func (l *Limiter) add(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[c] = struct{}{}
}

// remove frees a connection's place, once however often it is closed.
func (l *Limiter) remove(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, found := l.open[c]; found {
		delete(l.open, c)
		<-l.places
	}
}
