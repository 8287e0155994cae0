package rehearse

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/HdrHistogram/hdrhistogram-go"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Report is the result of a rehearsal.
type Report struct {
	OK          bool `json:"ok"`
	Buyers      int  `json:"buyers"`
	Stock       int  `json:"stock"`
	Connections int  `json:"connections"`
	// Orders counts those in the ledger.
	Orders int `json:"orders"`
	// Outcomes counts the rush's requests by their answer.
	Outcomes         map[string]int `json:"outcomes"`
	Seconds          float64        `json:"seconds"`
	AnswersPerSecond float64        `json:"answers_per_second"`
	Latency          Latency        `json:"latency"`
	Promises         []Promise      `json:"promises"`
}

// Latency describes how long answers took, in milliseconds.
type Latency struct {
	P50       float64  `json:"p50_ms"`
	P99       float64  `json:"p99_ms"`
	Max       float64  `json:"max_ms"`
	Histogram []Bucket `json:"histogram"`
}

// Bucket counts the answers that took longer than the bucket before allows, and at most UpTo.
type Bucket struct {
	UpTo  int64 `json:"up_to_ms"`
	Count int64 `json:"count"`
}

func (r *rush) report(b books) *Report {
	promises := judge(r.opts.Stock, r.buyers, b)
	if r.opts.Draw {
		promises = append(promises, r.judgeDraw())
	}
	return &Report{
		OK:     !slices.ContainsFunc(promises, func(p Promise) bool { return !p.Kept }),
		Buyers: r.opts.Buyers, Stock: r.opts.Stock, Connections: r.opts.Connections,
		Orders:           len(b.orders),
		Outcomes:         r.answers,
		Seconds:          r.duration.Seconds(),
		AnswersPerSecond: float64(r.latency.TotalCount()) / r.duration.Seconds(),
		Latency:          summarise(r.latency),
		Promises:         promises,
	}
}

func summarise(h *hdrhistogram.Histogram) Latency {
	ms := func(micros int64) float64 { return float64(micros) / 1000 }
	bounds := []int64{1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 60_000}
	counts := make([]int64, len(bounds))
	for _, bar := range h.Distribution() {
		i, _ := slices.BinarySearch(bounds, (bar.From+999)/1000)
		counts[min(i, len(counts)-1)] += bar.Count
	}
	buckets := []Bucket{}
	for i, left := 0, h.TotalCount(); left > 0; i++ {
		if counts[i] > 0 || len(buckets) > 0 {
			buckets = append(buckets, Bucket{UpTo: bounds[i], Count: counts[i]})
		}
		left -= counts[i]
	}
	return Latency{P50: ms(h.ValueAtQuantile(50)), P99: ms(h.ValueAtQuantile(99)), Max: ms(h.Max()), Histogram: buckets}
}

// String lays the report out for a terminal.
func (r *Report) String() string {
	var out strings.Builder
	printer := message.NewPrinter(language.English)
	line := func(format string, args ...any) { out.WriteString(printer.Sprintf(format, args...) + "\n") }

	line("%d buyers rushed %d units over %d connections, and made %d orders.", r.Buyers, r.Stock, r.Connections, r.Orders)
	line("\nOutcomes")
	byCount := func(a, b string) int { return cmp.Or(r.Outcomes[b]-r.Outcomes[a], strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(r.Outcomes), byCount) {
		line("  %9d  %s", r.Outcomes[name], describe(name))
	}
	line("\n%.0f answers a second for %.1f s. Half took under %.1f ms, and 99%% under %.1f ms.", r.AnswersPerSecond, r.Seconds, r.Latency.P50, r.Latency.P99)
	var tallest int64
	for _, bucket := range r.Latency.Histogram {
		tallest = max(tallest, bucket.Count)
	}
	for _, bucket := range r.Latency.Histogram {
		line("  up to %6d ms %9d  %s", bucket.UpTo, bucket.Count, strings.Repeat("█", int((40*bucket.Count+tallest-1)/tallest)))
	}

	line("\nPromises")
	for _, promise := range r.Promises {
		if promise.Kept {
			line("  kept    %s", promise.Name)
			continue
		}
		line("  BROKEN  %s", promise.Name)
		for _, example := range promise.Examples {
			line("            %s", example)
		}
		if more := promise.Breaches - len(promise.Examples); more > 0 {
			line("            and %d more", more)
		}
	}
	if r.OK {
		line("\nVerdict: it holds. What every buyer was told matches the ledger.")
	} else {
		line("\nVerdict: it does NOT hold. Do not run a real sale on this set-up.")
	}
	return out.String()
}

func describe(outcome string) string {
	switch outcome {
	case wonAgain:
		return "repeated a claim, and got the same order"
	case hungUp:
		return "hung up, then claimed again"
	default:
		return strings.ReplaceAll(outcome, "_", " ")
	}
}
