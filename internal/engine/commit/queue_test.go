package commit

import (
	"slices"
	"testing"
)

func TestWhichRequestsShareATransaction(t *testing.T) {
	claim := Needs{Buyers: []string{"ann"}}
	edit := Needs{AllLanes: true}
	upload := Needs{AllLanes: true, OwnTransaction: true}
	expiry := Needs{Buyers: make([]string, 1000)}
	for name, c := range map[string]struct {
		waiting []Needs
		want    int
	}{
		"all that wait":                  {[]Needs{claim, edit, claim}, 3},
		"no more than a full batch":      {slices.Repeat([]Needs{claim}, MaxBatch+5), MaxBatch},
		"an edit counts as one buyer":    {slices.Repeat([]Needs{edit}, MaxBatch+5), MaxBatch},
		"buyers count, and not requests": {[]Needs{expiry, expiry, claim}, 2},
		"an upload goes alone":           {[]Needs{upload, claim}, 1},
		"an upload waits for its turn":   {[]Needs{claim, claim, upload, claim}, 2},
	} {
		var waiting []*Request
		for _, needs := range c.waiting {
			waiting = append(waiting, &Request{needs: needs})
		}
		if got := batchLength(waiting); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
