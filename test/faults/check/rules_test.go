package check

import (
	"testing"
	"time"

	"dibs/internal/tools/client"
)

func TestABetterChoiceIsOwedOnlyWithinItsSlot(t *testing.T) {
	opens := time.Unix(1000, 0)
	closes := opens.Add(time.Second)
	reopened := closes.Add(time.Second)
	for name, test := range map[string]struct {
		orderAt time.Time
		want    int
	}{
		"before it opens":                   {opens.Add(-time.Millisecond), 0},
		"as it opens":                       {opens, 1},
		"in its last millisecond":           {closes.Add(-time.Millisecond), 1},
		"in the millisecond that it closes": {closes, 0},
		"after it has closed":               {closes.Add(time.Millisecond), 0},
		"once it is open again":             {reopened, 1},
	} {
		claim := &Call{Kind: Claim, Buyer: "ann", Choices: []string{"best", "second"}, Quantity: 1, Sent: test.orderAt}
		won := &order{
			Stored: Stored{ID: "1", Buyer: "ann", Item: "second", Quantity: 1},
			events: []Event{{Event: client.Event{At: test.orderAt}}},
		}
		k := &checker{
			Sale: &Sale{
				Limit: 1, Closing: reopened.Add(time.Hour),
				Rules: map[string]Rules{"best": {Opens: opens, Closes: closes, Reopening: reopened, Reopened: reopened}},
			},
			orders: map[string]*order{won.ID: won},
			calls:  map[string][]*Call{"ann": {claim}},
		}
		k.bestChoicesWereGiven(map[string][]level{"best": {{from: opens.Add(-time.Hour), free: 1}}})
		if len(k.breaches) != test.want {
			t.Errorf("%s: got %d breaches, want %d", name, len(k.breaches), test.want)
		}
	}
}
