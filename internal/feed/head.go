package feed

import "time"

// latestClock is in the year 2223. A later clock is wrong, and following
// it could take ids past 2^53, above which JavaScript's numbers are not exact.
const latestClock = 8_000_000_000_000_000

// Head is how far the feed went at some moment.
type Head struct {
	// Last is the highest number that the ledger has given.
	Last int64
	// At is by the ledger's clock.
	At time.Time
}

// Spent returns the number that all later events are above. Numbers follow the clock, in microseconds,
// because a ledger that was restored or failed over cannot know which ones it gave out and then lost.
func (h Head) Spent() int64 {
	clock := h.At.UnixMicro()
	if clock > latestClock {
		return h.Last
	}
	return max(h.Last, clock)
}
