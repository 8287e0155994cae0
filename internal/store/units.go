package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"dibs/internal/admin"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	// newUnitsTable leaves the id to the database. The column "turn" holds Unit.SortKey.
	newUnitsTable = sqldb.Table{
		Name:    "dibs_units",
		Columns: []string{"sale", "item", "label", "position", "details", "lane", "turn", "owner", "spent", "returned"},
	}
	unitsTable = sqldb.Table{
		Name: newUnitsTable.Name, Key: []string{"id"},
		Columns: append([]string{"id"}, newUnitsTable.Columns...),
		Updates: []string{"details", "lane", "turn", "owner", "spent", "returned"},
	}
	unitColumns  = unitsTable.ColumnList()
	selectUnits  = `SELECT ` + unitColumns + ` FROM dibs_units `
	unitsByLabel = sqldb.Lookup{Table: unitsTable.Name, Index: "dibs_units_by_label", Column: "label"}
)

func scanUnit(row sqldb.Scanner) (*sale.Unit, error) {
	u := new(sale.Unit)
	var sortKey sql.NullInt64
	err := row.Scan(&u.Row, new(int64), &u.Item, &u.Label, &u.Position, &u.Details,
		&u.Lane, &sortKey, &u.Owner, &u.Spent, &u.Returned)
	u.SortKey = sortKey.Int64
	return u, err
}

func writeUnits(s *sqldb.Session, key sale.Key, units []*sale.Unit) error {
	for chunk := range slices.Chunk(units, sqldb.ChunkRows) {
		var added, changed []sqldb.Row
		for _, u := range chunk {
			row := sqldb.Row{
				u.Row, int64(key), int64(u.Item), u.Label, u.Position, string(u.Details),
				int64(u.Lane), sqldb.OrNull(u.SortKey), u.Owner, u.Spent, u.Returned,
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

func deleteUnits(s *sqldb.Session, key sale.Key, changes *sale.Changes) error {
	for _, item := range changes.EmptiedItems {
		if err := s.Exec(`DELETE FROM dibs_units WHERE sale = ? AND item = ?`, int64(key), item); err != nil {
			return err
		}
	}
	if changes.RemovedUnit == nil {
		return nil
	}
	return s.Exec(`DELETE FROM dibs_units WHERE id = ?`, changes.RemovedUnit.Row)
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

// loadUnits reads what a batch may look at, give, take back or release.
func loadUnits(
	s *sqldb.Session, state sale.State, now time.Time, orders []sale.Order, needs map[string]commit.UnitNeed,
) (unitSet, error) {
	byItem := map[int]commit.UnitNeed{}
	labels := map[int][]string{}
	for id, need := range needs {
		if item, err := state.Sale.PickItem(id); err == nil && hasUnits(state.Sale.Items[item]) {
			byItem[item] = byItem[item].With(need)
			labels[item] = byItem[item].Labels
		}
	}
	set, err := unitsOf(s, state.Sale, pointers(orders), labels)
	if err != nil {
		return nil, err
	}
	for index := range state.Sale.Items {
		item, need := &state.Sale.Items[index], byItem[index]
		if !item.Kind.Listed() {
			continue
		}
		scheduled := item.DueUnits(now)
		if need.Scheduled {
			scheduled = item.Scheduled
		}
		err := errors.Join(
			set.addFree(s, state, index, need.Next, "ASC"),
			set.addFree(s, state, index, need.Last, "DESC"),
			set.addScheduled(s, state.Sale.Key, index, scheduled),
		)
		if err != nil {
			return nil, err
		}
	}
	return set, nil
}

// addScheduled reads the first of the units that wait for a release. Their turns are below zero.
func (set unitSet) addScheduled(s *sqldb.Session, key sale.Key, item int, count int64) error {
	if count == 0 {
		return nil
	}
	query := selectUnits + `WHERE lane = 0 AND sale = ? AND item = ? AND turn < 0 ORDER BY turn DESC LIMIT ?`
	units, err := sqldb.Collect(s, scanUnit, query, int64(key), item, count)
	set.add(units)
	return err
}

func hasUnits(item sale.Item) bool { return item.Kind.Listed() && item.Total > 0 }

// addFree reads, from each lane, up to count of an item's free units: with ASC the next, and with DESC the last.
func (set unitSet) addFree(s *sqldb.Session, state sale.State, item int, count int64, order string) error {
	if count <= 0 {
		return nil
	}
	query := selectUnits + `WHERE lane = ? AND sale = ? AND item = ? AND turn >= ? ORDER BY turn ` + order + ` LIMIT ?`
	for _, lane := range state.Lanes {
		stock := lane.Stock[item]
		if stock.Available <= 0 {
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

// unitConditions leave out the units that wait for a release.
var unitConditions = map[sale.UnitState]string{
	sale.UnitAvailable: ` AND turn > 0`,
	sale.UnitOwned:     ` AND owner <> ''`,
	sale.UnitRetired:   ` AND turn IS NULL AND owner = ''`,
}

// Units lists an item's units by label.
func (st *Store) Units(ctx context.Context, key sale.Key, item int, page admin.TextPage) ([]*sale.Unit, error) {
	where, arg := pageCondition(page, "label")
	query := selectUnits + `WHERE sale = ? AND item = ? AND ` + where + unitConditions[page.State] + ` ORDER BY label LIMIT ?`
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

// UnitsLabelled reads the units with one label among some items.
func (st *Store) UnitsLabelled(ctx context.Context, key sale.Key, items []int64, label string) ([]*sale.Unit, error) {
	if len(items) == 0 {
		return nil, nil
	}
	list, args := sqldb.InList(items, int64(key), label)
	return sqldb.Collect(st.db.Reader(ctx), scanUnit, selectUnits+`WHERE sale = ? AND label = ? AND item IN `+list, args...)
}
