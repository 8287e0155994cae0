package admission

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

func TestTheShareThatIsShedGrowsWithTheDelay(t *testing.T) {
	for delay, want := range map[time.Duration]float64{
		0: 0, targetDelay: 0, targetDelay * 3 / 2: 0.5, 2 * targetDelay: 0.95, time.Minute: 0.95,
	} {
		if got := shedShare(delay); got != want {
			t.Errorf("after %v: got %v, want %v", delay, got, want)
		}
	}
}

func TestAboutAsManyClaimsAsFreeUnitsAreAdmitted(t *testing.T) {
	for name, c := range map[string]struct {
		contends  bool
		freeUnits int64
		want      int
	}{
		"ten units":            {true, 10, 10 + relay.AdmitMargin},
		"no units":             {true, 0, relay.AdmitMargin},
		"plenty of units":      {true, 1_000_000, maxClaims},
		"claims that use none": {false, 0, maxClaims},
	} {
		claims := NewClaims(1, NewRefusals(time.Now))
		admitted := 0
		for n := range 2 * maxClaims {
			if ticket, _ := claims.Admit(fmt.Sprint(n), c.contends, func() int64 { return c.freeUnits }); ticket != nil {
				admitted++
			}
		}
		if admitted != c.want {
			t.Errorf("%s: got %d, want %d", name, admitted, c.want)
		}
	}
}

func TestOnlyARefusalThatNobodyWaitedForIsRemembered(t *testing.T) {
	refused := &sale.Error{Code: sale.CodeSoldOut}
	for name, c := range map[string]struct {
		verdict                   error
		detachBefore, detachAfter bool
		want                      sale.Code
	}{
		"the buyer heard it":         {verdict: refused},
		"told queued, then refused":  {verdict: refused, detachBefore: true, want: sale.CodeSoldOut},
		"refused, then told queued":  {verdict: refused, detachAfter: true, want: sale.CodeSoldOut},
		"told queued, then won":      {detachBefore: true},
		"told queued, then dropped":  {verdict: sale.ErrBusy, detachBefore: true},
		"told queued, and it failed": {verdict: errors.New("broken"), detachBefore: true},
	} {
		refusals := NewRefusals(time.Now)
		claims := NewClaims(1, refusals)
		ticket, _ := claims.Admit("ann", true, func() int64 { return 1 })
		if c.detachBefore {
			claims.Detach(ticket)
		}
		claims.Settle(maps.All(map[*Ticket]error{ticket: c.verdict}))
		if c.detachAfter {
			claims.Detach(ticket)
		}
		if got := refusals.Last(1, "ann").Code; got != c.want || claims.Has("ann") {
			t.Errorf("%s: got %q, want %q; still undecided: %t", name, got, c.want, claims.Has("ann"))
		}
	}
}
