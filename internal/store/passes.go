package store

import (
	"context"
	"errors"
	"slices"

	"dibs/internal/admin"
	"dibs/internal/jobs"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

// An order's row has its passes. dibs_passes only leads a till to that row, and is never updated.

var (
	passesTable = sqldb.Table{
		Name: "dibs_passes", Key: []string{"sale", "code_hash", "order_id"}, Columns: []string{"sale", "code_hash", "order_id"},
	}
	passBacklogTable = sqldb.Table{
		Name: "dibs_pass_backlog", Key: []string{"sale"}, Columns: []string{"sale", "lane", "serial"},
		Updates: []string{"lane", "serial"},
	}
)

// maxLookalikes bounds the orders that are read for one code.
const maxLookalikes = 1000

func codeHash(code string) int64 { return hashOf(sale.LooseCode(code)) }

func writePasses(s *sqldb.Session, key sale.Key, changes *sale.Changes) {
	var rows []sqldb.Row
	for _, order := range changes.WithNewPasses {
		hashes := make([]int64, len(order.Passes))
		for i, p := range order.Passes {
			hashes[i] = codeHash(p.Code)
		}
		slices.Sort(hashes)
		for _, hash := range slices.Compact(hashes) {
			rows = append(rows, sqldb.Row{int64(key), hash, order.ID})
		}
	}
	s.Write(passesTable, rows...)
	if changes.PassesAreDue {
		s.Write(passBacklogTable, sqldb.Row{int64(key), int64(0), int64(0)})
	}
}

// OrdersWithPassLike reads the orders that have a pass with the same sale.LooseCode, oldest first.
func (st *Store) OrdersWithPassLike(ctx context.Context, key sale.Key, code string) ([]sale.Order, error) {
	s := st.db.Reader(ctx)
	const query = `SELECT order_id FROM dibs_passes WHERE sale = ? AND code_hash = ? LIMIT ?`
	ids, err := sqldb.Column[string](s, query, int64(key), codeHash(code), maxLookalikes)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	orders, err := findOrders(s, ids)
	sortOldestFirst(orders)
	return orders, err
}

// SalesWithTill lists those that open last.
func (st *Store) SalesWithTill(ctx context.Context, limit int) ([]*sale.Sale, error) {
	return readSales(st.db.Reader(ctx), `redeem AND NOT erased AND NOT rehearsal ORDER BY opens_at DESC LIMIT ?`, limit)
}

// NextPassBacklog returns the next orders of a sale that got its till late. Its Key is 0 if there is no such sale.
func (st *Store) NextPassBacklog(ctx context.Context, limit int) (backlog jobs.PassBacklog, err error) {
	s := st.db.Reader(ctx)
	into := sqldb.ScanInto(&backlog.Key, &backlog.After.Lane, &backlog.After.Serial)
	if err := s.Each(into, `SELECT sale, lane, serial FROM dibs_pass_backlog LIMIT 1`); err != nil || backlog.Key == 0 {
		return backlog, err
	}
	sl, err := readSale(s, backlog.Key)
	if errors.Is(err, sale.ErrNoSale) || (err == nil && (sl.Erased || !sl.Redeem)) {
		return backlog, nil
	}
	if err != nil {
		return backlog, err
	}
	query := admin.OrderQuery{After: backlog.After, Limit: limit}
	backlog.Sale = sl
	backlog.Orders, err = st.Orders(ctx, sl, query)
	return backlog, err
}

// AdvancePassBacklog moves past a backlog's orders, or ends it if it has none. It leaves one that has moved meanwhile.
func (st *Store) AdvancePassBacklog(ctx context.Context, backlog jobs.PassBacklog) error {
	const asRead = ` WHERE sale = ? AND lane = ? AND serial = ?`
	key, after := int64(backlog.Key), backlog.After
	if len(backlog.Orders) == 0 {
		return st.exec(ctx, `DELETE FROM dibs_pass_backlog`+asRead, key, after.Lane, after.Serial)
	}
	last := backlog.Orders[len(backlog.Orders)-1]
	const advance = `UPDATE dibs_pass_backlog SET lane = ?, serial = ?` + asRead
	return st.exec(ctx, advance, last.Lane, last.Serial, key, after.Lane, after.Serial)
}
