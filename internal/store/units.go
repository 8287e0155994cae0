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
	newUnitsTable = sqldb.Table{Name: "dibs_units", Columns: []string{"sale", "item", "label", "position", "details", "lane", "turn", "owner", "spent"}}
	unitsTable    = sqldb.Table{
		Name: newUnitsTable.Name, Key: []string{"id"},
		Columns: append([]string{"id"}, newUnitsTable.Columns...), Updates: []string{"details", "lane", "turn", "owner", "spent"},
	}
	unitColumns  = unitsTable.ColumnList()
	unitsByLabel = sqldb.Lookup{Table: unitsTable.Name, Index: "dibs_units_by_label", Column: "label"}
)

func scanUnit(rows *sql.Rows) (*sale.Unit, error) {
	u, turn := new(sale.Unit), sql.NullInt64{}
	err := rows.Scan(&u.Row, new(int64), &u.Item, &u.Label, &u.Position, &u.Details, &u.Lane, &turn, &u.Owner, &u.Spent)
	u.SortKey = turn.Int64
	return u, err
}

func writeUnits(s *sqldb.Session, key sale.Key, units []*sale.Unit) error {
	for some := range slices.Chunk(units, sqldb.ChunkRows) {
		var added, changed []sqldb.Row
		for _, u := range some {
			row := sqldb.Row{u.Row, int64(key), int64(u.Item), u.Label, u.Position, string(u.Details), int64(u.Lane), sqldb.OrNull(u.SortKey), u.Owner, u.Spent}
			if u.Row == 0 {
				added = append(added, row[1:])
			} else {
				changed = append(changed, row)
			}
		}
		s.Write(newUnitsTable, added...)
		s.Write(unitsTable, changed...)
		if err := s.FlushIfFull(len(some)); err != nil {
			return err
		}
	}
	return nil
}

// unitSet gathers the units of one sale.
type unitSet map[sale.UnitKey]*sale.Unit

func (set unitSet) add(units []*sale.Unit, err error) error {
	for _, unit := range units {
		set[sale.UnitKey{Item: unit.Item, Label: unit.Label}] = unit
	}
	return err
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
		if err := set.add(sqldb.Find(s, scanUnit, unitColumns, unitsByLabel.In("sale", int64(sl.Key)).In("item", item), labels)); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// loadUnits reads what a batch may look at, give or take back.
func loadUnits(s *sqldb.Session, state sale.State, orders []sale.Order, needs map[string]commit.UnitNeed) (unitSet, error) {
	labels, next := map[int][]string{}, map[int]int64{}
	for id, need := range needs {
		if item, err := state.Sale.PickItem(id); err == nil && state.Sale.Items[item].Kind.Listed() && state.Sale.Items[item].Total > 0 {
			labels[item], next[item] = append(labels[item], need.Labels...), next[item]+need.Next
		}
	}
	set, err := unitsOf(s, state.Sale, pointers(orders), labels)
	for _, item := range slices.Sorted(maps.Keys(next)) {
		for _, lane := range state.Lanes {
			if stock := lane.Stock[item]; err == nil && min(next[item], stock.Available) > 0 {
				err = set.add(sqldb.Collect(s, scanUnit,
					`SELECT `+unitColumns+` FROM dibs_units WHERE lane = ? AND sale = ? AND item = ? AND turn >= ? ORDER BY turn LIMIT ?`,
					lane.Number, int64(state.Sale.Key), item, stock.MinSortKey, next[item]))
			}
		}
	}
	return set, err
}

// showUnits fills in the units that a sale's orders may show.
func showUnits(s *sqldb.Session, sl *sale.Sale, orders []*sale.Order) error {
	units, err := unitsOf(s, sl, orders, map[int][]string{})
	for _, order := range orders {
		sl.Show(order, units)
	}
	return err
}

// showUnitsOfAnySale is show for the orders of any sales.
func showUnitsOfAnySale(s *sqldb.Session, orders []*sale.Order) error {
	bySale := map[string][]*sale.Order{}
	for _, order := range orders {
		if order.Units != "" && order.SaleID != "" {
			bySale[order.SaleID] = append(bySale[order.SaleID], order)
		}
	}
	for id, orders := range bySale {
		sales, err := readSales(s, `id = ?`, id)
		if err == nil && len(sales) > 0 {
			err = showUnits(s, sales[0], orders)
		}
		if err != nil {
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
	where, from := pageCondition(page, "label")
	return sqldb.Collect(st.db.Reader(ctx), scanUnit,
		`SELECT `+unitColumns+` FROM dibs_units WHERE sale = ? AND item = ? AND `+where+` ORDER BY label LIMIT ?`, int64(key), item, from, page.Limit)
}
