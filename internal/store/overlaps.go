package store

import (
	"context"

	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

// Labels have no index across items, since every order of a listed unit would pay for it.
// So these queries go item by item, each through the shorter of its list and the one asked about.

// labelSet is some labels to look for.
type labelSet struct {
	list []string
	has  map[string]bool
}

func newLabelSet(labels []string) labelSet {
	return labelSet{list: labels, has: setOf(labels)}
}

// among returns those of the labels that an item has.
func (set labelSet) among(s *sqldb.Session, sl *sale.Sale, item int) ([]string, error) {
	var found []string
	keep := func(row sqldb.Scanner) error {
		var label string
		err := row.Scan(&label)
		if set.has[label] {
			found = append(found, label)
		}
		return err
	}
	var err error
	if total := sl.Items[item].Total; total > int64(len(set.list)) {
		lookup := unitsByLabel.In("sale", int64(sl.Key)).In("item", item)
		err = s.Read(sqldb.FindQueries(s, keep, "label", lookup, set.list)...)
	} else if total > 0 {
		err = s.Each(keep, `SELECT label FROM dibs_units WHERE sale = ? AND item = ?`, int64(sl.Key), item)
	}
	return found, err
}

// loadNamesakes finds, for each of some labels, the first other item of the same kind that has it.
func loadNamesakes(s *sqldb.Session, sl *sale.Sale, itemID string, labels []string) (map[string]int, error) {
	item := sl.ItemIndex(itemID)
	if item < 0 || !sl.Items[item].Kind.Listed() || len(sl.Items) == 1 {
		return nil, nil
	}
	set := newLabelSet(labels)
	namesakes := map[string]int{}
	for other := len(sl.Items) - 1; other >= 0; other-- {
		if other == item || sl.Items[other].Kind != sl.Items[item].Kind {
			continue
		}
		found, err := set.among(s, sl, other)
		if err != nil {
			return nil, err
		}
		for _, label := range found {
			namesakes[label] = other
		}
	}
	return namesakes, nil
}

// CodesElsewhere finds the items of other sales that have some of the codes. Rehearsals do not count.
func (st *Store) CodesElsewhere(ctx context.Context, key sale.Key, codes []string) ([]sale.CodesElsewhere, error) {
	end, err := st.db.BeginLongRead(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	s := st.db.Reader(ctx)
	others, err := otherSalesWithCodes(s, key)
	if err != nil {
		return nil, err
	}
	return codesIn(s, others, codes)
}

func otherSalesWithCodes(s *sqldb.Session, key sale.Key) ([]*sale.Sale, error) {
	const withCodes = `sale IN (SELECT sale FROM dibs_items WHERE kind = 'codes' AND total > 0)`
	return readSales(s, `sale <> ? AND rehearsal = ? AND `+withCodes+` ORDER BY id`, int64(key), false)
}

func codesIn(s *sqldb.Session, sales []*sale.Sale, codes []string) ([]sale.CodesElsewhere, error) {
	if len(sales) == 0 {
		return nil, nil
	}
	set := newLabelSet(codes)
	var all []sale.CodesElsewhere
	for _, sl := range sales {
		for index, item := range sl.Items {
			if item.Kind != sale.KindCodes {
				continue
			}
			found, err := set.among(s, sl, index)
			if err != nil {
				return nil, err
			}
			if len(found) > 0 {
				all = append(all, sale.CodesElsewhere{SaleID: sl.ID, Item: item, Codes: found})
			}
		}
	}
	return all, nil
}

// auditLabels warns of the labels that several items of a sale have, and of its codes that other sales have.
func auditLabels(s *sqldb.Session, sl *sale.Sale) ([]sale.Message, error) {
	overlaps := sale.NewOverlaps(sl)
	for _, kind := range []sale.Kind{sale.KindNumbered, sale.KindCodes} {
		if err := findOverlaps(s, sl.Key, itemsOfKind(sl, kind), overlaps); err != nil {
			return nil, err
		}
	}
	elsewhere, err := auditCodesElsewhere(s, sl)
	return append(overlaps.Warnings(), elsewhere...), err
}

func itemsOfKind(sl *sale.Sale, kind sale.Kind) []int64 {
	var items []int64
	for index, item := range sl.Items {
		if item.Kind == kind && item.Total > 0 {
			items = append(items, int64(index))
		}
	}
	return items
}

// findOverlaps has the database sort the labels of some items, so that equal ones come together.
func findOverlaps(s *sqldb.Session, key sale.Key, items []int64, overlaps *sale.Overlaps) error {
	if len(items) < 2 {
		return nil
	}
	var first sale.UnitKey
	compare := func(row sqldb.Scanner) error {
		var unit sale.UnitKey
		if err := row.Scan(&unit.Label, &unit.Item); err != nil {
			return err
		}
		if unit.Label == first.Label {
			overlaps.Add(unit.Label, first.Item, unit.Item)
		} else {
			first = unit
		}
		return nil
	}
	list, args := sqldb.InList(items, int64(key))
	return s.Each(compare, `SELECT label, item FROM dibs_units WHERE sale = ? AND item IN `+list+` ORDER BY label, item`, args...)
}

func auditCodesElsewhere(s *sqldb.Session, sl *sale.Sale) ([]sale.Message, error) {
	items := itemsOfKind(sl, sale.KindCodes)
	if len(items) == 0 || sl.Rehearsal {
		return nil, nil
	}
	others, err := otherSalesWithCodes(s, sl.Key)
	if err != nil || len(others) == 0 {
		return nil, err
	}
	var warnings []sale.Message
	for _, item := range items {
		codes, err := sqldb.Column[string](s, `SELECT label FROM dibs_units WHERE sale = ? AND item = ?`, int64(sl.Key), item)
		if err != nil {
			return nil, err
		}
		shared, err := codesIn(s, others, codes)
		if err != nil {
			return nil, err
		}
		for _, found := range shared {
			warnings = append(warnings, sale.NewMessage("unit.codesInOtherSale",
				sale.Text("item", sl.Items[item].Name()), sale.Int("count", len(found.Codes)),
				sale.Text("sale", found.SaleID), sale.Text("other", found.Item.Name())))
		}
	}
	return sale.FewWarnings(warnings), nil
}
