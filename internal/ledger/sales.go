package ledger

import (
	"context"
	"database/sql"
	"encoding/hex"
	"math"
	"time"

	"dibs/internal/sale"
)

var (
	termColumns = []string{
		"revision", "title", "description", "image", "notice", "opens_at", "closes_at", "time_zone", "buyer_limit", "paused",
		"hold_seconds", "currency", "checkout_url", "audience", "members", "sign_in_url",
		"entry_opens_at", "milli_pace", "waitlist", "erased",
	}

	salesTable = Table{Name: "dibs_sales", Key: []string{"sale"}, Columns: append([]string{"sale", "id", "rehearsal", "lanes", "serial", "commitment"}, termColumns...)}
	itemsTable = Table{
		Name: "dibs_items", Key: []string{"sale", "item"},
		Columns: []string{"sale", "item", "id", "title", "price", "total", "kind", "pick", "headings"},
		Updates: []string{"title", "price", "total", "headings"},
	}
)

func saleRow(s *sale.Sale) Row {
	return Row{
		int64(s.Key), s.ID, s.Rehearsal, int64(s.Lanes), s.Serial, s.Commitment, s.Revision, s.Title, s.Description, s.Image, s.Notice,
		micros(s.OpensAt), micros(s.ClosesAt), s.TimeZone, s.Limit, s.Paused, s.HoldSeconds, s.Currency, s.CheckoutURL,
		string(s.Audience), s.Members, s.SignInURL, micros(s.EntryOpensAt), int64(math.Round(s.Pace * 1000)), s.Waitlist, s.Erased,
	}
}

func scanSale(rows *sql.Rows) (*sale.Sale, error) {
	s := new(sale.Sale)
	err := rows.Scan(
		&s.Key, &s.ID, &s.Rehearsal, &s.Lanes, &s.Serial, &s.Commitment, &s.Revision, &s.Title, &s.Description, &s.Image, &s.Notice,
		(*instant)(&s.OpensAt), (*instant)(&s.ClosesAt), &s.TimeZone, &s.Limit, &s.Paused, &s.HoldSeconds, &s.Currency, &s.CheckoutURL,
		&s.Audience, &s.Members, &s.SignInURL, (*instant)(&s.EntryOpensAt), &s.Pace, &s.Waitlist, &s.Erased,
	)
	s.Pace /= 1000
	return s, err
}

// Create implements engine.Ledger.
func (l *Ledger) Create(ctx context.Context, state sale.State, seed sale.Seed) error {
	err := l.write(ctx, func(s *session) error {
		// The lock puts serials in the order of commits. The clock keeps them rising after a restore, too.
		var now time.Time
		err := s.each(func(rows *sql.Rows) error { return rows.Scan(&state.Sale.Serial, (*instant)(&now)) }, `SELECT last_sale, `+s.Now+` FROM dibs_ledger`+s.forUpdate())
		if state.Sale.Serial = max(state.Sale.Serial+1, s.clock(now).UnixMicro()); err == nil {
			err = s.exec(`UPDATE dibs_ledger SET last_sale = ?`, state.Sale.Serial)
		}
		s.writeSale(salesTable, state.Sale)
		s.write(seedsTable, Row{int64(state.Sale.Key), hex.EncodeToString(seed[:])})
		s.writeLanes(state.Sale, state.Lanes, nil)
		return err
	})
	if l.db.Dialect.Classify(err) == FaultDuplicate {
		return sale.ErrSaleExists
	}
	return err
}

func (s *session) writeSale(table Table, sl *sale.Sale) {
	s.write(table, saleRow(sl))
	items := make([]Row, len(sl.Items))
	for i, item := range sl.Items {
		items[i] = Row{int64(sl.Key), int64(i), item.ID, item.Title, item.Price, item.Total, string(item.Kind), string(item.Pick), string(item.Columns)}
	}
	s.write(itemsTable, items...)
}

// State implements engine.Ledger.
func (l *Ledger) State(ctx context.Context, id string) (state sale.State, err error) {
	err = l.transaction(ctx, l.db.Watcher, func(s *session) error {
		state, err = s.state(id)
		return err
	})
	return state, err
}

// States implements engine.Ledger.
func (l *Ledger) States(ctx context.Context, after string, limit int) (states []sale.State, err error) {
	err = l.transaction(ctx, l.db.Reader, func(s *session) error {
		states, err = s.states(`id > ? ORDER BY id LIMIT ?`, after, limit)
		return err
	})
	return states, err
}

func (s *session) state(id string) (sale.State, error) {
	states, err := s.states(`id = ?`, id)
	if err != nil {
		return sale.State{}, err
	}
	if len(states) == 0 {
		return sale.State{}, sale.ErrNoSale
	}
	return states[0], nil
}

func (s *session) states(where string, args ...any) ([]sale.State, error) {
	sales, err := s.sales(where, args...)
	if err != nil || len(sales) == 0 {
		return nil, err
	}
	states := make([]sale.State, len(sales))
	byKey := make(map[sale.Key]*sale.State, len(sales))
	keys := make([]int64, len(sales))
	for i, sl := range sales {
		states[i].Sale, byKey[sl.Key], keys[i] = sl, &states[i], int64(sl.Key)
	}
	list, args := among(keys)
	var stored storedLanes
	if err := s.read(stored.queries(s, `sale IN `+list, "", args)...); err != nil {
		return nil, err
	}
	return states, stored.fill(byKey)
}

// sales reads the sales that match, with their items.
func (s *session) sales(where string, args ...any) ([]*sale.Sale, error) {
	sales, err := collect(s, scanSale, `SELECT `+salesTable.list()+` FROM dibs_sales WHERE `+where, args...)
	if err != nil || len(sales) == 0 {
		return nil, err
	}
	byKey := make(map[sale.Key]*sale.Sale, len(sales))
	keys := make([]int64, len(sales))
	for i, sl := range sales {
		byKey[sl.Key], keys[i] = sl, int64(sl.Key)
	}
	list, args := among(keys)
	return sales, s.each(func(rows *sql.Rows) error {
		var key sale.Key
		var index int
		var item sale.Item
		if err := rows.Scan(&key, &index, &item.ID, &item.Title, &item.Price, &item.Total, &item.Kind, &item.Pick, &item.Columns); err != nil {
			return err
		}
		byKey[key].Items = append(byKey[key].Items, item)
		return nil
	}, `SELECT `+itemsTable.list()+` FROM dibs_items WHERE sale IN `+list+` ORDER BY sale, item`, args...)
}
