package main

import (
	"context"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"

	"dibs/test/rig"
)

// compare puts Dibs beside the usual recipes.
func (b *bench) compare(ctx context.Context) error {
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}
	var subjects, ours []*subject
	for _, c := range contenders {
		s := &subject{name: c.String(), run: func() (sample, error) { return b.sell(ctx, c, crowd) }}
		subjects = append(subjects, s)
		if c.isDibs() {
			ours = append(ours, s)
		}
	}
	if err := b.measure(subjects); err != nil {
		return err
	}
	fmt.Println("| Subject | Stored a second | Answered a second | Lowest to highest | p50 | p99 | Peak memory |\n|---|---|---|---|---|---|---|")
	for _, s := range subjects {
		fmt.Printf("| %s | %.0f | %.0f | %s |\n", s.name, s.count, s.rate, s.details())
	}
	fmt.Println(verdicts)
	of := func(c contender) *subject { return subjects[slices.Index(contenders, c)] }
	dibs := of(contender{kind: rig.SQLite})
	atLeast("Orders on SQLite against recipe 1 on MariaDB", dibs.rate/of(hotRow).rate, 10)
	atMost("Their p99 against its p99", dibs.p99/of(hotRow).p99, 0.25)
	atLeast("Orders on SQLite against recipe 3's unstored answers", dibs.rate/of(lossyQueue).rate, 1.15)
	for _, baseline := range []contender{hotRowOnFront, lossyQueueOnFront} {
		report("Orders on SQLite against "+baseline.String(), "%.2f ×", dibs.rate/of(baseline).rate)
	}
	againstHotRow := func(kind rig.Kind, target float64) {
		ratio := of(contender{kind: kind}).rate / of(contender{recipe: 1, kind: kind}).rate
		atLeast("Orders on "+ledgerNames[kind]+" against recipe 1 there", ratio, target)
	}
	againstHotRow(rig.PostgreSQL, 7)
	againstHotRow(rig.MySQL, 6)
	memoryUnder(200, ours...)
	return os.WriteFile(b.Chart, []byte(chart(subjects)), 0o644) //nolint:gosec // a picture for the docs
}

// chart draws a bar for each subject: solid for what it stored, and pale for what it only announced.
func chart(subjects []*subject) string {
	const left, width, row = 330, 380, 26
	var most float64
	for _, s := range subjects {
		most = max(most, s.rate)
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="860" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="24" font-weight="bold">Orders a second: stored (solid), and announced but not stored (pale)</text>
`, 52+row*len(subjects), left)
	for i, s := range subjects {
		y, colour, figure := 40+row*i, "#667085", fmt.Sprintf("%.0f", s.count)
		if strings.HasPrefix(s.name, "Dibs") {
			colour = "#d9480f"
		}
		if s.rate-s.count >= 1 {
			figure += fmt.Sprintf(" of %.0f", s.rate)
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-10, y+14, html.EscapeString(s.name))
		fmt.Fprintf(&svg, `<g fill="%s"><rect x="%d" y="%d" width="%.0f" height="18" opacity=".25"/><rect x="%[2]d" y="%[3]d" width="%.0[5]f" height="18"/></g>`,
			colour, left, y, width*s.rate/most, width*s.count/most)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d">%s</text>`+"\n", left+8+width*s.rate/most, y+14, figure)
	}
	return svg.String() + "</svg>\n"
}
