package app

import (
	"errors"
	"strconv"
	"time"

	"dibs/internal/jobs"
)

// Pruning says how long the ledger keeps what only grows.
type Pruning struct {
	KeepEvents  Age `default:"forever" placeholder:"AGE" help:"How long to keep events, such as 90d or 36h (default: ${default})."`
	KeepHistory Age `default:"forever" placeholder:"AGE" help:"How long to keep the console's history (default: ${default})."`
}

func (p Pruning) retention() jobs.Retention {
	return jobs.Retention{Events: time.Duration(p.KeepEvents), History: time.Duration(p.KeepHistory)}
}

// Age is how long something is kept. Zero means for ever.
type Age time.Duration

// maxAge keeps a count of days within a time.Duration.
const maxAge = 99_999

var errBadAge = errors.New("must be forever, or from 1 to 99999 days or hours, such as 90d or 36h")

// UnmarshalText reads a flag. It takes no minutes, since "6m" could be meant as months and would delete nearly all.
func (a *Age) UnmarshalText(text []byte) error {
	if len(text) == 0 || string(text) == "forever" {
		*a = 0
		return nil
	}
	last := len(text) - 1
	unit := map[byte]time.Duration{'h': time.Hour, 'd': 24 * time.Hour}[text[last]]
	count, err := strconv.Atoi(string(text[:last]))
	if unit == 0 || err != nil || count < 1 || count > maxAge {
		return errBadAge
	}
	*a = Age(time.Duration(count) * unit)
	return nil
}
