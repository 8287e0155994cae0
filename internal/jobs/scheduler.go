// Package jobs has a node's background work, and the scheduler that runs it.
//
// Every job is driven by what the ledger holds, so it picks up after a restart
// and is safe on all nodes at once.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Job is work that is done again and again. Its runs never overlap.
type Job interface {
	Run(ctx context.Context) error
}

// Spawner is a Job whose runs start goroutines. Those end when the run's context does.
type Spawner interface {
	Job
	// Wait returns when they all have.
	Wait()
}

// Func is a Job that has no state of its own.
type Func func(ctx context.Context) error

// Run calls the function.
func (f Func) Run(ctx context.Context) error { return f(ctx) }

// Scheduler runs each job in a goroutine of its own.
type Scheduler struct {
	log *slog.Logger
	// ready fails during an outage, which has been logged already.
	ready func() error

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// NewScheduler returns one with no jobs. It logs their failures, unless ready fails too.
func NewScheduler(log *slog.Logger, ready func() error) *Scheduler {
	life, stop := context.WithCancel(context.Background()) //nolint:gosec // Stop calls it.
	return &Scheduler{log: log, ready: ready, life: life, stop: stop}
}

// Every runs a job at an interval, until Stop.
func (s *Scheduler) Every(interval time.Duration, job Job) {
	s.running.Go(func() {
		s.repeat(interval, job)
		if spawner, ok := job.(Spawner); ok {
			spawner.Wait()
		}
	})
}

// Stop cancels the jobs, and waits for them.
func (s *Scheduler) Stop() {
	s.stop()
	s.running.Wait()
}

// repeat logs a job that keeps failing once, and not each time.
func (s *Scheduler) repeat(interval time.Duration, job Job) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	failedBefore := false
	for {
		select {
		case <-s.life.Done():
			return
		case <-ticker.C:
		}
		err := job.Run(s.life)
		if err != nil && !failedBefore && s.ready() == nil {
			s.log.Warn("background work failed and will be tried again", "error", err)
		}
		failedBefore = err != nil
	}
}
