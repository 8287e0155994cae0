package engine

import (
	"context"
	"sync"

	"dibs/internal/sale"
)

// lookups does for reading what group commit does for writing: the keys that
// are asked for during one query share the next.
type lookups[T any] struct {
	mu      sync.Mutex
	queue   []*lookup[T]
	working bool
}

type lookup[T any] struct {
	keys []string
	read func(ctx context.Context, keys []string) (map[string]T, error)
	done chan struct{}

	// These are set when done closes.
	found map[string]T
	err   error
}

// get returns what a read that begins after this call has for a key, or the
// zero value. All callers must pass reads that do the same.
func (ls *lookups[T]) get(ctx context.Context, e *Engine, key string, read func(context.Context, []string) (map[string]T, error)) (none T, err error) {
	if e.health.unreachable.Load() {
		return none, sale.ErrUnavailable
	}
	if !e.reserve(maxLoad + operatorRoom) {
		return none, sale.ErrBusy
	}
	ls.mu.Lock()
	if n := len(ls.queue); n == 0 || len(ls.queue[n-1].keys) == maxBatch {
		ls.queue = append(ls.queue, &lookup[T]{read: read, done: make(chan struct{})})
	}
	l := ls.queue[len(ls.queue)-1]
	l.keys = append(l.keys, key)
	if !ls.working {
		ls.working = true
		go ls.work(e)
	}
	ls.mu.Unlock()

	select {
	case <-l.done:
		return l.found[key], l.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (ls *lookups[T]) work(e *Engine) {
	for l := ls.take(); l != nil; l = ls.take() {
		if e.health.unreachable.Load() {
			l.err = sale.ErrUnavailable
		} else {
			ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
			l.found, l.err = l.read(ctx, l.keys)
			cancel()
		}
		e.load.Add(-int64(len(l.keys)))
		close(l.done)
	}
}

func (ls *lookups[T]) take() *lookup[T] {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if len(ls.queue) == 0 {
		ls.queue, ls.working = nil, false
		return nil
	}
	l := ls.queue[0]
	ls.queue = ls.queue[1:]
	return l
}
