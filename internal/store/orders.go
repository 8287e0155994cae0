package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"dibs/internal/admin"
	"dibs/internal/jobs"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	// orderState lists the columns that change in an order's life.
	orderState = []string{
		"status", "buyer_limit", "retired", "ended_at",
		"expires_at", "paid_at", "payment_ref", "units", "has_payments", "passes",
	}
	ordersTable = sqldb.Table{
		Name: "dibs_orders", Key: []string{"id"},
		Columns: append([]string{
			"sale", "id", "lane", "serial", "item", "buyer", "claim_key",
			"quantity", "amount", "currency", "created_at", "assigned", "member_of",
		}, orderState...),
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
			int64(key), o.ID, int64(o.Lane), o.Serial, o.Item, o.Buyer, sqldb.OrNull(o.Key),
			o.Quantity, o.Amount, o.Currency, sqldb.Micros(o.CreatedAt), o.Assigned, sqldb.OrNull(string(o.Groups)),
			string(o.Status), o.Limit, o.Retired, sqldb.Micros(o.EndedAt),
			sqldb.Micros(o.ExpiresAt), sqldb.Micros(o.PaidAt), o.PaymentRef, string(o.Units), o.HasPayments,
			sqldb.JSONList(o.Passes),
		}
	}
	return rows
}

// orderFields returns where to scan each of ordersTable's columns.
func orderFields(o *sale.Order) []any {
	return []any{
		new(int64), &o.ID, &o.Lane, &o.Serial, &o.Item, &o.Buyer, sqldb.FromNullable(&o.Key),
		&o.Quantity, &o.Amount, &o.Currency, sqldb.FromMicros(&o.CreatedAt), &o.Assigned, sqldb.FromNullable((*string)(&o.Groups)),
		&o.Status, &o.Limit, &o.Retired, sqldb.FromMicros(&o.EndedAt),
		sqldb.FromMicros(&o.ExpiresAt), sqldb.FromMicros(&o.PaidAt), &o.PaymentRef, &o.Units, &o.HasPayments,
		sqldb.FromJSON(&o.Passes),
	}
}

func scanOrderOf(s *sale.Sale) func(sqldb.Scanner) (sale.Order, error) {
	return func(row sqldb.Scanner) (sale.Order, error) {
		order := sale.Order{SaleID: s.ID}
		err := row.Scan(orderFields(&order)...)
		return order, err
	}
}

// ordersOfSale returns the condition for all of a sale's orders. SQLite's only index for that begins with the lane.
func ordersOfSale(s *sqldb.Session) string {
	if s.Shared() {
		return `sale = ?`
	}
	lanes := make([]string, sale.MaxLanes)
	for lane := range lanes {
		lanes[lane] = strconv.Itoa(lane)
	}
	return `lane IN (` + strings.Join(lanes, ", ") + `) AND sale = ?`
}

// saleOfOrder is NULL for the orders of a deleted sale, which linger until they are purged.
const saleOfOrder = `(SELECT id FROM dibs_sales WHERE dibs_sales.sale = dibs_orders.sale)`

// OrdersByID reads those of the orders that exist.
func (st *Store) OrdersByID(ctx context.Context, ids []string) (map[string]sale.Order, error) {
	s := st.db.Reader(ctx)
	orders, err := findOrders(s, ids)
	if err != nil {
		return nil, err
	}
	if err := showUnitsOfAnySale(s, pointers(orders)); err != nil {
		return nil, err
	}
	return indexOrders(orders), nil
}

// findOrders reads orders by id. Those of a deleted sale have no SaleID.
func findOrders(s *sqldb.Session, ids []string) ([]sale.Order, error) {
	scan := func(row sqldb.Scanner) (order sale.Order, err error) {
		err = row.Scan(append(orderFields(&order), sqldb.FromNullable(&order.SaleID))...)
		return order, err
	}
	orders, err := sqldb.Find(s, scan, orderColumns+`, `+saleOfOrder, ordersByID, ids)
	if err != nil {
		return nil, err
	}
	return orders, fillPayments(s, orders)
}

