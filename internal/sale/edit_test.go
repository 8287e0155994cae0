package sale

import (
	"testing"
	"time"
)

func TestEdit(t *testing.T) {
	opensLater := func(s *Sale) { s.OpensAt = s.OpensAt.Add(time.Minute) }
	noDraw := func(s *Sale) { s.EntryOpensAt = time.Time{} }
	currency := func(code string) option { return func(s *Sale) { s.Currency = code } }
	conflict := refused(CodeConflict)
	for name, c := range map[string]struct {
		sale  []option
		given []step
		edit  option
		want  verdict
	}{
		"a pause":                  {edit: paused},
		"bad terms":                {edit: limited(0), want: badField("limit")},
		"a line in several lanes":  {sale: []option{laned(2)}, edit: withWaitlist, want: badField("lanes")},
		"no draw, before an entry": {sale: []option{withDraw}, edit: noDraw},
		"no draw, after an entry": {
			sale: []option{withDraw}, given: []step{joins("ann")}, edit: noDraw, want: conflict,
		},
		"no draw, after the draw":   {sale: []option{withDraw}, given: []step{drawn}, edit: noDraw, want: conflict},
		"opening, before the draw":  {sale: []option{withDraw}, given: []step{joins("ann")}, edit: opensLater},
		"opening, after the draw":   {sale: []option{withDraw}, given: []step{drawn}, edit: opensLater, want: conflict},
		"currency, before an order": {edit: currency("CNY")},
		"currency, after an order": {
			given: []step{buys("ann"), cancels("ann")}, edit: currency("CNY"), want: conflict,
		},
		"no currency, with a price": {sale: []option{priced(1)}, edit: currency(""), want: badField("currency")},
		"a limit below what is sold": {
			sale: []option{limited(2)}, given: []step{buys("ann", units(2))}, edit: limited(1),
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.sale...)
			f.given(c.given)
			want := *f.Sale
			expect(t, f.edit(c.edit), c.want)
			if c.want == accepted {
				c.edit(&want)
				want.Revision++
			}
			same(t, "sale", *f.Sale, want)
		})
	}
}

func TestAnEditWorksOnACopyAndChangesEveryLane(t *testing.T) {
	f := newFixture(t, laned(2))
	b := f.open()
	shared := b.Sale
	must(t, b.Restock(Restock{Item: "shoe", Add: 1}))
	must(t, b.Restock(Restock{Item: "shoe", Add: 1}))
	same(t, "the shared sale", shared, f.Sale)
	same(t, "revision", b.Sale.Revision, 1)
	same(t, "version", b.Version(), 2)
	same(t, "resumed", b.Lanes[1].ResumedAt, f.now)
}

func TestAddItem(t *testing.T) {
	for name, c := range map[string]struct {
		sale []option
		item Item
		want verdict
	}{
		"a new item":  {item: Item{ID: "hat", Total: 4}},
		"a bad id":    {item: Item{ID: "Hat"}, want: badField("id")},
		"a taken id":  {item: Item{ID: "shoe"}, want: refused(CodeConflict)},
		"a full sale": {sale: []option{withItems(MaxItems)}, item: Item{ID: "hat"}, want: refused(CodeConflict)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, append(c.sale, laned(2))...)
			expect(t, f.try(func(b *Batch) error { return b.AddItem(c.item) }), c.want)
			if c.want == accepted {
				same(t, "item", f.Sale.Items[1], Item{ID: "hat", Total: 4, Kind: KindCounted, Pick: PickInOrder})
				same(t, "the second lane's share", f.Lanes[1].Stock[1].Available, 2)
			}
		})
	}
}

func TestEditItemChangesOnlyTitleAndPrice(t *testing.T) {
	f := newFixture(t)
	edit := func(id string, to Item) error {
		return f.try(func(b *Batch) error { return b.EditItem(id, func(item *Item) { *item = to }) })
	}
	expect(t, edit("hat", Item{}), refused(CodeNotFound))
	expect(t, edit("shoe", Item{Price: -1}), badField("price"))
	expect(t, edit("shoe", Item{ID: "boot", Title: "Boot", Price: 5, Total: 9}), accepted)
	want := Item{ID: "shoe", Title: "Boot", Price: 5, Total: 3, Kind: KindCounted, Pick: PickInOrder}
	same(t, "item", f.Sale.Items[0], want)
}

func TestRestock(t *testing.T) {
	for name, c := range map[string]struct {
		restock   Restock
		available int64
		want      verdict
	}{
		"more":              {Restock{"shoe", 2, ""}, 5, accepted},
		"all that is free":  {Restock{"shoe", -3, ""}, 0, accepted},
		"more than is free": {Restock{"shoe", -4, ""}, 3, refused(CodeConflict)},
		"a repeat":          {Restock{"shoe", 1, "k"}, 3, accepted},
		"a reused key":      {Restock{"shoe", 2, "k"}, 3, refused(CodeKeyReused)},
		"too high a total":  {Restock{"shoe", MaxStock - 3, ""}, 3, badField("add")},
		"out of range":      {Restock{"shoe", -MaxStock - 1, ""}, 3, badField("add")},
		"an unknown item":   {Restock{"hat", 1, ""}, 3, refused(CodeNotFound)},
		"a listed item":     {Restock{"seat", 1, ""}, 3, refused(CodeConflict)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.buy("ann")
			f.do(func(b *Batch) error { return b.AddItem(Item{ID: "seat", Kind: KindNumbered}) })
			f.do(func(b *Batch) error { return b.Restock(Restock{"shoe", 1, "k"}) })
			expect(t, f.try(func(b *Batch) error { return b.Restock(c.restock) }), c.want)
			same(t, "available", f.Available(), c.available)
		})
	}
}

func TestDelete(t *testing.T) {
	for name, c := range map[string]struct {
		rehearsal bool
		given     []step
		want      verdict
	}{
		"with no order":       {false, nil, accepted},
		"with an ended order": {false, []step{buys("ann"), cancels("ann")}, refused(CodeConflict)},
		"a rehearsal":         {true, []step{buys("ann")}, accepted},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(s *Sale) { s.Rehearsal = c.rehearsal })
			f.given(c.given)
			expect(t, f.try((*Batch).Delete), c.want)
			same(t, "deleted", f.last.Changes.Deleted, c.want == accepted)
		})
	}
}

func TestErase(t *testing.T) {
	for name, c := range map[string]struct {
		given []step
		want  verdict
	}{
		"closed and paid": {[]step{pays("ann", ""), atClosing}, accepted},
		"still open":      {[]step{pays("ann", "")}, refused(CodeConflict)},
		"still unpaid":    {[]step{atClosing}, refused(CodeConflict)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newHeld(t, func(s *Sale) { s.Members = 1 })
			f.given(c.given)
			expect(t, f.try((*Batch).Erase), c.want)
			same(t, "erased", f.Sale.Erased, c.want == accepted)
			same(t, "no members", f.Sale.Members == 0, c.want == accepted)
		})
	}
}
