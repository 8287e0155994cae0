package check

import "testing"

func TestWhichAnswersLeaveAClaimOpen(t *testing.T) {
	for name, c := range map[string]struct {
		call Call
		want bool
	}{
		"no answer":                  {Call{}, true},
		"queued":                     {Call{Status: 202}, true},
		"unavailable":                {Call{Status: 503}, true},
		"busy":                       {Call{Status: 429}, false},
		"busy, the second time":      {Call{Status: 429, Resent: true}, true},
		"refused":                    {Call{Status: 409}, false},
		"refused, also when retried": {Call{Status: 409, Resent: true}, false},
	} {
		if got := c.call.mayHaveWonUnheard(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
