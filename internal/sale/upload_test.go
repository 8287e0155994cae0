package sale

import (
	"strings"
	"testing"
)

func TestAddUnits(t *testing.T) {
	for name, c := range map[string]struct {
		list     List
		tally    Tally
		columns  Cells
		detailsA Cells
	}{
		"new units":          {listOf("Floor", "D,4", "E"), Tally{Added: 2}, "Floor", "1"},
		"the same file":      {listOf("Floor", "A,1", "C"), Tally{Unchanged: 2}, "Floor", "1"},
		"a heading's case":   {listOf("FLOOR", "A,9"), Tally{Updated: 1}, "Floor", "9"},
		"an emptied cell":    {listOf("Floor", "A,"), Tally{Updated: 1}, "Floor", ""},
		"a new column":       {listOf("Size", "A,big"), Tally{Updated: 1}, "Floor\tSize", "1\tbig"},
		"columns reordered":  {listOf("Size,Floor", "A,big,9"), Tally{Updated: 1}, "Floor\tSize", "9\tbig"},
		"a repeated heading": {listOf("Floor,Floor", "A,1,2"), Tally{Updated: 1}, "Floor\tFloor", "1\t2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newListed(t, KindNumbered)
			f.run(func(b *Batch) {
				tally, err := b.AddUnits("shoe", c.list, true)
				must(t, err)
				same(t, "the dry tally", tally, c.tally)
				same(t, "the batch after a dry run", b, f.open())
			})
			same(t, "tally", f.upload(c.list), c.tally)
			same(t, "edited", f.last.Changes.Edited, c.tally.Unchanged == 0)
			same(t, "columns", f.Sale.Items[0].Columns, c.columns)
			same(t, "A's details", f.unit("A").Details, c.detailsA)
			same(t, "available", f.Available(), int64(3+c.tally.Added))
		})
	}
}

func TestAddUnitsRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		item  string
		list  List
		total int64
		want  Code
	}{
		"an unknown item":  {"sock", listOf("", "D"), 3, CodeNotFound},
		"a counted item":   {"hat", listOf("", "D"), 3, CodeConflict},
		"too many columns": {"shoe", listOf(strings.Repeat("x,", MaxColumns-1)+"x", "A,1"), 3, CodeConflict},
		"too many units":   {"shoe", listOf("Floor", "A,9", "D"), MaxUnits, CodeConflict},
	} {
		t.Run(name, func(t *testing.T) {
			f := newListed(t, KindNumbered, withHats)
			f.Sale.Items[0].Total = c.total
			expect(t, f.try(func(b *Batch) error {
				_, err := b.AddUnits(c.item, c.list, false)
				return err
			}), refused(c.want))
		})
	}
}

func TestEachLaneTakesARangeOfUnits(t *testing.T) {
	f := newListed(t, KindNumbered, laned(2))
	same(t, "units", f.units, []Unit{
		{Row: 1, Label: "A", Details: "1", Position: 1, SortKey: 1},
		{Row: 2, Label: "B", Details: "2", Position: 2, SortKey: 2},
		{Row: 3, Label: "C", Position: 3, SortKey: 3, Lane: 1},
	})
}

func TestMakeCodes(t *testing.T) {
	for name, c := range map[string]struct {
		restock Restock
		codes   int
		want    verdict
	}{
		"more":           {Restock{"shoe", 3, ""}, 5, accepted},
		"a repeat":       {Restock{"shoe", 2, "k"}, 2, accepted},
		"a reused key":   {Restock{"shoe", 3, "k"}, 2, refused(CodeKeyReused)},
		"none":           {Restock{"shoe", 0, ""}, 2, badField("count")},
		"a counted item": {Restock{"hat", 1, ""}, 2, refused(CodeConflict)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, listed(KindCodes), withHats)
			f.do(func(b *Batch) error { return b.MakeCodes(Restock{"shoe", 2, "k"}) })
			expect(t, f.try(func(b *Batch) error { return b.MakeCodes(c.restock) }), c.want)
			same(t, "codes", len(f.units), c.codes)
			same(t, "length", len(f.units[0].Label), len("ABCD-EFGH-JKMN-PQRS"))
		})
	}
}

func TestListIDs(t *testing.T) {
	same(t, "ids", listOf("Floor", "A,1", "B").IDs(), []string{"A", "B"})
}
