package webhook

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"dibs/internal/sale"
)

// Options are a dispatcher's surroundings.
type Options struct {
	Store Store
	Feed  Feed
	// Encode makes the body that carries an event.
	Encode func(sale.Event) ([]byte, error)
	Log    *slog.Logger
	// Tick is how often to look for work.
	Tick time.Duration
}

// Dispatcher manages webhooks, and sends to each from a goroutine of its own.
type Dispatcher struct {
	Options
	client *http.Client
	// holder tells this dispatcher from those of other nodes.
	holder string

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start begins sending, from where the ledger says that it stopped.
func Start(opts Options) *Dispatcher {
	ctx, stop := context.WithCancel(context.Background())
	d := &Dispatcher{Options: opts, client: newClient(), holder: rand.Text(), stop: stop}
	d.running.Go(func() { d.watch(ctx) })
	return d
}

// Close stops sending. What was on its way is sent again later.
func (d *Dispatcher) Close() {
	d.stop()
	d.running.Wait()
	d.client.CloseIdleConnections()
}

// watch starts a round for each webhook that has work and is not in one.
func (d *Dispatcher) watch(ctx context.Context) {
	ticker := time.NewTicker(d.Tick)
	defer ticker.Stop()
	senders := map[string]*sender{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// The engine reports a ledger that is away.
		webhooks, err := d.List(ctx)
		if err != nil || len(webhooks) == 0 {
			continue
		}
		last, err := d.Feed.LastEvent(ctx)
		if err != nil {
			continue
		}
		now, known := d.Feed.Now(), senders
		senders = make(map[string]*sender, len(webhooks))
		for _, w := range webhooks {
			s := known[w.ID]
			if s == nil {
				s = &sender{Dispatcher: d, to: w}
			}
			senders[w.ID] = s
			hasWork := w.TriedUpTo < last || (!w.RetryAt.IsZero() && !w.RetryAt.After(now))
			free := w.Holder == d.holder || !w.HeldUntil.After(now)
			if hasWork && free && s.busy.CompareAndSwap(false, true) {
				d.running.Go(func() {
					defer s.busy.Store(false)
					s.work(ctx)
				})
			}
		}
	}
}
