package main

import (
	"fmt"
	"os"
	"slices"

	"dibs/test/rig"
)

// sample is the result of one run, or the medians of several.
type sample struct {
	rate     float64 // a second
	p50, p99 float64 // milliseconds
	memory   float64 // peak resident MiB; of several runs, the highest
	// count is a further figure, which the suite explains.
	count float64
}

func sampleOf(l load, server *rig.Server) (sample, error) {
	memory, err := server.PeakMemory()
	return sample{
		rate: float64(l.Answers) / float64(l.Micros) * 1e6,
		p50:  float64(l.P50) / 1000, p99: float64(l.P99) / 1000,
		memory: float64(memory) / (1 << 20),
	}, err
}

// subject is something that is measured once in each round.
type subject struct {
	name string
	run  func() (sample, error)
	// The rest is set by measure.
	sample
	lowest, highest float64
}

// alternate runs the subjects in turn, so that a change in the machine's mood
// touches all of them, and prints a table of the medians.
func (b *bench) alternate(subjects ...*subject) error {
	if err := b.measure(subjects); err != nil {
		return err
	}
	fmt.Println("| Subject | A second | Lowest to highest | p50 | p99 | Peak memory |\n|---|---|---|---|---|---|")
	for _, s := range subjects {
		fmt.Printf("| %s | %.0f | %s |\n", s.name, s.rate, s.details())
	}
	fmt.Println(verdicts)
	return nil
}

const verdicts = "\n| Measure | Result | Target | Met |\n|---|---|---|---|"

func (s *subject) details() string {
	return fmt.Sprintf("%.0f to %.0f | %.1f ms | %.1f ms | %.0f MiB", s.lowest, s.highest, s.p50, s.p99, s.memory)
}

func (b *bench) measure(subjects []*subject) error {
	samples := make([][]sample, len(subjects))
	for round := range b.Runs {
		for i, s := range subjects {
			one, err := s.run()
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			fmt.Fprintf(os.Stderr, "run %d, %s: %.0f a second, p99 %.1f ms, %.0f MiB\n", round+1, s.name, one.rate, one.p99, one.memory)
			samples[i] = append(samples[i], one)
		}
	}
	for i, s := range subjects {
		rates := sorted(samples[i], func(s sample) float64 { return s.rate })
		s.sample = sample{
			rate:   median(rates),
			p50:    median(sorted(samples[i], func(s sample) float64 { return s.p50 })),
			p99:    median(sorted(samples[i], func(s sample) float64 { return s.p99 })),
			count:  median(sorted(samples[i], func(s sample) float64 { return s.count })),
			memory: slices.Max(sorted(samples[i], func(s sample) float64 { return s.memory })),
		}
		s.lowest, s.highest = rates[0], rates[len(rates)-1]
	}
	return nil
}

func sorted(samples []sample, field func(sample) float64) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = field(s)
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 {
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func atLeast(measure string, ratio, target float64) {
	fmt.Printf("| %s | %.2f × | at least %g × | %s |\n", measure, ratio, target, yesNo(ratio >= target))
}

func atMost(measure string, ratio, target float64) {
	fmt.Printf("| %s | %.2f × | at most %g × | %s |\n", measure, ratio, target, yesNo(ratio <= target))
}

func memoryUnder(target float64, subjects ...*subject) {
	var peak float64
	for _, s := range subjects {
		peak = max(peak, s.memory)
	}
	fmt.Printf("| Peak memory of a node | %.0f MiB | under %g MiB | %s |\n", peak, target, yesNo(peak < target))
}

func bounded(measure string, figure, limit float64, unit string) {
	fmt.Printf("| %s | %.1f%s | at most %g%s | %s |\n", measure, figure, unit, limit, unit, yesNo(figure <= limit))
}

// report adds a figure that has no target.
func report(measure, format string, figure float64) {
	fmt.Printf("| %s | "+format+" | | |\n", measure, figure)
}

func yesNo(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}
