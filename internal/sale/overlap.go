package sale

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	// maxOverlaps bounds the warnings of one kind, and shownLabels the labels that one names.
	maxOverlaps = 20
	shownLabels = 5
)

// Overlaps collects the labels that several items of one sale have. For numbered items that
// may be right, since two buildings may each have an A1. For codes it never is.
type Overlaps struct {
	sale  *Sale
	pairs map[itemPair]*overlap
}

type itemPair struct{ first, second int }

type overlap struct {
	count int
	// labels are the first few.
	labels []string
}

// NewOverlaps starts with none.
func NewOverlaps(s *Sale) *Overlaps { return &Overlaps{sale: s, pairs: map[itemPair]*overlap{}} }

// Add notes a label that two items of one kind both have.
func (o *Overlaps) Add(label string, item, other int) {
	pair := itemPair{min(item, other), max(item, other)}
	found := o.pairs[pair]
	if found == nil {
		found = new(overlap)
		o.pairs[pair] = found
	}
	found.count++
	if len(found.labels) < shownLabels {
		found.labels = append(found.labels, label)
	}
}

// Warnings has one for each pair of items. It never names a code, which is a secret.
func (o *Overlaps) Warnings() []Message {
	inOrder := func(a, b itemPair) int { return cmp.Or(a.first-b.first, a.second-b.second) }
	var warnings []Message
	for _, pair := range slices.SortedFunc(maps.Keys(o.pairs), inOrder) {
		warnings = append(warnings, o.warning(pair))
	}
	return FewWarnings(warnings)
}

func (o *Overlaps) warning(pair itemPair) Message {
	found := o.pairs[pair]
	item := o.sale.Items[pair.first]
	other := o.sale.Items[pair.second]
	if item.Kind == KindCodes {
		return NewMessage("unit.codesShared", Text("item", item.Name()), Text("other", other.Name()), Int("count", found.count))
	}
	labels := strings.Join(found.labels, ", ")
	if found.count > len(found.labels) {
		labels += ", …"
	}
	return NewMessage("unit.labelsShared",
		Text("item", item.Name()), Text("other", other.Name()), Int("count", found.count), Text("labels", labels))
}

// FewWarnings keeps the first warnings of a long list, and counts the rest.
func FewWarnings(all []Message) []Message {
	if len(all) <= maxOverlaps {
		return all
	}
	return append(all[:maxOverlaps], NewMessage("file.moreWarnings", Int("count", len(all)-maxOverlaps)))
}

// OverlapsOf warns of the labels in a list that other items have. The batch must have loaded Namesakes.
func (b *Batch) OverlapsOf(itemID string, list List) []Message {
	overlaps := NewOverlaps(b.Sale)
	item := b.Sale.ItemIndex(itemID)
	for _, row := range list.Rows {
		if other, found := b.namesakes[row.ID]; found {
			overlaps.Add(row.ID, item, other)
		}
	}
	return overlaps.Warnings()
}

// checkCodesAreNew refuses a code that another item of the sale has. One that this
// item has too came in before that was checked, and must not block later files.
func (b *Batch) checkCodesAreNew(item int, rows []ListRow) error {
	if b.Sale.Items[item].Kind != KindCodes {
		return nil
	}
	for _, row := range rows {
		other, found := b.namesakes[row.ID]
		if found && b.units[UnitKey{item, row.ID}] == nil {
			return Refuse(CodeConflict, "unit.codeInOtherItem", Int("row", row.Number), Text("other", b.Sale.Items[other].Name()))
		}
	}
	return nil
}

// CodesElsewhere says which of some codes an item of another sale has too.
type CodesElsewhere struct {
	SaleID string
	Item   Item
	Codes  []string
}
