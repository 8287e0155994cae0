package sale

import "time"

// earlier returns the earlier of two times, of which a zero one counts as never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// hasCome reports whether a time that may be zero, for never, has been reached.
func hasCome(t, now time.Time) bool { return !t.IsZero() && !now.Before(t) }
