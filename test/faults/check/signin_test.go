package check

import (
	"errors"
	"strings"
	"testing"
)

func TestEverybodyMustSignInAsThemselves(t *testing.T) {
	first := SignIn{Way: AsGuest, Buyer: "guest-1", Named: "guest-1"}
	for want, second := range map[string]SignIn{
		"could not sign in by oidc":  {Way: ByOpenID, Buyer: "ann", Failure: errors.New("it is down")},
		`got the token of "bob"`:     {Way: ByWeChat, Buyer: "ann", Named: "bob"},
		`got the token of "guest-3"`: {Way: AsGuest, Buyer: "guest-2", Named: "guest-3"},
		"share their id":             first,
	} {
		breaches := Check(&Sale{SignIns: []SignIn{first, second}}, nil)
		if len(breaches) != 1 || !strings.Contains(breaches[0].Cause, want) {
			t.Errorf("got %v, want one breach that says %q", breaches, want)
		}
	}
}
