package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"dibs/test/faults/check"
	"dibs/test/rig"
)

// result is the evidence of one run.
type result struct {
	seed   uint64
	ledger rig.Kind
	took   time.Duration
	faults []check.Fault
	sales  []*check.Sale
}

func (r *result) breaches() (all []check.Breach) {
	for _, s := range r.sales {
		all = append(all, check.Check(s, r.faults)...)
	}
	return all
}

// judge returns the first breaches of each promise, with the seed and their histories.
func (r *result) judge() error {
	breaches := r.breaches()
	shown := map[check.Promise]int{}
	if len(breaches) == 0 {
		return nil
	}
	text := fmt.Sprintf("%d breaches on %s with --seed %d\n\nFaults:\n%s", len(breaches), r.ledger, r.seed, lastFaults(r.faults))
	for _, b := range breaches {
		shown[b.Promise]++
		if shown[b.Promise] <= 5 {
			text += fmt.Sprintf("\n%q is broken in sale %s, buyer %q: %s\n%s", b.Promise, b.Sale.ID, b.Buyer, b.Cause, lines(b.History()))
			if len(r.faults) > faultsShown {
				text += "Faults during those requests:\n" + lastFaults(b.During(r.faults))
			}
		}
	}
	return errors.New(text)
}

// faultsShown bounds a list of faults, of which a seeded run has thousands.
const faultsShown = 200

func lastFaults(faults []check.Fault) string {
	if earlier := len(faults) - faultsShown; earlier > 0 {
		return fmt.Sprintf("  %d earlier ones, and then\n%s", earlier, lines(faults[earlier:]))
	}
	return lines(faults)
}

func lines[T string | check.Fault](things []T) string {
	var text strings.Builder
	for _, thing := range things {
		fmt.Fprintln(&text, " ", thing)
	}
	return text.String()
}

func printTotals(results ...*result) {
	text := "| Ledger | Time | Faults | Sales | Claims with a verdict | Claims to repeat | Other requests | Orders | Events | Slowest claim on a running node |\n" + strings.Repeat("|---", 10) + "|\n"
	for _, r := range results {
		var verdicts, undecided, others, orders, events int
		var slowest time.Duration
		for _, s := range r.sales {
			orders, events = orders+len(s.Orders), events+len(s.Events)
			for _, c := range s.Calls {
				switch {
				case c.Kind != check.Claim:
					others++
					continue
				case c.Undecided():
					undecided++
				default:
					verdicts++
				}
				if took := c.Heard.Sub(c.Sent); took > slowest && !check.Stopped(c, r.faults) {
					slowest = took
				}
			}
		}
		text += fmt.Sprintf("| %s | %.0f s | %d | %d | %d | %d | %d | %d | %d | %.1f s |\n",
			r.ledger, r.took.Seconds(), len(r.faults), len(r.sales), verdicts, undecided, others, orders, events, slowest.Seconds())
	}
	fmt.Println(text + "\nNo promise was broken.")
}

// signIns counts them by way.
func (r *result) signIns() map[check.Way]int {
	counts := map[check.Way]int{}
	for _, s := range r.sales {
		for _, signIn := range s.SignIns {
			counts[signIn.Way]++
		}
	}
	return counts
}

func printSignIns(results []*result) {
	text := "| Sign-ins on |"
	for _, way := range check.Ways {
		text += fmt.Sprintf(" `%s` |", way)
	}
	text += "\n" + strings.Repeat("|---", 1+len(check.Ways)) + "|\n"
	for _, r := range results {
		counts := r.signIns()
		text += fmt.Sprintf("| %s |", r.ledger)
		for _, way := range check.Ways {
			text += fmt.Sprintf(" %d |", counts[way])
		}
		text += "\n"
	}
	fmt.Println(text)
}

// printOutside sums up the work with outside services.
func printOutside(results []*result) {
	text := "| Ledger | Payments | Refunded | Messages | Of those, repeats | Draws with a beacon |\n" + strings.Repeat("|---", 6) + "|\n"
	for _, r := range results {
		var payments, refunded, letters, beacons int
		distinct := map[string]bool{}
		for _, s := range r.sales {
			if s.Beacon != nil && len(s.Entrants) > 0 {
				beacons++
			}
			if s.Money == nil {
				continue
			}
			for _, p := range s.Money.All() {
				payments++
				if p.Refunded > 0 {
					refunded++
				}
			}
			for _, letter := range s.Mail.Letters {
				letters++
				distinct[letter.ID] = true
			}
		}
		text += fmt.Sprintf("| %s | %d | %d | %d | %d | %d |\n", r.ledger, payments, refunded, letters, letters-len(distinct), beacons)
	}
	fmt.Println(text)
}

func printHits(results []*result) {
	hits := map[[2]string]int{}
	for _, r := range results {
		for _, f := range r.faults {
			hits[[2]string{f.Part, f.Kind}]++
		}
	}
	text := "| Part | " + strings.Join(faultKinds, " | ") + " |\n" + strings.Repeat("|---", 1+len(faultKinds)) + "|\n"
	for _, part := range partKinds {
		text += "| " + part + " |"
		for _, kind := range faultKinds {
			if count := hits[[2]string{part, kind}]; count > 0 {
				text += fmt.Sprint(" ", count)
			}
			text += " |"
		}
		text += "\n"
	}
	fmt.Println(text)
}
