// Package throttle limits how often each of very many keys may act, in fixed memory.
package throttle

import (
	"hash/maphash"
	"sync"
	"time"
)

// slots is how many keys are remembered. One that loses its slot to another
// starts afresh, so nobody is ever slowed for what somebody else did.
const slots = 1 << 16

// Limiter lets each key act burst times at once, and once more after every gap.
type Limiter struct {
	gap, window int64
	seed        maphash.Seed

	mu    sync.Mutex
	slots [slots]struct {
		key uint64
		// refilledAt is when the key's allowance will be whole again.
		refilledAt int64
	}
}

// New makes a limiter.
func New(gap time.Duration, burst int) *Limiter {
	return &Limiter{gap: int64(gap), window: int64(gap) * int64(burst), seed: maphash.MakeSeed()}
}

// Take uses up one action of a key's allowance. If none is left, it returns the wait for the next.
func (l *Limiter) Take(key string, now time.Time) time.Duration {
	return l.add(key, now.UnixNano(), l.gap)
}

// Return gives back an action that Take granted.
func (l *Limiter) Return(key string, now time.Time) { l.add(key, now.UnixNano(), -l.gap) }

func (l *Limiter) add(key string, now, cost int64) time.Duration {
	hash := maphash.String(l.seed, key)
	l.mu.Lock()
	defer l.mu.Unlock()
	slot := &l.slots[hash%slots]
	if slot.key != hash {
		slot.key = hash
		slot.refilledAt = now
	}
	// The upper bound matters only after the clock was put back.
	owed := min(max(slot.refilledAt-now, 0), l.window)
	if wait := owed + cost - l.window; wait > 0 {
		slot.refilledAt = now + owed
		return time.Duration(wait)
	}
	slot.refilledAt = now + owed + cost
	return 0
}
