package check

import (
	"slices"
	"time"
)

// repeatFindsItsOrder holds for every request that was sent after anybody had heard of the order.
func (k *checker) repeatFindsItsOrder(c *Call) {
	if c.Undecided() || (c.Kind != Claim && c.Kind != Me) {
		return
	}
	for _, o := range k.owned[c.Buyer] {
		got := len(c.Orders) > 0 && c.Orders[0].ID == o.ID
		switch {
		case c.Kind == Me && o.liveThroughout(c) && c.State != "won":
			k.breach(SafeRetries, c.Buyer, "their order %s was hidden: %s", o.ID, c)
		case c.Kind == Me:
		case c.Key != "" && c.Key == o.Key && !got && (o.known.Before(c.Sent) || len(c.Orders) > 0):
			k.breach(SafeRetries, c.Buyer, "the key of order %s did not return it: %s", o.ID, c)
		case c.Key == "" && c.Item == o.Item && c.Quantity == o.Quantity && o.liveThroughout(c) && (c.State != "won" || (c.Status == 201 && !got)):
			k.breach(SafeRetries, c.Buyer, "a repeat did not return order %s: %s", o.ID, c)
		}
	}
}

const (
	// soon bounds a claim while the ledger can be reached and no frozen node holds its locks, and atAll bounds one otherwise.
	soon, atAll = 5 * time.Second, 10 * time.Second
	// aftermath is how long a node may take to notice that a fault has ended.
	aftermath = time.Second
)

// answers has the states and codes that each status of a claim may have.
var answers = map[int][]string{
	200: {"won", "lost"}, 201: {"won"}, 202: {"queued", "waiting"},
	409: {"not_open", "paused", "closed", "sold_out", "not_enough", "limit_reached", "conflict"},
	429: {"busy", "rate_limited"}, 503: {"unavailable"},
}

func (k *checker) answeredSoon(c *Call, faults []Fault) {
	if c.Kind != Claim || c.HungUp {
		return
	}
	if c.Status != 0 && (!slices.Contains(answers[c.Status], c.State+c.Code) || (c.Undecided() && !c.RetryAfter)) {
		k.breach(AnswerSoon, c.Buyer, "the answer is none that the API has: %s", c)
	}
	took, bound := c.Heard.Sub(c.Sent), soon
	if (c.Status != 0 && took <= soon) || Stopped(c, faults) {
		return
	}
	if slices.ContainsFunc(faults, func(f Fault) bool {
		return f.touches(c) && slices.Contains([]string{"database", "node", "worker"}, f.Part)
	}) {
		bound = atAll
	}
	if c.Status == 0 || took > bound {
		k.breach(AnswerSoon, c.Buyer, "there was no answer within %v: %s", bound, c)
	}
}

func (f Fault) touches(c *Call) bool {
	return f.Begin.Before(c.Heard) && f.End.Add(aftermath).After(c.Sent)
}

// Stopped reports whether a request's own node was dead or frozen.
func Stopped(c *Call, faults []Fault) bool {
	return slices.ContainsFunc(faults, func(f Fault) bool {
		return f.touches(c) && f.Name == c.Node && (f.Kind == "kill" || f.Kind == "freeze")
	})
}
