package test

import (
	"maps"
	"net/http"
	"sync"
	"sync/atomic"

	"dibs/internal/tools/client"
)

// together makes count calls at once.
func together(count int, call func(n int) client.Reply) []client.Reply {
	replies := make([]client.Reply, count)
	var wg sync.WaitGroup
	for n := range count {
		wg.Go(func() { replies[n] = call(n) })
	}
	wg.Wait()
	return replies
}

// rush has buyers from first on claim at once.
func (c *cluster) rush(first, count int) []client.Reply {
	return together(count, func(n int) client.Reply { return c.claim(buyer(first + n)) })
}

// tally counts answers by told.
type tally map[string]int

// expectAll compares the answers to a rush. A win counts as "won", since a
// buyer who had to ask again hears 200 for 201.
func (c *cluster) expectAll(want tally, replies []client.Reply) {
	c.t.Helper()
	got := tally{}
	for _, reply := range replies {
		if reply.Answer().State == "won" {
			got["won"]++
		} else {
			got[told(reply)]++
		}
	}
	if !maps.Equal(got, want) {
		c.t.Fatalf("got %v, want %v", got, want)
	}
}

// winners maps each buyer who was told of a win to the order's id.
func winners(replies []client.Reply) map[string]string {
	won := map[string]string{}
	for _, reply := range replies {
		if answer := reply.Answer(); answer.State == "won" {
			won[answer.Order.Buyer] = answer.Order.ID
		}
	}
	return won
}

// crowd has buyers claim over 100 connections. It calls interrupt in mid-rush,
// once after so many wins, and returns whatever each buyer heard first.
func (c *cluster) crowd(buyers, wins int, interrupt func()) []client.Reply {
	replies := make([]client.Reply, buyers)
	var next, won atomic.Int64
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			for n := int(next.Add(1)) - 1; n < buyers; n = int(next.Add(1)) - 1 {
				replies[n] = c.do(claimBy(buyer(n)))
				if replies[n].Status == http.StatusCreated && won.Add(1) == int64(wins) {
					interrupt()
				}
			}
		})
	}
	wg.Wait()
	if interrupt != nil && won.Load() < int64(wins) {
		c.t.Errorf("the rush was never interrupted: it had %d wins of the %d to wait for", won.Load(), wins)
	}
	return replies
}
