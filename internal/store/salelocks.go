package store

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"

	"dibs/internal/sale"
)

// wholeLock is the weight that keeps everybody else out.
const wholeLock = math.MaxInt32

// saleLocks lets a long write have a sale to itself between its transactions. It is for a ledger with one node.
type saleLocks struct {
	mu    sync.Mutex
	byKey map[sale.Key]*saleLock
}

// saleLock exists while anybody holds it or waits for it.
type saleLock struct {
	*semaphore.Weighted
	users int
}

func (ls *saleLocks) lockShared(ctx context.Context, key sale.Key) (unlock func(), err error) {
	return ls.wait(ctx, key, 1)
}

func (ls *saleLocks) lockAlone(ctx context.Context, key sale.Key) (unlock func(), err error) {
	return ls.wait(ctx, key, wholeLock)
}

func (ls *saleLocks) wait(ctx context.Context, key sale.Key, weight int64) (unlock func(), err error) {
	l := ls.addUsers(key, 1)
	if l.Acquire(ctx, weight) != nil {
		ls.addUsers(key, -1)
		return nil, errBeingWritten
	}
	return func() {
		l.Release(weight)
		ls.addUsers(key, -1)
	}, nil
}

func (ls *saleLocks) addUsers(key sale.Key, count int) *saleLock {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.byKey[key]
	if l == nil {
		l = &saleLock{Weighted: semaphore.NewWeighted(wholeLock)}
		ls.byKey[key] = l
	}
	l.users += count
	if l.users == 0 {
		delete(ls.byKey, key)
	}
	return l
}
