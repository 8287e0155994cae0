package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"dibs/internal/admin"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	// newUnitsTable leaves the id to the database. The column "turn" holds Unit.SortKey.
	newUnitsTable = sqldb.Table{
		Name:    "dibs_units",
		Columns: []string{"sale", "item", "label", "position", "details", "lane", "turn", "owner", "spent"},
	}
	unitsTable = sqldb.Table{
		Name: newUnitsTable.Name, Key: []string{"id"},
		Columns: append([]string{"id"}, newUnitsTable.Columns...),
		Updates: []string{"details", "lane", "turn", "owner", "spent"},
	}
	unitColumns  = unitsTable.ColumnList()
	selectUnits  = `SELECT ` + unitColumns + ` FROM dibs_units `
	unitsByLabel = sqldb.Lookup{Table: unitsTable.Name, Index: "dibs_units_by_label", Column: "label"}
)

func scanUnit(row sqldb.Scanner) (*sale.Unit, error) {
	u := new(sale.Unit)
	var sortKey sql.NullInt64
	err := row.Scan(&u.Row, new(int64), &u.Item, &u.Label, &u.Position, &u.Details,
		&u.Lane, &sortKey, &u.Owner, &u.Spent)
	u.SortKey = sortKey.Int64
	return u, err
}

func writeUnits(s *sqldb.Session, key sale.Key, units []*sale.Unit) error {
	for chunk := range slices.Chunk(units, sqldb.ChunkRows) {
		var added, changed []sqldb.Row
		for _, u := range chunk {
			row := sqldb.Row{
				u.Row, int64(key), int64(u.Item), u.Label, u.Position, string(u.Details),
				int64(u.Lane), sqldb.OrNull(u.SortKey), u.Owner, u.Spent,
			}
			if u.Row == 0 {
				added = append(added, row[1:]) // without the id
			} else {
				changed = append(changed, row)
			}
		}
		s.Write(newUnitsTable, added...)
		s.Write(unitsTable, changed...)
		if err := s.FlushIfFull(len(chunk)); err != nil {
			return err
		}
	}
	return nil
}

// unitSet gathers the units of one sale.
type unitSet map[sale.UnitKey]*sale.Unit

func (set unitSet) add(units []*sale.Unit) {
	for _, unit := range units {
		set[sale.UnitKey{Item: unit.Item, Label: unit.Label}] = unit
	}
}

// unitsOf reads the units that some orders own, and those with the labels, which are by item.
func unitsOf(s *sqldb.Session, sl *sale.Sale, orders []*sale.Order, labels map[int][]string) (unitSet, error) {
	for _, order := range orders {
		if order.Units != "" {
			item := sl.ItemIndex(order.Item)
			labels[item] = append(labels[item], order.Units.List()...)
		}
	}
	set := unitSet{}
	for item, labels := range labels {
		lookup := unitsByLabel.In("sale", int64(sl.Key)).In("item", item)
		units, err := sqldb.Find(s, scanUnit, unitColumns, lookup, labels)
		if err != nil {
			return nil, err
		}
		set.add(units)
	}
	return set, nil
}

// loadUnits reads what a batch may look at, give or take back.
func loadUnits(
	s *sqldb.Session, state sale.State, orders []sale.Order, needs map[string]commit.UnitNeed,
) (unitSet, error) {
	labels := map[int][]string{}
	next := map[int]int64{}
	for id, need := range needs {
		item, err := state.Sale.PickItem(id)
		if err != nil || !hasUnits(state.Sale.Items[item]) {
			continue
		}
		labels[item] = append(labels[item], need.Labels...)
		next[item] += need.Next
	}
	set, err := unitsOf(s, state.Sale, pointers(orders), labels)
	if err != nil {
		return nil, err
	}
	for _, item := range slices.Sorted(maps.Keys(next)) {
		if err := set.addNextFree(s, state, item, next[item]); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func hasUnits(item sale.Item) bool { return item.Kind.Listed() && item.Total > 0 }

// addNextFree reads, from each lane, up to count of the free units that an item gives out next.
func (set unitSet) addNextFree(s *sqldb.Session, state sale.State, item int, count int64) error {
	query := selectUnits + `WHERE lane = ? AND sale = ? AND item = ? AND turn >= ? ORDER BY turn LIMIT ?`
	for _, lane := range state.Lanes {
		stock := lane.Stock[item]
		if count <= 0 || stock.Available <= 0 {
			continue
		}
		units, err := sqldb.Collect(s, scanUnit, query,
			lane.Number, int64(state.Sale.Key), item, stock.MinSortKey, count)
		if err != nil {
			return err
		}
		set.add(units)
	}
	return nil
}

// showUnits fills in the units that a sale's orders may show.
func showUnits(s *sqldb.Session, sl *sale.Sale, orders []*sale.Order) error {
	ofNewerItem := func(order *sale.Order) bool { return order.Units != "" && sl.ItemIndex(order.Item) < 0 }
	if slices.ContainsFunc(orders, ofNewerItem) {
		var err error
		if sl, err = readSale(s, sl.Key); err != nil {
			return err
		}
	}
	units, err := unitsOf(s, sl, orders, map[int][]string{})
	for _, order := range orders {
		sl.Show(order, units)
	}
	return err
}

// showUnitsOfAnySale is showUnits for the orders of any sales.
func showUnitsOfAnySale(s *sqldb.Session, orders []*sale.Order) error {
	bySale := map[string][]*sale.Order{}
	for _, order := range orders {
		if order.Units != "" && order.SaleID != "" {
			bySale[order.SaleID] = append(bySale[order.SaleID], order)
		}
	}
	for id, orders := range bySale {
		sales, err := readSales(s, `id = ?`, id)
		if err != nil {
			return err
		}
		if len(sales) == 0 { // it has just been deleted
			continue
		}
		if err := showUnits(s, sales[0], orders); err != nil {
			return err
		}
	}
	return nil
}

func pointers[T any](values []T) []*T {
	all := make([]*T, len(values))
	for i := range values {
		all[i] = &values[i]
	}
	return all
}

// Units lists an item's units by label.
func (st *Store) Units(ctx context.Context, key sale.Key, item int, page admin.TextPage) ([]*sale.Unit, error) {
	where, arg := pageCondition(page, "label")
	query := selectUnits + `WHERE sale = ? AND item = ? AND ` + where + ` ORDER BY label LIMIT ?`
	return readWhole(ctx, st, key, listUnits, func(s *sqldb.Session) ([]*sale.Unit, error) {
		return sqldb.Collect(s, scanUnit, query, int64(key), item, arg, page.Limit)
	})
}

// UnitsByLabel reads those of some units that exist.
func (st *Store) UnitsByLabel(ctx context.Context, key sale.Key, item int, labels []string) ([]*sale.Unit, error) {
	return readWhole(ctx, st, key, listUnits, func(s *sqldb.Session) ([]*sale.Unit, error) {
		return sqldb.Find(s, scanUnit, unitColumns, unitsByLabel.In("sale", int64(key)).In("item", item), labels)
	})
}
