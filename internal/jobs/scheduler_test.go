package jobs

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAJobsFailureIsLoggedOnceUntilItWorksAgain(t *testing.T) {
	failed := errors.New("failed")
	for name, c := range map[string]struct {
		results []error
		outage  error
		want    int
	}{
		"it works":             {results: []error{nil, nil}},
		"it keeps failing":     {results: []error{failed, failed, failed}, want: 1},
		"it fails again later": {results: []error{failed, nil, failed}, want: 2},
		"the ledger is away":   {results: []error{failed, failed}, outage: failed},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			scheduler := NewScheduler(slog.New(slog.NewTextHandler(&log, nil)), func() error { return c.outage })
			results := make(chan error)
			scheduler.Every(time.Second, Func(func(context.Context) error { return <-results }))
			for _, result := range c.results {
				results <- result
			}
			scheduler.Stop()
			if got := strings.Count(log.String(), "\n"); got != c.want {
				t.Errorf("%s: got %d lines, want %d", name, got, c.want)
			}
		})
	}
}
