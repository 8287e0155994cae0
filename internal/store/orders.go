package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"dibs/internal/admin"
	"dibs/internal/jobs"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	// orderState lists the columns that change in an order's life.
	orderState  = []string{"status", "buyer_limit", "retired", "ended_at", "expires_at", "paid_at", "payment_ref", "units"}
	ordersTable = sqldb.Table{
		Name: "dibs_orders", Key: []string{"id"},
		Columns: append([]string{"sale", "id", "lane", "serial", "item", "buyer", "claim_key", "quantity", "amount", "currency", "created_at", "assigned"}, orderState...),
	}
	orderColumns = ordersTable.ColumnList()
	selectOrders = `SELECT ` + orderColumns + ` FROM dibs_orders `

	ordersByID    = sqldb.Lookup{Table: ordersTable.Name, Index: "PRIMARY", Column: "id"}
	ordersByBuyer = sqldb.Lookup{Table: ordersTable.Name, Index: "dibs_orders_by_buyer", Column: "buyer"}
)

func orderRows(key sale.Key, orders []*sale.Order) []sqldb.Row {
	rows := make([]sqldb.Row, len(orders))
	for i, o := range orders {
		rows[i] = sqldb.Row{
			int64(key), o.ID, int64(o.Lane), o.Serial, o.Item, o.Buyer, sqldb.OrNull(o.Key), o.Quantity, o.Amount, o.Currency, sqldb.Micros(o.CreatedAt), o.Assigned,
			string(o.Status), o.Limit, o.Retired, sqldb.Micros(o.EndedAt), sqldb.Micros(o.ExpiresAt), sqldb.Micros(o.PaidAt), o.PaymentRef, string(o.Units),
		}
	}
	return rows
}

// orderFields returns where to scan each of ordersTable's columns.
func orderFields(o *sale.Order) []any {
	return []any{
		new(int64), &o.ID, &o.Lane, &o.Serial, &o.Item, &o.Buyer, sqldb.FromNullable(&o.Key), &o.Quantity, &o.Amount, &o.Currency, sqldb.FromMicros(&o.CreatedAt), &o.Assigned,
		&o.Status, &o.Limit, &o.Retired, sqldb.FromMicros(&o.EndedAt), sqldb.FromMicros(&o.ExpiresAt), sqldb.FromMicros(&o.PaidAt), &o.PaymentRef, &o.Units,
	}
}

func scanOrderOf(s *sale.Sale) func(*sql.Rows) (sale.Order, error) {
	return func(rows *sql.Rows) (sale.Order, error) {
		order := sale.Order{SaleID: s.ID}
		err := rows.Scan(orderFields(&order)...)
		return order, err
	}
}

// saleOfOrder is NULL for the orders of a deleted sale, which linger until they are purged.
const saleOfOrder = `(SELECT id FROM dibs_sales WHERE dibs_sales.sale = dibs_orders.sale)`

// OrdersByID reads those of the orders that exist.
func (st *Store) OrdersByID(ctx context.Context, ids []string) (map[string]sale.Order, error) {
	return readOrdersByID(st.db.Reader(ctx), ids, true)
}

func readOrdersByID(s *sqldb.Session, ids []string, show bool) (map[string]sale.Order, error) {
	found, err := sqldb.Find(s, func(rows *sql.Rows) (order sale.Order, err error) {
		err = rows.Scan(append(orderFields(&order), sqldb.FromNullable(&order.SaleID))...)
		return order, err
	}, orderColumns+`, `+saleOfOrder, ordersByID, ids)
	if err == nil && show {
		err = showUnitsOfAnySale(s, pointers(found))
	}
	orders := make(map[string]sale.Order, len(found))
	for _, order := range found {
		if order.SaleID != "" {
			orders[order.ID] = order
		}
	}
	return orders, err
}

// Lapsed lists the holds whose time is up, earliest first, except those of some sales.
func (st *Store) Lapsed(ctx context.Context, now time.Time, except []string, limit int) ([]jobs.Hold, error) {
	// For the order of a deleted sale, NOT IN is NULL.
	list, args := sqldb.InList(append([]string{""}, except...), sqldb.Micros(now))
	return sqldb.Collect(st.db.Reader(ctx), func(rows *sql.Rows) (h jobs.Hold, err error) {
		err = rows.Scan(&h.ID, &h.SaleID, &h.Buyer, &h.Lane)
		return h, err
	}, `SELECT id, `+saleOfOrder+`, buyer, lane FROM dibs_orders
		WHERE status = 'held' AND expires_at <= ? AND `+saleOfOrder+` NOT IN `+list+` ORDER BY expires_at LIMIT ?`, append(args, limit)...)
}

