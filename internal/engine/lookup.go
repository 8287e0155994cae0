package engine

import (
	"context"
	"sync"

	"dibs/internal/engine/admission"
	"dibs/internal/engine/commit"
	"dibs/internal/engine/readiness"
	"dibs/internal/sale"
)

// lookups does for reading what group commit does for writing: the keys that
// are asked for during one query share the next.
type lookups[T any] struct {
	read   func(ctx context.Context, keys []string) (map[string]T, error)
	health *readiness.Monitor
	load   *admission.Load

	mu      sync.Mutex
	queries []*query[T]
	working bool
}

type query[T any] struct {
	keys []string
	done chan struct{}

	// The fields below are set when done closes.
	found map[string]T
	err   error
}

func newLookups[T any](e *Engine, read func(context.Context, []string) (map[string]T, error)) *lookups[T] {
	return &lookups[T]{read: read, health: e.Health, load: e.Load}
}

// get returns what a read that begins after this call has for a key, or the zero value.
func (ls *lookups[T]) get(ctx context.Context, key string) (T, error) {
	var none T
	if ls.health.Unreachable() {
		return none, sale.ErrUnavailable
	}
	if !ls.load.ReserveOther() {
		return none, sale.ErrBusy
	}
	q := ls.join(key)
	select {
	case <-q.done:
		return q.found[key], q.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// join adds a key to the last query that has not begun.
func (ls *lookups[T]) join(key string) *query[T] {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if n := len(ls.queries); n == 0 || len(ls.queries[n-1].keys) == commit.MaxBatch {
		ls.queries = append(ls.queries, &query[T]{done: make(chan struct{})})
	}
	q := ls.queries[len(ls.queries)-1]
	q.keys = append(q.keys, key)
	if !ls.working {
		ls.working = true
		go ls.work()
	}
	return q
}

func (ls *lookups[T]) work() {
	for {
		q := ls.take()
		if q == nil {
			return
		}
		q.found, q.err = ls.run(q.keys)
		ls.load.Release(len(q.keys))
		close(q.done)
	}
}

func (ls *lookups[T]) run(keys []string) (map[string]T, error) {
	if ls.health.Unreachable() {
		return nil, sale.ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(context.Background(), readiness.ReadTimeout)
	defer cancel()
	return ls.read(ctx, keys)
}

// take removes the next query. When it returns nil, the worker must end.
func (ls *lookups[T]) take() *query[T] {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if len(ls.queries) == 0 {
		ls.queries = nil
		ls.working = false
		return nil
	}
	q := ls.queries[0]
	ls.queries = ls.queries[1:]
	return q
}
