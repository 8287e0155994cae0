package commit

import (
	"testing"
	"time"
)

func TestAWorkerPausesOnlyWhileOthersCommit(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		before, after int64
		took, want    time.Duration
	}{
		"the first commit": {0, 50, 24 * ms, 0},
		"alone":            {7, 8, 24 * ms, 0},
		"nothing written":  {7, 7, 24 * ms, 0},
		"one other node":   {7, 9, 24 * ms, 6 * ms},
		"three others":     {7, 11, 24 * ms, 9 * ms},
		"behind an upload": {7, 9, time.Minute, longestPause},
	} {
		turns := turnTaking{version: c.before}
		if got := turns.pauseAfter(c.after, c.took); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