// Orders lists a sale's orders lane by lane, in the order of their commits.
func (st *Store) Orders(ctx context.Context, s *sale.Sale, q admin.OrderQuery) ([]sale.Order, error) {
	if q.Buyer != "" {
		return buyerPage(st.db.Reader(ctx), s, q)
	}
	end, err := st.db.BeginLongRead(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	var page []sale.Order
	for lane, after := q.After.Lane, q.After.Serial; lane < s.Lanes && len(page) < q.Limit; lane, after = lane+1, 0 {
		where, args := `WHERE sale = ? AND lane = ? AND serial > ?`, []any{int64(s.Key), lane, after}
		if q.Status == sale.StatusRefundDue {
			where += ` AND status = 'refund_due'` // in the text, so that its index is used
		} else if q.Status != "" {
			where, args = where+` AND status = ?`, append(args, string(q.Status))
		}
		orders, err := sqldb.Collect(st.db.Reader(ctx), scanOrderOf(s), selectOrders+where+` ORDER BY serial LIMIT ?`, append(args, q.Limit-len(page))...)
		if err != nil {
			return nil, err
		}
		page = append(page, orders...)
	}
	return page, showUnits(st.db.Reader(ctx), s, pointers(page))
}

// buyerPage filters in memory: a buyer has few orders, and a query with more
// conditions tempts the planner to walk the whole lane.
func buyerPage(s *sqldb.Session, sl *sale.Sale, q admin.OrderQuery) ([]sale.Order, error) {
	orders, err := ordersOf(s, sl, []string{q.Buyer})
	orders = slices.DeleteFunc(orders, func(o sale.Order) bool {
		listed := o.Lane < q.After.Lane || (o.Lane == q.After.Lane && o.Serial <= q.After.Serial)
		return listed || (q.Status != "" && o.Status != q.Status)
	})
	if orders = orders[:min(len(orders), q.Limit)]; err == nil {
		err = showUnits(s, sl, pointers(orders))
	}
	return orders, err
}

// ordersOf reads every order of some buyers, each buyer's oldest first.
func ordersOf(s *sqldb.Session, sl *sale.Sale, buyers []string) ([]sale.Order, error) {
	var orders []sale.Order
	err := s.Read(orderQueries(s, &orders, sl, buyers)...)
	oldestFirst(orders)
	return orders, err
}

// orderQueries returns the queries that append every order of some buyers.
func orderQueries(s *sqldb.Session, orders *[]sale.Order, sl *sale.Sale, buyers []string) []sqldb.Query {
	return sqldb.FindQueries(s, sqldb.AppendTo(orders, scanOrderOf(sl)), orderColumns, ordersByBuyer.In("sale", int64(sl.Key)), buyers)
}

func oldestFirst(orders []sale.Order) {
	slices.SortFunc(orders, func(a, b sale.Order) int { return cmp.Compare(a.Serial, b.Serial) })
}

// Records reads every order and entry of some buyers, as of one moment.
func (st *Store) Records(ctx context.Context, sl *sale.Sale, buyers []string) (map[string]sale.Record, error) {
	records := map[string]sale.Record{}
	// One moment, or an entry that is being served could be seen as neither entry nor order.
	err := st.db.ReaderSnapshot(ctx, func(s *sqldb.Session) error {
		orders, err := ordersOf(s, sl, buyers)
		if err == nil {
			err = showUnits(s, sl, pointers(orders))
		}
		for _, order := range orders {
			records[order.Buyer] = sale.Record{Orders: append(records[order.Buyer].Orders, order)}
		}
		if err != nil || sl.Lanes > 1 {
			return err
		}
		entries, err := entriesOf(s, sl.Key, buyers)
		if err != nil || len(entries) == 0 {
			return err
		}
		var line sale.Line
		err = s.Each(sqldb.ScanInto((*storedLine)(&line)), `SELECT line FROM dibs_lanes WHERE sale = ?`, int64(sl.Key))
		for _, e := range entries {
			line.Resolve(&e)
			records[e.Buyer] = sale.Record{Orders: records[e.Buyer].Orders, Entries: append(records[e.Buyer].Entries, e)}
		}
		return err
	})
	return records, err
}

// Buyers lists the buyers of a lane's orders with serials above after and up to last.
func (st *Store) Buyers(ctx context.Context, key sale.Key, lane int, after, last int64) ([]string, error) {
	return sqldb.Column[string](st.db.Watcher(ctx),
		`SELECT buyer FROM dibs_orders WHERE sale = ? AND lane = ? AND serial > ? AND serial <= ? ORDER BY serial`, int64(key), lane, after, last)
}

// Audit recounts a sale as of one moment, and returns what is wrong.
func (st *Store) Audit(ctx context.Context, id string) (problems []string, err error) {
	end, err := st.db.BeginLongRead(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	err = st.db.ReaderSnapshot(ctx, func(s *sqldb.Session) error {
		state, err := readState(s, id)
		if err != nil {
			return err
		}
		audit, scan := sale.NewAudit(state), scanOrderOf(state.Sale)
		err = s.Each(func(rows *sql.Rows) error {
			order, err := scan(rows)
			audit.Count(order)
			return err
		}, selectOrders+`WHERE sale = ? ORDER BY buyer`, int64(state.Sale.Key))
		if err != nil {
			return err
		}
		err = s.Each(func(rows *sql.Rows) error {
			unit, err := scanUnit(rows)
			audit.CountUnit(unit)
			return err
		}, `SELECT `+unitColumns+` FROM dibs_units WHERE sale = ?`, int64(state.Sale.Key))
		if err == nil && state.Line().Entries > 0 {
			err = auditLine(s, state.Sale.Key, audit)
		}
		problems = audit.Problems()
		return err
	})
	return problems, err
}
