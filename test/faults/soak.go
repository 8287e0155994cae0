package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// growth is how much higher a level figure's last quarter may be than the second or third.
const growth = 1.1

// gauge is something that must stay level.
type gauge struct {
	name    string
	read    func(w *world, metrics []byte) (float64, error)
	samples []float64
}

func metric(name string, unit float64) func(*world, []byte) (float64, error) {
	return func(_ *world, metrics []byte) (float64, error) {
		match := regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindSubmatch(metrics)
		if match == nil {
			return 0, errors.New("the metrics lack " + name)
		}
		value, err := strconv.ParseFloat(string(match[1]), 64)
		return value / unit, err
	}
}

// soak runs the crowd on one node with a webhook, and looks at the node every second.
func soak(ctx context.Context, p plan, length time.Duration) error {
	gauges := []*gauge{
		{name: "Resident memory, MiB", read: metric("dibs_process_resident_memory_bytes", 1<<20)},
		{name: "Goroutines", read: metric("dibs_go_goroutines", 1)},
		{name: "Write-ahead log, MiB", read: func(w *world, _ []byte) (float64, error) {
			info, err := os.Stat(w.file + "-wal")
			if err != nil {
				return 0, err
			}
			return float64(info.Size()) / (1 << 20), nil
		}},
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer receiver.Close()
	p.claims, p.meanwhile = 0, func(ctx context.Context, w *world) error {
		node := w.nodes[0].api
		_, err := node.AddWebhook(ctx, receiver.URL)
		for began := time.Now(); err == nil && time.Since(began) < length && pause(ctx, time.Second); {
			var reply client.Reply
			reply, err = node.Do(ctx, client.Request{Method: http.MethodGet, Path: "/metrics", Bearer: rig.AdminKey})
			for _, g := range gauges {
				value, failure := g.read(w, reply.Body)
				g.samples, err = append(g.samples, value), errors.Join(err, failure)
			}
		}
		return err
	}
	r, err := p.run(ctx)
	if err != nil {
		return err
	}
	fmt.Println("| Median, and highest | First quarter | Second | Third | Last |\n|---|---|---|---|---|")
	for _, g := range gauges {
		var medians [4]float64
		fmt.Print("| ", g.name)
		for i := range medians {
			quarter := slices.Sorted(slices.Values(g.samples[i*len(g.samples)/4 : (i+1)*len(g.samples)/4]))
			medians[i] = quarter[len(quarter)/2]
			fmt.Printf(" | %.0f, %.0f", medians[i], quarter[len(quarter)-1])
		}
		fmt.Println(" |")
		if medians[3] > growth*min(medians[1], medians[2]) {
			err = errors.Join(err, fmt.Errorf("%s is not level", g.name))
		}
	}
	fmt.Println()
	err = errors.Join(err, r.judge())
	if err == nil {
		printTotals(r)
	}
	return err
}
