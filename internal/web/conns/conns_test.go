package conns

import (
	"log/slog"
	"slices"
	"testing"
	"time"
)

func TestTheLedgerKeepsItsShareOfOpenFiles(t *testing.T) {
	for _, c := range []struct{ openFiles, ledger, want int }{
		{200_000, 20, 199_532},
		{1024, 20, 556},
		{1024, 300, 276},
		{256, 0, 128},
		{64, 100, leastPlaces},
	} {
		if got := placesWithin(c.openFiles, c.ledger); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestOnlyTheLongestIdleGiveWay(t *testing.T) {
	l := NewLimiter(2*leastPlaces, 0, slog.New(slog.DiscardHandler))
	l.started = l.started.Add(-time.Hour)
	idleFor := func(d time.Duration) *conn {
		c := &conn{limiter: l}
		c.idleSince.Store(l.now() - int64(d))
		l.add(c)
		return c
	}
	SetIdle(idleFor(time.Minute), false)
	SetIdle(idleFor(time.Minute), true)
	if got := l.longestIdle(); len(got) > 0 {
		t.Error("a connection that is in use, or just was, must give way")
	}
	idleFor(10 * time.Second)
	older, oldest := idleFor(20*time.Second), idleFor(30*time.Second)
	if got := l.longestIdle(); !slices.Equal(got, []*conn{oldest, older}) {
		t.Errorf("a sweep picked %d connections, and not the two that were idle longest", len(got))
	}
}