// indexOrders maps orders by id, and leaves out those of deleted sales.
func indexOrders(orders []sale.Order) map[string]sale.Order {
	byID := make(map[string]sale.Order, len(orders))
	for _, order := range orders {
		if order.SaleID != "" {
			byID[order.ID] = order
		}
	}
	return byID
}

// Lapsed lists the holds whose time is up, earliest first, except those of some sales, and those that wait
// for a payment to be closed.
func (st *Store) Lapsed(ctx context.Context, now time.Time, except []string, limit int) ([]jobs.Hold, error) {
	scan := func(row sqldb.Scanner) (h jobs.Hold, err error) {
		err = row.Scan(&h.ID, &h.SaleID, &h.Buyer, &h.Lane)
		return h, err
	}
	// The empty id keeps the list from being empty. For the order of a deleted sale, NOT IN is NULL.
	list, args := sqldb.InList(append([]string{""}, except...), sqldb.Micros(now), sqldb.Micros(now.Add(-sale.CloseGrace)))
	const isBeingPaid = `has_payments AND expires_at > ? AND ` +
		`EXISTS (SELECT 1 FROM dibs_payments WHERE order_id = dibs_orders.id AND dibs_payments.status = 'open')`
	query := `SELECT id, ` + saleOfOrder + `, buyer, lane FROM dibs_orders
		WHERE status = 'held' AND expires_at <= ? AND NOT (` + isBeingPaid + `) AND ` + saleOfOrder + ` NOT IN ` + list +
		` ORDER BY expires_at LIMIT ?`
	return sqldb.Collect(st.db.Reader(ctx), scan, query, append(args, limit)...)
}

