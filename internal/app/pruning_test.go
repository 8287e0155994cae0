package app

import (
	"testing"
	"time"
)

func TestAnAgeIsDaysOrHoursOrForEver(t *testing.T) {
	const refused = -1
	for text, want := range map[string]time.Duration{
		"forever": 0, "": 0, "36h": 36 * time.Hour, "90d": 90 * 24 * time.Hour, "99999d": 99_999 * 24 * time.Hour,
		"0": refused, "0d": refused, "-1d": refused, "90": refused, "6m": refused, "d": refused, "100000d": refused,
	} {
		got := Age(refused)
		err := got.UnmarshalText([]byte(text))
		if got != Age(want) || (err != nil) != (want == refused) {
			t.Errorf("%q gives %v, %v", text, time.Duration(got), err)
		}
	}
}
