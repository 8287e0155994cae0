package commit

import "time"

// longestPause bounds what taking turns adds to a claim's wait.
const longestPause = 20 * time.Millisecond

// turnTaking keeps batches large when several nodes share a lane. A batch is fixed before it waits for the lock, so
// whatever arrives during that wait misses a whole round. It is better to spend part of the wait gathering.
type turnTaking struct {
	// version is the lane's after this worker's last commit, or 0 before its first.
	version int64
}

// pauseAfter takes a commit and how long that took, and returns half the time that others are likely to have the lock.
func (t *turnTaking) pauseAfter(version int64, took time.Duration) time.Duration {
	others := version - t.version - 1
	isFirst := t.version == 0
	t.version = version
	if isFirst || others <= 0 {
		return 0
	}
	turn := took / time.Duration(others+1)
	return min((took-turn)/2, longestPause)
}
