package test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

func TestAFrozenNodeLosesItsLocks(t *testing.T) {
	t.Parallel()
	slow(t)
	onServers(t, func(t *testing.T, s setup) {
		s.processes = true
		c := start(t, s)
		c.open(1000)
		frozen, other, db := c.nodes[0], c.nodes[1], c.sql()
		// The node is frozen while it waits for the lane, and is then given it.
		rival, err := db.Begin()
		rig.Need(t, err)
		defer func() { _ = rival.Rollback() }()
		_, err = rival.Exec(`SELECT 1 FROM dibs_lanes FOR UPDATE`)
		rig.Need(t, err)
		c.claimAndWait(frozen, "ann")
		frozen.process.Signal(syscall.SIGSTOP)
		rig.Await(t, "the signal has taken effect", func() bool { return isStopped(frozen.process.PID()) })
		rig.Need(t, rival.Rollback())
		rig.Await(t, "the frozen node has the lane", func() bool {
			return len(c.cells(`SELECT lane FROM dibs_lanes FOR UPDATE SKIP LOCKED`)) == 0
		})

		// The bound is the promise here, and is kept by the database's timers.
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		reply := c.expect("202 queued", c.doOn(other, claimBy("bob")))
		for ; told(reply) == "202 queued" || told(reply) == "429 busy"; reply, _ = other.Do(ctx, claimBy("bob")) {
			time.Sleep(200 * time.Millisecond) // a stalled queue says busy at once, and faster repeats are rate-limited
		}
		c.expect("200 won", reply)

		frozen.process.Signal(syscall.SIGCONT)
		if replies := []client.Reply{reply, c.claim("ann")}; !maps.Equal(winners(replies), c.owners()) {
			t.Error("buyers were told other orders than those stored")
		}
		c.balanced(998)
	})
}

// isStopped reports whether every thread of a process is.
func isStopped(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	return len(threads) > 0 && !slices.ContainsFunc(threads, func(path string) bool {
		status, _ := os.ReadFile(path) //nolint:gosec // It is the test's own process.
		return !bytes.Contains(status, []byte("(stopped)"))
	})
}
