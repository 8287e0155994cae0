package store

import (
	"context"
	"math"
	"time"

	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	// termColumns are those that an edit may change.
	termColumns = []string{
		"revision", "title", "description", "image", "notice",
		"opens_at", "closes_at", "time_zone", "buyer_limit", "paused",
		"hold_seconds", "currency", "checkout_url", "audience", "members", "sign_in_url",
		"entry_opens_at", "milli_pace", "waitlist", "erased",
		"logo", "accent", "terms_url",
		"sign_in", "email_domains", "challenge", "notify", "mail_language",
		"buyer_groups", "ranked", "beacon", "payment", "redeem",
	}

	salesTable = sqldb.Table{
		Name: "dibs_sales", Key: []string{"sale"},
		Columns: append([]string{"sale", "id", "rehearsal", "lanes", "serial", "commitment"}, termColumns...),
	}
	itemColumns = []string{
		"id", "title", "price", "total", "kind", "pick", "headings", "image", "description",
		"for_groups", "item_limit", "limit_ceiling", "opens_at", "closes_at",
		"releases", "released", "scheduled", "removed_units",
	}
	itemsTable = sqldb.Table{
		Name: "dibs_items", Key: []string{"sale", "item"},
		Columns: append([]string{"sale", "item"}, itemColumns...),
		Updates: itemColumns,
	}
)

func saleRow(s *sale.Sale) sqldb.Row {
	return sqldb.Row{
		int64(s.Key), s.ID, s.Rehearsal, int64(s.Lanes), s.Serial, s.Commitment,
		s.Revision, s.Title, s.Description, s.Image, s.Notice,
		sqldb.Micros(s.OpensAt), sqldb.Micros(s.ClosesAt), s.TimeZone,
		s.Limit, s.Paused, s.HoldSeconds, s.Currency, s.CheckoutURL,
		string(s.Audience), s.Members, s.SignInURL,
		sqldb.Micros(s.EntryOpensAt), int64(math.Round(s.Pace * 1000)), s.Waitlist, s.Erased,
		s.Logo, s.Accent, s.TermsURL,
		sqldb.JSONList(s.SignIn), sqldb.JSONList(s.EmailDomains), sqldb.Optional(s.Challenge), s.Notify, s.MailLanguage,
		sqldb.JSONList(s.Groups), s.Ranked, sqldb.JSONObject(s.Beacon), sqldb.JSONList(s.Payment), s.Redeem,
	}
}

func scanSale(row sqldb.Scanner) (*sale.Sale, error) {
	s := new(sale.Sale)
	err := row.Scan(
		&s.Key, &s.ID, &s.Rehearsal, &s.Lanes, &s.Serial, &s.Commitment,
		&s.Revision, &s.Title, &s.Description, &s.Image, &s.Notice,
		sqldb.FromMicros(&s.OpensAt), sqldb.FromMicros(&s.ClosesAt), &s.TimeZone,
		&s.Limit, &s.Paused, &s.HoldSeconds, &s.Currency, &s.CheckoutURL,
		&s.Audience, &s.Members, &s.SignInURL,
		sqldb.FromMicros(&s.EntryOpensAt), &s.Pace, &s.Waitlist, &s.Erased,
		&s.Logo, &s.Accent, &s.TermsURL,
		sqldb.FromJSON(&s.SignIn), sqldb.FromJSON(&s.EmailDomains), &s.Challenge, &s.Notify, &s.MailLanguage,
		sqldb.FromJSON(&s.Groups), &s.Ranked, sqldb.FromJSON(&s.Beacon), sqldb.FromJSON(&s.Payment), &s.Redeem,
	)
	s.Pace /= 1000
	return s, err
}

// Create stores a new sale.
func (st *Store) Create(ctx context.Context, state sale.State, seed sale.Seed) error {
	err := st.write(ctx, func(s *sqldb.Session) (err error) {
		state.Sale.Serial, err = nextSaleSerial(s)
		if err != nil {
			return err
		}
		writeSale(s, salesTable, state.Sale)
		writeSeed(s, state.Sale.Key, seed)
		writeLanes(s, state.Sale, state.Lanes, nil)
		return nil
	})
	if st.db.Classify(err) == sqldb.FaultDuplicate {
		return sale.ErrSaleExists
	}
	return err
}

// nextSaleSerial takes a serial. The lock puts serials in the order of commits.
// The clock keeps them rising after a restore, too.
func nextSaleSerial(s *sqldb.Session) (int64, error) {
	var last int64
	var now time.Time
	query := `SELECT last_sale, ` + s.NowSQL() + ` FROM dibs_ledger` + s.ForUpdate()
	if err := s.Each(sqldb.ScanInto(&last, sqldb.FromMicros(&now)), query); err != nil {
		return 0, err
	}
	serial := max(last+1, s.Clock(now).UnixMicro())
	return serial, s.Exec(`UPDATE dibs_ledger SET last_sale = ?`, serial)
}

