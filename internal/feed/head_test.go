package feed

import (
	"testing"
	"time"
)

func TestNumbersFollowASoundClockAndNeverGoBack(t *testing.T) {
	now := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	micros := now.UnixMicro()
	for name, test := range map[string]struct {
		head Head
		want int64
	}{
		"a new ledger":            {Head{0, now}, micros},
		"a restored ledger":       {Head{17, now}, micros},
		"a clock that went back":  {Head{micros + 5, now}, micros + 5},
		"a clock centuries ahead": {Head{17, now.AddDate(300, 0, 0)}, 17},
		"no clock":                {Head{17, time.Time{}}, 17},
	} {
		if got := test.head.Spent(); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}
