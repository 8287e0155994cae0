package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

// unanswering is a relay that takes claims and never tells what came of them.
type unanswering struct {
	relay.Relay
	// afterTaking is what happens before the sender gives up on it.
	afterTaking func()
}

func (unanswering) Open() bool { return true }

func (u unanswering) Decide(context.Context, relay.Batch) ([]relay.Result, error) {
	u.afterTaking()
	return nil, errors.New("the link was cut")
}

func TestAClaimThatAWorkerMayStillGrantIsNeverToldBusy(t *testing.T) {
	keepWaiting := func(*sale.Batch) error { return sale.ErrBusy }
	for name, c := range map[string]struct {
		trouble func(*shop)
		want    string
	}{
		"this node decides it":     {func(*shop) {}, "won"},
		"others hold the ledger":   {func(s *shop) { s.ledger.spoil.Store(&keepWaiting) }, "unavailable"},
		"it has grown too old now": {func(s *shop) { s.ahead.Store(int64(sale.MaxClaimAge + time.Second)) }, "unavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, 10)
			s.Committer.UseRelay(unanswering{afterTaking: func() { c.trouble(s) }})
			s.expect(c.want, s.claim("ann", false))
		})
	}
}
