package check

import (
	"fmt"
	"slices"
	"strconv"
)

// EventRow is a row of the ledger's events, which are numbered without a gap up to Last. Last is 0 before they are.
type EventRow struct{ Last, Size int64 }

// Feed holds that a reader who followed the feed to its end got each stored event, once and in order.
// Ids have gaps, so only the ledger's rows can tell a gap from an event that a cursor skipped.
func Feed(read []string, rows []EventRow) error {
	var stored []int64
	for _, row := range rows {
		if row.Last == 0 {
			return fmt.Errorf("%d events were never numbered", row.Size)
		}
		for n := range row.Size {
			stored = append(stored, row.Last-n)
		}
	}
	slices.Sort(stored)
	for i, number := range stored {
		due := strconv.FormatInt(number, 10)
		switch {
		case i == len(read):
			return fmt.Errorf("the feed ends where event %s was due", due)
		case read[i] != due:
			return fmt.Errorf("the feed has event %s where %s was due", read[i], due)
		case i > 0 && read[i-1] == due:
			return fmt.Errorf("two events have the id %s", due)
		}
	}
	if len(read) > len(stored) {
		return fmt.Errorf("the feed has event %s, which the ledger lacks", read[len(stored)])
	}
	return nil
}
