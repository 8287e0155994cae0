package test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A test whose fault never happened proves nothing, so the harness must fail it. Each case runs in a process of its
// own, where it is meant to fail.
func TestAFaultThatMisfiresFailsItsTest(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name, complaint string
		misfire         func(*testing.T)
	}{
		{"refused", "unknown command", func(t *testing.T) { tell(t, startRedis(t), "FLUSHEVERYTHING") }},
		{"unheard", "connection refused", func(t *testing.T) {
			server := startRedis(t)
			server.Kill()
			tell(t, server, "FLUSHALL")
		}},
		{"late", "never interrupted", func(t *testing.T) {
			c := start(t, setup{})
			c.open(1)
			c.crowd(3, 2, func() {})
		}},
		{"unmatched", "changed no row", func(t *testing.T) {
			start(t, setup{}).tamper(`UPDATE dibs_stock SET available = 0`)
		}},
		{"thrown", "nothing is not defined", func(t *testing.T) { browse(t, "").value("nothing.cut = true") }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if os.Getenv("DIBS_TEST_MISFIRE") != "" {
				tc.misfire(t)
				return
			}
			t.Parallel()
			slow(t)
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", t.Name())
			cmd.Env = append(os.Environ(), "DIBS_TEST_MISFIRE=1")
			out, err := cmd.CombinedOutput()
			if strings.Contains(string(out), "--- SKIP") {
				t.Skipf("%s", out)
			}
			if err == nil || !strings.Contains(string(out), tc.complaint) {
				t.Errorf("want a failure with %q, got %v:\n%s", tc.complaint, err, out)
			}
		})
	}
}
