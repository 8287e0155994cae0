package sale

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A damage breaks what is stored. The audit must then report a problem that has these words.
type damage struct {
	apply step
	words string
}

// testAudit checks each damage on a sale of its own. The fixture has seen to it that the sale was sound before.
func testAudit(t *testing.T, build func(*testing.T) *fixture, cases map[string]damage) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := build(t)
			c.apply(f)
			problems := f.audit()
			if !slices.ContainsFunc(problems, func(p string) bool { return strings.Contains(p, c.words) }) {
				t.Errorf("the audit found %q, with nothing about %q", problems, c.words)
			}
		})
	}
}

func TestAuditOfOrders(t *testing.T) {
	testAudit(t, func(t *testing.T) *fixture {
		f := newFixture(t, laned(2))
		f.given([]step{buys("a"), buys("b")})
		return f
	}, map[string]damage{
		"a lost lane":     {func(f *fixture) { f.Lanes = f.Lanes[:1] }, "should have 2 lanes"},
		"a lost order":    {func(f *fixture) { f.orders = f.orders[:1] }, "granted 1 orders, but 0"},
		"an unknown item": {func(f *fixture) { f.orders[0].Item = "hat" }, "no item"},
		"the wrong lane":  {func(f *fixture) { f.orders[0].Lane = 1 }, "not its buyer's"},
		"over the limit":  {func(f *fixture) { f.orders[1].Quantity = 2 }, "above the limit"},
		"the wrong count": {func(f *fixture) { f.orders[0].Status = StatusHeld }, "the orders make them"},
		"an oversell":     {func(f *fixture) { f.Lanes[1].Stock[0].Available = -1 }, "the orders make them"},
		"an extra unit":   {func(f *fixture) { f.Lanes[0].Stock[0].Available++ }, "add up to 4"},
		"stray labels":    {func(f *fixture) { f.orders[0].Units = "A" }, "lists 1 units"},
	})
}

func TestAuditOfUnits(t *testing.T) {
	testAudit(t, func(t *testing.T) *fixture {
		f := newListed(t, KindNumbered)
		f.given([]step{buys("ann"), buys("bob")})
		return f
	}, map[string]damage{
		"two owners":        {func(f *fixture) { f.orders[1].Units = "A" }, "the same unit"},
		"no labels":         {func(f *fixture) { f.orders[0].Units = "" }, "lists 0 units"},
		"a lost unit":       {func(f *fixture) { f.units = f.units[1:] }, "does not exist"},
		"the wrong owner":   {func(f *fixture) { f.unit("A").Owner = "c2" }, "names the owner"},
		"owned and on sale": {func(f *fixture) { f.unit("A").SortKey = 9 }, "somebody has it"},
		"seen and on sale":  {func(f *fixture) { f.unit("C").Spent = true }, "somebody has it"},
		"out of reach":      {func(f *fixture) { f.unit("C").SortKey = 1 }, "is free, but"},
		"an unknown lane":   {func(f *fixture) { f.unit("C").Lane = 1 }, "the sale lacks"},
	})
}

func TestAuditOfTheLine(t *testing.T) {
	testAudit(t, func(t *testing.T) *fixture {
		f := newFixture(t, paced(1))
		f.given([]step{joins("ann"), joins("bob"), served})
		return f
	}, map[string]damage{
		"a lost entry":    {func(f *fixture) { f.entries = f.entries[:1] }, "but 1 are stored"},
		"a gap":           {func(f *fixture) { f.entries = f.entries[1:] }, "follows a gap"},
		"no order":        {func(f *fixture) { f.entries[1].Status = EntryServed }, "does not match its order"},
		"another order":   {func(f *fixture) { f.entries[0].Quantity = 2 }, "does not match its order"},
		"out of order":    {func(f *fixture) { f.entries[0].Place = 3 }, "waited before it"},
		"a newcomer":      {func(f *fixture) { f.orders[0].ID = "direct" }, "a newcomer"},
		"the wrong count": {func(f *fixture) { f.Line().Items[0].Buckets[0].Waiting++ }, "2 should wait"},
	})
}

func TestAuditOfTheDraw(t *testing.T) {
	testAudit(t, func(t *testing.T) *fixture {
		f := newFixture(t, withDraw)
		f.given([]step{beforeOpening, joins("ann"), joins("bob"), atOpening, drawn})
		return f
	}, map[string]damage{
		"a moved entry": {func(f *fixture) { f.entries[0].Place = f.entries[1].Place }, "committed seed"},
		"another seed":  {func(f *fixture) { f.Sale.Commitment = Seed{9}.Commitment("drop") }, "committed seed"},
	})
}

func TestAnAuditsReportIsBounded(t *testing.T) {
	f := newFixture(t)
	for n := range maxProblems + 5 {
		f.orders = append(f.orders, Order{ID: fmt.Sprint(n), Item: "hat"})
	}
	same(t, "the end of the report", f.audit()[maxProblems:], []string{"and 5 more"})
}
