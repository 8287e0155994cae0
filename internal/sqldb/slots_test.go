package sqldb

import (
	"context"
	"slices"
	"testing"
)

func isClosed(granted chan struct{}) bool {
	select {
	case <-granted:
		return true
	default:
		return false
	}
}

func TestGreedyOwnersLeaveSlotsForOthers(t *testing.T) {
	for size, want := range map[int][]int{1: {1, 0, 0, 0}, 2: {1, 1, 0, 0}, 4: {2, 1, 1, 0}, 12: {8, 2, 1, 1}} {
		s := newSlots(size)
		got := make([]int, len(want))
		for owner := range got {
			for range 64 {
				if isClosed(s.join(Owner(owner))) {
					got[owner]++
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d slots are shared as %v, want %v", size, got, want)
		}
	}
}

func TestANewcomerWaitsForOneTurnOfABusyOwner(t *testing.T) {
	const busy, newcomer = 1, 2
	s := newSlots(1)
	for range 64 {
		s.join(busy)
	}
	granted := s.join(newcomer)
	s.give(busy)
	s.give(busy)
	if !isClosed(granted) {
		t.Error("it waits for the whole backlog")
	}
}

func TestAWaitThatEndsHoldsNothing(t *testing.T) {
	s := newSlots(1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 100 {
		// The slot is free and the context has ended, so either may win.
		if s.take(ctx, 1) == nil {
			if s.take(ctx, 2) == nil {
				t.Fatal("one slot was taken twice")
			}
			s.give(1)
		}
	}
	if s.free != 1 || len(s.held)+len(s.waiting)+len(s.turns) > 0 {
		t.Errorf("it is left with %+v", s)
	}
}
