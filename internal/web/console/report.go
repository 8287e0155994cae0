package console

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"dibs/internal/i18n/money"
	"dibs/internal/sale"
)

// A chart is drawn in a box of this size, which the page scales.
const (
	chartWidth  = 600
	chartHeight = 200
)

// reportsPerPage is how many sales are counted for one page.
const reportsPerPage = 20

// reportRow is a sale, an item or a group.
type reportRow struct {
	sale.Figures
	Name, Link string
	// Takings is the revenue as people write it, and SoldOut how long that took.
	Takings, SoldOut string
}

// reportTable has the columns that mean something for its rows.
type reportTable struct {
	Request                    *request
	Heading                    sale.MessageKey
	Rows                       []reportRow
	HasLine, HasMoney, HasTill bool
}

func (t *reportTable) add(s *sale.Sale, name, link string, opening time.Time, figures sale.Figures) {
	row := reportRow{Figures: figures, Name: name, Link: link}
	if s.Currency != "" {
		row.Takings = money.WithCode(figures.Revenue, s.Currency)
	}
	if !figures.SoldOutAt.IsZero() {
		row.SoldOut = t.Request.Span(max(0, figures.SoldOutAt.Sub(opening)))
	}
	t.Rows = append(t.Rows, row)
	t.HasLine = t.HasLine || s.HasLine() || figures.Entered > 0
	t.HasMoney = t.HasMoney || s.Currency != "" || s.HoldSeconds > 0
	t.HasTill = t.HasTill || s.Redeem || figures.Redeemed > 0
}

// MostWon is the length of the longest bar in a chart of the rows.
func (t *reportTable) MostWon() (most int64) {
	for _, row := range t.Rows {
		most = max(most, row.Won)
	}
	return most
}

// chart is the running total of a sale's orders.
type chart struct {
	Points, From, To string
	Most             int64
}

func (req *request) chartOf(milestones []sale.Milestone) *chart {
	if len(milestones) == 0 {
		return nil
	}
	first, last := milestones[0], milestones[len(milestones)-1]
	// The chart runs on a little, so that the last order has some width.
	last.At = last.At.Add(max(time.Second, last.At.Sub(first.At)/20))
	milestones = append(milestones, last)
	points := make([]string, len(milestones))
	for i, m := range milestones {
		x := chartWidth * m.At.Sub(first.At).Seconds() / last.At.Sub(first.At).Seconds()
		y := chartHeight * (1 - float64(m.Orders)/float64(last.Orders))
		points[i] = fmt.Sprintf("%.1f,%.1f", x, y)
	}
	return &chart{strings.Join(points, " "), req.Time(req.Sale, first.At), req.Time(req.Sale, last.At), last.Orders}
}

func reportPage(req *request) error {
	results, err := req.Admin.Results(req.ctx, req.State)
	if err != nil {
		return err
	}
	s := results.Sale
	total := &reportTable{Request: req}
	total.add(s, s.Title, "", s.OpensAt, results.Total)
	items := &reportTable{Request: req, Heading: "console.item"}
	for index, item := range s.Offered() {
		items.add(s, req.ItemName(item.ID), "", cmp.Or(item.OpensAt, s.OpensAt), results.Items[index])
	}
	groups := &reportTable{Request: req, Heading: "console.report.group"}
	for index, g := range s.Groups {
		groups.add(s, g.Name(), "", cmp.Or(g.OpensAt, s.OpensAt), results.Groups[index])
	}
	return show(req, "report", "console.report.report", struct {
		Total, Items, Groups *reportTable
		Chart                *chart
	}{total, items, groups, req.chartOf(results.Timeline.Milestones())})
}

func reportsPage(req *request) error {
	if req.Query("download") != "" {
		return req.sendExport(req.Lists.ResultsOfSales(""))
	}
	all, next, err := req.Admin.ResultsOfSales(req.ctx, req.Query("after"), reportsPerPage)
	if err != nil {
		return err
	}
	sales := &reportTable{Request: req, Heading: "console.report.sale"}
	for _, results := range all {
		s := results.Sale
		sales.add(s, s.Title, "/admin/sales/"+s.ID+"/report", s.OpensAt, results.Total)
	}
	return show(req, "reports", "console.report.allSales", struct {
		Sales *reportTable
		Next  string
	}{sales, next})
}
