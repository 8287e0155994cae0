package sale

import (
	"fmt"
	"testing"
)

func TestALabelThatAnotherItemHas(t *testing.T) {
	for name, c := range map[string]struct {
		kind  Kind
		label string
		want  verdict
		warns MessageKey
	}{
		"a new locker":                 {kind: KindNumbered, label: "X"},
		"a locker of the other item":   {kind: KindNumbered, label: "OTHER", warns: "unit.labelsShared"},
		"a new code":                   {kind: KindCodes, label: "X"},
		"a code of the other item":     {kind: KindCodes, label: "OTHER", want: refused(CodeConflict), warns: "unit.codesShared"},
		"a code that both had already": {kind: KindCodes, label: "A", warns: "unit.codesShared"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newListed(t, c.kind, func(s *Sale) { s.Items = append(s.Items, Item{ID: "hat", Kind: c.kind}) })
			batch := f.open()
			batch.namesakes = map[string]int{"OTHER": 1, "A": 1}
			list := listOf("", c.label)
			var warned MessageKey
			for _, warning := range batch.OverlapsOf("shoe", list) {
				warned += warning.Key
			}
			same(t, "warning", warned, c.warns)
			_, err := batch.AddUnits("shoe", list, false)
			expect(t, err, c.want)
		})
	}
}

func TestManyOverlapsAreCountedAndNotListed(t *testing.T) {
	s := &Sale{Items: make([]Item, maxOverlaps+4)}
	overlaps := NewOverlaps(s)
	for other := 1; other < len(s.Items); other++ {
		for n := range shownLabels + 1 {
			overlaps.Add(fmt.Sprint(n), 0, other)
		}
	}
	warnings := overlaps.Warnings()
	same(t, "labels", warnings[0].Values[3], Text("labels", "0, 1, 2, 3, 4, …"))
	same(t, "the rest", warnings[maxOverlaps:], []Message{NewMessage("file.moreWarnings", Int("count", 3))})
}
