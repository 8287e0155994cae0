package main

import (
	"fmt"
	"strings"
	"testing"

	"dibs/test/faults/check"
)

func TestTheCheckerTellsALostEventFromAGap(t *testing.T) {
	rows := []check.EventRow{{Last: 50, Size: 1}, {Last: 11, Size: 2}}
	for _, test := range []struct {
		read, want string
		more       []check.EventRow
	}{
		{"10 11 50", "<nil>", nil},
		{"10 50", "where 11 was due", nil},
		{"10 11", "ends where event 50", nil},
		{"10 11 11 50", "where 50 was due", nil},
		{"11 10 50", "where 10 was due", nil},
		{"10 11 50 51", "the ledger lacks", nil},
		{"10 11 50", "never numbered", []check.EventRow{{Size: 1}}},
		{"10 11 50 50", "two events", []check.EventRow{{Last: 50, Size: 1}}},
	} {
		err := check.Feed(strings.Fields(test.read), append(test.more, rows...))
		if !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s gives %v, want %s", test.read, err, test.want)
		}
	}
}
