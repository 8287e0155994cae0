package main

import (
	"io"
	"strings"
	"testing"

	"dibs/test/rig"
)

func TestAStrikeThatMissesIsAnError(t *testing.T) {
	for _, tc := range []struct {
		kind, complaint string
		crashed         bool
	}{
		{kind: "flush", complaint: "NOAUTH"},
		{kind: "roll back", complaint: "NOAUTH"},
		{kind: "kill", complaint: "ended by itself", crashed: true},
		{kind: "freeze", complaint: "ended by itself", crashed: true},
	} {
		t.Run(tc.kind, func(t *testing.T) {
			// The runner has no password, so this server refuses its commands.
			server, err := rig.Redis(t.Context(), "requirepass unknown")
			rig.Need(t, err)
			r := &run{plan: &plan{log: io.Discard}, world: new(world)}
			t.Cleanup(r.remove)
			target := r.add("redis", "redis", server)
			r.inFlight.Store(fewInFlight)
			if tc.crashed {
				server.Kill()
			}
			err = r.strike(t.Context(), strike{kind: tc.kind, part: target})
			if err == nil || !strings.Contains(err.Error(), tc.complaint) {
				t.Errorf("got %v, want an error with %q", err, tc.complaint)
			}
		})
	}
}
