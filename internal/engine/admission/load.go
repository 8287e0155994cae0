package admission

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"dibs/internal/sale"
)

const (
	// maxLoad bounds the claims that a node holds for all sales, queued or waiting to be.
	maxLoad = 50_000
	// otherRoom is kept beyond that for what is not a claim, so that a crowd cannot lock the operator out.
	otherRoom = 10_000
	// targetDelay is the wait in a queue beyond which new claims are shed.
	targetDelay = 500 * time.Millisecond
)

// Load counts the requests that a node holds, and bounds them.
type Load struct {
	count atomic.Int64
}

// Count returns how many there are.
func (l *Load) Count() int64 { return l.count.Load() }

// ReserveClaim counts a claim in, if there is room.
func (l *Load) ReserveClaim() bool { return l.reserve(maxLoad) }

// ReserveOther counts in a request that is not a buyer's claim, if there is room.
func (l *Load) ReserveOther() bool { return l.reserve(maxLoad + otherRoom) }

func (l *Load) reserve(room int64) bool {
	if l.count.Add(1) > room {
		l.count.Add(-1)
		return false
	}
	return true
}

// Release counts requests out.
func (l *Load) Release(requests int) { l.count.Add(-int64(requests)) }

// WaitForRoom holds a claim until room closes. It returns sale.ErrBusy if that takes too long.
func (l *Load) WaitForRoom(ctx context.Context, room <-chan struct{}, deadline time.Time) error {
	if !l.ReserveClaim() {
		return sale.ErrBusy
	}
	defer l.Release(1)
	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	select {
	case <-room:
		return nil
	case <-timeout.C:
	case <-ctx.Done():
	}
	return sale.ErrBusy
}

// Shed reports whether to turn a claim away from a queue whose first request has
// waited so long. It goes by chance, so that repeating fast gains no place.
func Shed(delay time.Duration) bool {
	share := shedShare(delay)
	return share > 0 && rand.Float64() < share //nolint:gosec // It is no secret.
}

// shedShare grows from none at the target to nearly all at twice that.
func shedShare(delay time.Duration) float64 {
	const most = 0.95
	excess := max(delay-targetDelay, 0)
	return min(float64(excess)/float64(targetDelay), most)
}
