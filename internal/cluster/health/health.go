// Package health keeps track of the parts that a node can sell without.
package health

import (
	"log/slog"
	"sync"
	"time"
)

// steady is how long a part must work before it counts as mended, so that one that flaps draws one warning.
const steady = 5 * time.Second

// Part is one such part. It logs when it begins to fail, and when it has stopped.
type Part struct {
	Name string
	log  *slog.Logger

	mu       sync.Mutex
	failure  error
	failedAt time.Time
}

// New makes a part that is taken to work.
func New(name string, log *slog.Logger) *Part { return &Part{Name: name, log: log} }

// Note takes in the result of using the part, and returns it.
func (p *Part) Note(err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err != nil:
		if p.failure == nil {
			p.log.Warn(p.Name+" fails; the sale goes on without it", "error", err)
		}
		p.failure, p.failedAt = err, time.Now()
	case p.failure != nil && time.Since(p.failedAt) > steady:
		p.log.Info(p.Name + " works again")
		p.failure = nil
	}
	return err
}

// Failure is the last error, until the part has worked for a while.
func (p *Part) Failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}

// Resting reports whether the part failed so lately that trying it would only cost a timeout.
func (p *Part) Resting() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure != nil && time.Since(p.failedAt) < time.Second
}
