package sqldb

import (
	"context"
	"slices"
	"sync"
)

// Owner names those who share the writing connections fairly. The zero Owner is everybody who has no name.
type Owner int64

// slots hands out the writing connections, so that no owner can make another wait for long.
// Owners take turns, and one who has some connections must leave others free.
type slots struct {
	mu   sync.Mutex
	free int
	held map[Owner]int
	// waiting has each owner's waiters, first come first. turns lists those owners, the next to be served first.
	waiting map[Owner][]chan struct{}
	turns   []Owner
}

func newSlots(size int) *slots {
	return &slots{free: size, held: map[Owner]int{}, waiting: map[Owner][]chan struct{}{}}
}

// mayTake lets an owner have about two thirds of what the others have left, and always a first slot.
func mayTake(held, free int) bool {
	if held == 0 {
		return free > 0
	}
	return free > held/2+1
}

// take waits for a slot, which must be given back unless ctx ended first.
func (s *slots) take(ctx context.Context, owner Owner) error {
	granted := s.join(owner)
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	if !s.leave(owner, granted) {
		s.give(owner)
	}
	return ctx.Err()
}

func (s *slots) join(owner Owner) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	granted := make(chan struct{})
	if len(s.waiting[owner]) == 0 {
		s.turns = append(s.turns, owner)
	}
	s.waiting[owner] = append(s.waiting[owner], granted)
	s.grant()
	return granted
}

// leave ends a wait. It returns false if the slot was granted already.
func (s *slots) leave(owner Owner, granted chan struct{}) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := slices.Index(s.waiting[owner], granted)
	if n >= 0 {
		s.removeWaiter(owner, n)
	}
	return n >= 0
}

func (s *slots) give(owner Owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free++
	s.held[owner]--
	if s.held[owner] == 0 {
		delete(s.held, owner)
	}
	s.grant()
}

// grant serves the waiters who may have a slot. An owner who is served goes to the back.
func (s *slots) grant() {
	mayBeServed := func(owner Owner) bool { return mayTake(s.held[owner], s.free) }
	for {
		n := slices.IndexFunc(s.turns, mayBeServed)
		if n < 0 {
			return
		}
		owner := s.turns[n]
		s.turns = append(slices.Delete(s.turns, n, n+1), owner)
		s.free--
		s.held[owner]++
		close(s.waiting[owner][0])
		s.removeWaiter(owner, 0)
	}
}

func (s *slots) removeWaiter(owner Owner, n int) {
	s.waiting[owner] = slices.Delete(s.waiting[owner], n, n+1)
	if len(s.waiting[owner]) == 0 {
		delete(s.waiting, owner)
		s.turns = slices.DeleteFunc(s.turns, func(other Owner) bool { return other == owner })
	}
}
