package webhook

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/sale"
)

const (
	// atOnce is how many requests one receiver has open.
	atOnce = 16
	// A round starts up to roundSize requests within roundTime.
	roundSize = 1000
	roundTime = 2 * time.Second
	// A receiver that was away for a round gets only atOnce attempts after each rest.
	restTicks = 4
	// holdTime is how long a dead node keeps the others from sending.
	holdTime = 6 * time.Second

	firstGap   = 5 * time.Second
	longestGap = time.Hour
	patience   = 24 * time.Hour
)

// sender sends to one webhook.
type sender struct {
	*Dispatcher
	to   Webhook
	busy atomic.Bool
	// down says that the receiver was away throughout the last round.
	down bool
}

// delivery is an event to send. Its Failure has no Attempts the first time.
type delivery struct {
	event sale.Event
	Failure
	// The rest is the result of this attempt.
	err        error
	retryAfter time.Duration
	endedAt    time.Time
}

// work runs rounds while they come back full.
func (s *sender) work(ctx context.Context) {
	for {
		more, err := s.round(ctx)
		if err != nil && ctx.Err() == nil {
			s.Log.Warn("sending to a webhook will be tried again", "webhook", s.to.ID, "error", err)
		}
		if err != nil || s.down {
			select {
			case <-ctx.Done():
			case <-time.After(restTicks * s.Tick):
			}
			return
		}
		if !more {
			return
		}
	}
}

func (s *sender) round(ctx context.Context) (more bool, err error) {
	triedUpTo, held, err := s.hold(ctx)
	if err != nil || !held {
		return false, err
	}
	size := roundSize
	if s.down {
		size = atOnce
	}
	all, err := s.gather(ctx, triedUpTo, size)
	if err != nil {
		return false, err
	}
	sent := s.sendAll(ctx, all)

	round, away := Round{TriedUpTo: triedUpTo}, 0
	for _, d := range sent {
		round.TriedUpTo = max(round.TriedUpTo, d.Event)
		if d.err != nil {
			round.Failed = append(round.Failed, d.failed(d.endedAt, d.err.Error(), d.retryAfter))
			if isAway(d.err) {
				away++
			}
		} else if d.Attempts > 0 {
			round.Mended = append(round.Mended, d.Event)
		}
	}
	if down := away == len(sent); len(sent) > 0 && down != s.down && ctx.Err() == nil {
		if s.down = down; down {
			s.Log.Warn("a webhook fails, and will be tried again", "webhook", s.to.ID, "error", round.Failed[0].Reason)
		} else {
			s.Log.Info("a webhook works again", "webhook", s.to.ID)
		}
	}
	// A node that is stopping still records what arrived.
	record, cancel := context.WithTimeout(context.WithoutCancel(ctx), holdTime)
	defer cancel()
	return (len(all) >= size/2 || len(sent) < len(all)) && ctx.Err() == nil, s.Store.RecordRound(record, s.to.ID, s.holder, round)
}

func (s *sender) hold(ctx context.Context) (triedUpTo int64, held bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, holdTime)
	defer cancel()
	now := s.Feed.Now()
	return s.Store.HoldWebhook(ctx, s.to.ID, s.holder, now, now.Add(holdTime))
}

// gather lists due retries and new events by turns, so that neither starves the other.
func (s *sender) gather(ctx context.Context, triedUpTo int64, size int) ([]*delivery, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	due, err := s.Store.DueFailures(ctx, s.to.ID, s.Feed.Now(), size/2)
	if err != nil {
		return nil, err
	}
	var retries, all []*delivery
	// Failures come in runs, so one read of the feed tends to serve several.
	read := map[int64]sale.Event{}
	for _, failure := range due {
		if _, ok := read[failure.Event]; !ok {
			events, err := s.Feed.Events(ctx, failure.Event-1, atOnce)
			if err != nil {
				return nil, err
			}
			for _, event := range events {
				read[event.Number] = event
			}
		}
		retries = append(retries, &delivery{event: read[failure.Event], Failure: failure})
	}
	events, err := s.Feed.Events(ctx, triedUpTo, size-len(retries))
	for _, event := range events {
		if len(retries) > 0 {
			all, retries = append(all, retries[0]), retries[1:]
		}
		all = append(all, &delivery{event: event, Failure: Failure{Event: event.Number}})
	}
	return append(all, retries...), err
}

// sendAll starts deliveries in order until the time is up or the receiver seems down, and returns those that it started.
func (s *sender) sendAll(ctx context.Context, all []*delivery) []*delivery {
	var next, failedInARow atomic.Int64
	var wg sync.WaitGroup
	began := time.Now()
	for range min(atOnce, len(all)) {
		wg.Go(func() {
			for ctx.Err() == nil && time.Since(began) < roundTime && failedInARow.Load() < atOnce {
				n := int(next.Add(1)) - 1
				if n >= len(all) {
					return
				}
				d := all[n]
				if d.retryAfter, d.err = s.post(ctx, d.event); isAway(d.err) {
					failedInARow.Add(1)
				} else {
					failedInARow.Store(0)
				}
				d.endedAt = s.Feed.Now()
			}
		})
	}
	done := make(chan struct{})
	go func() {
		wg.Wait()
		close(done)
	}()
	for {
		select {
		case <-done:
			return all[:min(int(next.Load()), len(all))]
		case <-time.After(holdTime / 3):
			_, _, _ = s.hold(ctx) // losing the hold costs only duplicates
		}
	}
}

// failed returns the failure after one more attempt. The next waits as long as
// the event has been failing, so the gaps double.
func (f Failure) failed(now time.Time, reason string, retryAfter time.Duration) Failure {
	if f.Attempts++; f.Attempts == 1 {
		f.Since = now
	}
	f.Reason, f.RetryAt = reason, time.Time{}
	if failing := now.Sub(f.Since); failing < patience {
		gap := min(max(failing, firstGap), longestGap)
		gap -= rand.N(gap / 5) //nolint:gosec // jitter
		f.RetryAt = now.Add(max(gap, min(retryAfter, longestGap)))
	}
	return f
}
