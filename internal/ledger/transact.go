package ledger

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"dibs/internal/engine"
	"dibs/internal/sale"
)

var restocksTable = Table{Name: "restocks", Columns: []string{"sale", "restock_key", "item", "added"}}

// Transact implements engine.Ledger: lock, read the clock, load, decide, write, commit.
func (l *Ledger) Transact(ctx context.Context, scope engine.Scope, decide func(*sale.Book)) (book *sale.Book, err error) {
	err = l.write(ctx, func(s session) error {
		state, err := s.lock(scope)
		if err != nil {
			return err
		}
		now := l.db.Clock().UTC().Truncate(time.Microsecond)
		orders, err := s.ordersOf(state.Sale, scope.Buyers)
		if err != nil {
			return err
		}
		restocks, err := s.restocks(state.Sale.Key, scope.RestockKeys)
		if err != nil {
			return err
		}
		stored := make(map[int][]sale.Stock, len(state.Lanes))
		for _, lane := range state.Lanes {
			stored[lane.Number] = slices.Clone(lane.Stock)
		}
		book = sale.NewBook(state, now, orders, restocks)
		decide(book)
		return s.store(book, stored)
	})
	return book, err
}

// lock takes a scope's lanes, in ascending order, and reads what they guard.
func (s session) lock(scope engine.Scope) (sale.State, error) {
	key := scope.Sale.Key
	where, args := `sale = ?`, []any{int64(key)}
	if scope.Lane != engine.AllLanes {
		where, args = where+` AND lane = ?`, append(args, scope.Lane)
	}
	lanes, err := collect(s, scanLane, `SELECT `+lanesTable.list()+` FROM lanes WHERE `+where+` ORDER BY lane`, args...)
	if err != nil {
		return sale.State{}, err
	}
	if len(lanes) == 0 {
		return sale.State{}, sale.ErrNoSale
	}
	state := sale.State{Sale: scope.Sale}
	if lanes[0].revision != scope.Sale.Revision {
		sales, err := s.sales(`sale = ?`, int64(key))
		if err != nil {
			return sale.State{}, err
		}
		if len(sales) == 0 {
			return sale.State{}, sale.ErrNoSale
		}
		state.Sale = sales[0]
	}
	for _, lane := range lanes {
		state.Lanes = append(state.Lanes, lane.Lane)
	}
	return state, s.fillStock(map[sale.Key]*sale.State{key: &state}, where, args...)
}

func (s session) restocks(key sale.Key, restockKeys []string) ([]sale.Restock, error) {
	if len(restockKeys) == 0 {
		return nil, nil
	}
	list, args := among(restockKeys, int64(key))
	return collect(s, func(rows *sql.Rows) (r sale.Restock, err error) {
		err = rows.Scan(&r.Key, &r.Item, &r.Add)
		return r, err
	}, `SELECT restock_key, item, added FROM restocks WHERE sale = ? AND restock_key IN `+list, args...)
}

// store writes what changed in a book.
func (s session) store(book *sale.Book, stored map[int][]sale.Stock) error {
	key, changes := book.Sale.Key, &book.Changes
	if changes.Deleted {
		return s.bury(key)
	}
	if changes.Edited {
		if err := s.writeSale(salesTable.updating(termColumns...), book.Sale); err != nil {
			return err
		}
	}
	for _, r := range changes.Restocks {
		if err := s.write(restocksTable, Row{int64(key), r.Key, r.Item, r.Add}); err != nil {
			return err
		}
	}
	if err := s.write(ordersTable, orderRows(key, changes.NewOrders)...); err != nil {
		return err
	}
	if err := s.write(ordersTable.updating(orderState...), orderRows(key, changes.UpdatedOrders)...); err != nil {
		return err
	}
	if err := s.writeEvents(book.Now, changes.Events); err != nil {
		return err
	}
	changed := slices.DeleteFunc(slices.Clone(book.Lanes), func(lane sale.Lane) bool { return !changes.Has(lane.Number) })
	return s.writeLanes(book.Sale, changed, stored)
}