// Orders lists a sale's orders lane by lane, in the order of their commits.
func (st *Store) Orders(ctx context.Context, sl *sale.Sale, q admin.OrderQuery) ([]sale.Order, error) {
	s := st.db.Reader(ctx)
	if q.Buyer != "" {
		return st.buyerPage(s, sl, q)
	}
	end, err := st.db.BeginLongRead(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	var page []sale.Order
	for q.After.Lane < sl.Lanes && q.Limit > 0 {
		orders, err := lanePage(s, sl, q)
		if err != nil {
			return nil, err
		}
		page = append(page, orders...)
		q.Limit -= len(orders)
		q.After = admin.OrderCursor{Lane: q.After.Lane + 1}
	}
	return page, showOrders(s, sl, page)
}

// showOrders gives orders of one sale their units and their payments.
func showOrders(s *sqldb.Session, sl *sale.Sale, orders []sale.Order) error {
	if err := fillPayments(s, orders); err != nil {
		return err
	}
	return showUnits(s, sl, pointers(orders))
}

// statusConditions have their values in the text, so that the partial indexes are used.
var statusConditions = map[sale.Status]string{
	sale.StatusHeld:      ` AND status = 'held'`,
	sale.StatusConfirmed: ` AND status = 'confirmed'`,
	sale.StatusExpired:   ` AND status = 'expired'`,
	sale.StatusCancelled: ` AND status = 'cancelled'`,
	sale.StatusRefundDue: ` AND status = 'refund_due'`,
}

// lanePage lists the orders that follow a query's cursor in its lane.
func lanePage(s *sqldb.Session, sl *sale.Sale, q admin.OrderQuery) ([]sale.Order, error) {
	where := `WHERE sale = ? AND lane = ? AND serial > ?` + statusConditions[q.Status]
	args := []any{int64(sl.Key), q.After.Lane, q.After.Serial, q.Limit}
	return sqldb.Collect(s, scanOrderOf(sl), selectOrders+where+` ORDER BY serial LIMIT ?`, args...)
}

// Unpaid lists a sale's held orders by deadline.
func (st *Store) Unpaid(ctx context.Context, sl *sale.Sale, after admin.DeadlineCursor, limit int) ([]sale.Order, error) {
	s := st.db.Reader(ctx)
	query := selectOrders + `WHERE status = 'held' AND expires_at >= ? AND (expires_at > ? OR id > ?) AND sale + 0 = ? ` +
		`ORDER BY expires_at, id LIMIT ?` // The sum keeps planners from walking the sale by another index.
	from := max(0, after.ExpiresAt.UnixMicro())
	page, err := sqldb.Collect(s, scanOrderOf(sl), query, from, from, after.ID, int64(sl.Key), limit)
	if err != nil {
		return nil, err
	}
	return page, showOrders(s, sl, page)
}

func anyRefundDue(s *sqldb.Session, sl *sale.Sale, now time.Time) (bool, error) {
	for lane := range sl.Lanes {
		due, err := lanePage(s, sl, admin.OrderQuery{Status: sale.StatusRefundDue, After: admin.OrderCursor{Lane: lane}, Limit: 1})
		if err != nil || len(due) > 0 {
			return len(due) > 0, err
		}
	}
	return anyPaymentUnsettled(s, sl.Key, now)
}

// wasOrdered reports whether an item has ever had an order.
func wasOrdered(s *sqldb.Session, state sale.State, item string) (bool, error) {
	index := state.Sale.ItemIndex(item)
	if index < 0 {
		return false, nil
	}
	if stock := state.Stock(index); stock.Held+stock.Confirmed > 0 {
		return true, nil // This spares a search of all the sale's orders.
	}
	query := `SELECT id FROM dibs_orders WHERE ` + ordersOfSale(s) + ` AND item = ? LIMIT 1`
	ids, err := sqldb.Column[string](s, query, int64(state.Sale.Key), item)
	return len(ids) > 0, err
}

// buyerPage filters in memory: a buyer has few orders, and a query with more
// conditions tempts the planner to walk the whole lane.
func (st *Store) buyerPage(s *sqldb.Session, sl *sale.Sale, q admin.OrderQuery) ([]sale.Order, error) {
	orders, err := st.ordersOf(s, sl, []string{q.Buyer})
	if err != nil {
		return nil, err
	}
	orders = slices.DeleteFunc(orders, func(o sale.Order) bool {
		onEarlierPage := o.Lane < q.After.Lane || (o.Lane == q.After.Lane && o.Serial <= q.After.Serial)
		otherStatus := q.Status != "" && o.Status != q.Status
		return onEarlierPage || otherStatus
	})
	page := orders[:min(len(orders), q.Limit)]
	return page, showOrders(s, sl, page)
}

// ordersOf reads every order of some buyers, each buyer's oldest first.
func (st *Store) ordersOf(s *sqldb.Session, sl *sale.Sale, buyers []string) (orders []sale.Order, err error) {
	if st.tail != nil {
		orders, err = st.tail.ordersThroughIndex(s, sl, buyers)
	} else {
		err = s.Read(orderQueries(s, &orders, sl, buyers)...)
	}
	sortOldestFirst(orders)
	return orders, err
}

// orderQueries returns the queries that append every order of some buyers, on a shared ledger.
func orderQueries(s *sqldb.Session, orders *[]sale.Order, sl *sale.Sale, buyers []string) []sqldb.Query {
	lookup := ordersByBuyer.In("sale", int64(sl.Key))
	return sqldb.FindQueries(s, sqldb.AppendTo(orders, scanOrderOf(sl)), orderColumns, lookup, buyers)
}

func sortOldestFirst(orders []sale.Order) {
	slices.SortFunc(orders, func(a, b sale.Order) int { return cmp.Compare(a.Serial, b.Serial) })
}

// Buyers lists the buyers of a lane's orders with serials above after and up to last.
func (st *Store) Buyers(ctx context.Context, key sale.Key, lane int, after, last int64) ([]string, error) {
	return readBuyers(st.db.Watcher(ctx), key, lane, after, last)
}

// BuyersForSearch is Buyers for the operator, whose reads must leave the watching connections to the node.
func (st *Store) BuyersForSearch(ctx context.Context, key sale.Key, lane int, after, last int64) ([]string, error) {
	return readBuyers(st.db.Reader(ctx), key, lane, after, last)
}

func readBuyers(s *sqldb.Session, key sale.Key, lane int, after, last int64) ([]string, error) {
	const query = `SELECT buyer FROM dibs_orders WHERE sale = ? AND lane = ? AND serial > ? AND serial <= ? ` +
		`ORDER BY serial`
	return sqldb.Column[string](s, query, int64(key), lane, after, last)
}
