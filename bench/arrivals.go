package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/tools/client"
)

// arrival is a buyer who comes at a set time, however slow the server is.
type arrival struct {
	buyer
	won bool
	// waited is from when the claim was due until its verdict.
	waited time.Duration
}

// arrive sends so many claims a second over the bench's connections, until it has sent all or ctx ends.
func (b *bench) arrive(ctx context.Context, url string, rate, seconds int, begun func()) ([]arrival, error) {
	api, err := client.New(url, "", b.Connections)
	if err != nil {
		return nil, err
	}
	defer api.Close()
	all := make([]arrival, rate*seconds)
	for i := range all {
		all[i].buyer, err = newBuyer()
		if err != nil {
			return nil, err
		}
	}
	var next atomic.Int64
	var wg sync.WaitGroup
	began := time.Now()
	wg.Go(begun)
	for range b.Connections {
		wg.Go(func() {
			for n := next.Add(1) - 1; n < int64(len(all)) && ctx.Err() == nil; n = next.Add(1) - 1 {
				due := began.Add(time.Duration(n) * time.Second / time.Duration(rate))
				time.Sleep(time.Until(due))
				reply, _ := api.Do(ctx, all[n].claim())
				all[n].won, all[n].waited = reply.Status == http.StatusCreated, time.Since(due)
			}
		})
	}
	wg.Wait()
	return all, nil
}

// arrivals measures waits as buyers feel them. With wrk, a slow server is sent fewer requests, which hides its backlog.
func (b *bench) arrivals(ctx context.Context) error {
	const seconds = 5
	fmt.Printf("| %d claims a second for %d s | p50 | p99 | Longest |\n|---|---|---|---|\n", b.Rate, seconds)
	for _, c := range contenders {
		_, err := b.selling(ctx, c, func(e *entrant) (sample, error) {
			all, err := b.arrive(ctx, e.URL, b.Rate, seconds, func() {})
			if err != nil || slices.ContainsFunc(all, func(a arrival) bool { return !a.won }) {
				return sample{}, errors.Join(err, errors.New("not everybody won"))
			}
			slices.SortFunc(all, func(a, b arrival) int { return int(a.waited - b.waited) })
			at := func(percent int) float64 { return all[(len(all)-1)*percent/100].waited.Seconds() * 1000 }
			fmt.Printf("| %s | %.1f ms | %.1f ms | %.0f ms |\n", c, at(50), at(99), at(100))
			return sample{}, nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", c, err)
		}
	}
	return nil
}