func writeSale(s *sqldb.Session, table sqldb.Table, sl *sale.Sale) {
	s.Write(table, saleRow(sl))
	items := make([]sqldb.Row, len(sl.Items))
	for i, item := range sl.Items {
		items[i] = sqldb.Row{
			int64(sl.Key), int64(i), item.ID, item.Title, item.Price, item.Total,
			string(item.Kind), string(item.Pick), string(item.Columns), item.Image, item.Description,
			sqldb.JSONList(item.Groups), item.Limit, item.LimitCeiling, sqldb.Micros(item.OpensAt), sqldb.Micros(item.ClosesAt),
			sqldb.JSONList(item.Releases), int64(item.Released), item.Scheduled, item.RemovedUnits,
		}
	}
	s.Write(itemsTable, items...)
}

// State reads a sale with all its lanes, as of one moment.
func (st *Store) State(ctx context.Context, id string) (state sale.State, err error) {
	err = st.db.WatcherSnapshot(ctx, func(s *sqldb.Session) error {
		state, err = readState(s, id)
		return err
	})
	return state, err
}

// Sale is State for the operator, whose reads must leave the watching connections to the node.
func (st *Store) Sale(ctx context.Context, id string) (state sale.State, err error) {
	err = st.db.ReaderSnapshot(ctx, func(s *sqldb.Session) error {
		state, err = readState(s, id)
		return err
	})
	return state, err
}

// States lists sales by id.
func (st *Store) States(ctx context.Context, after string, limit int) (states []sale.State, err error) {
	err = st.db.ReaderSnapshot(ctx, func(s *sqldb.Session) error {
		states, err = readStates(s, `id > ? ORDER BY id LIMIT ?`, after, limit)
		return err
	})
	return states, err
}

func readState(s *sqldb.Session, id string) (sale.State, error) {
	states, err := readStates(s, `id = ?`, id)
	if err != nil {
		return sale.State{}, err
	}
	if len(states) == 0 {
		return sale.State{}, sale.ErrNoSale
	}
	return states[0], nil
}

func readStates(s *sqldb.Session, where string, args ...any) ([]sale.State, error) {
	sales, err := readSales(s, where, args...)
	if err != nil || len(sales) == 0 {
		return nil, err
	}
	states := make([]sale.State, len(sales))
	byKey := make(map[sale.Key]*sale.State, len(sales))
	keys := make([]int64, len(sales))
	for i, sl := range sales {
		states[i].Sale = sl
		byKey[sl.Key] = &states[i]
		keys[i] = int64(sl.Key)
	}
	list, args := sqldb.InList(keys)
	var stored storedLanes
	if err := s.Read(stored.queries(s, `sale IN `+list, "", args)...); err != nil {
		return nil, err
	}
	return states, stored.fill(byKey)
}

// readSales reads the sales that match, with their items.
func readSales(s *sqldb.Session, where string, args ...any) ([]*sale.Sale, error) {
	sales, err := sqldb.Collect(s, scanSale, `SELECT `+salesTable.ColumnList()+` FROM dibs_sales WHERE `+where, args...)
	if err != nil || len(sales) == 0 {
		return nil, err
	}
	return sales, fillItems(s, sales)
}

// fillItems gives sales their items.
func fillItems(s *sqldb.Session, sales []*sale.Sale) error {
	byKey := make(map[sale.Key]*sale.Sale, len(sales))
	keys := make([]int64, len(sales))
	for i, sl := range sales {
		byKey[sl.Key] = sl
		keys[i] = int64(sl.Key)
	}
	visit := func(row sqldb.Scanner) error {
		var key sale.Key
		var item sale.Item
		err := row.Scan(&key, new(int), &item.ID, &item.Title, &item.Price, &item.Total,
			&item.Kind, &item.Pick, &item.Columns, &item.Image, &item.Description,
			sqldb.FromJSON(&item.Groups), &item.Limit, &item.LimitCeiling,
			sqldb.FromMicros(&item.OpensAt), sqldb.FromMicros(&item.ClosesAt),
			sqldb.FromJSON(&item.Releases), &item.Released, &item.Scheduled, &item.RemovedUnits)
		if err != nil {
			return err
		}
		byKey[key].Items = append(byKey[key].Items, item)
		return nil
	}
	list, args := sqldb.InList(keys)
	query := `SELECT ` + itemsTable.ColumnList() + ` FROM dibs_items WHERE sale IN ` + list + ` ORDER BY sale, item`
	return s.Each(visit, query, args...)
}

func readSale(s *sqldb.Session, key sale.Key) (*sale.Sale, error) {
	sales, err := readSales(s, `sale = ?`, int64(key))
	if err != nil {
		return nil, err
	}
	if len(sales) == 0 {
		return nil, sale.ErrNoSale
	}
	return sales[0], nil
}

// SaleByKey reads a sale without its counts.
func (st *Store) SaleByKey(ctx context.Context, key sale.Key) (*sale.Sale, error) {
	return readSale(st.db.Reader(ctx), key)
}
