package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"dibs/internal/engine"
	"dibs/internal/sale"
)

var (
	termColumns = []string{
		"revision", "title", "description", "image", "notice", "opens_at", "closes_at", "time_zone", "buyer_limit", "paused",
		"hold_seconds", "currency", "checkout_url",
	}

	salesTable = Table{Name: "sales", Key: []string{"sale"}, Columns: append([]string{"sale", "id", "rehearsal", "lanes"}, termColumns...)}
	itemsTable = Table{
		Name: "items", Key: []string{"sale", "item"},
		Columns: []string{"sale", "item", "id", "title", "price", "total"},
		Updates: []string{"title", "price", "total"},
	}
	lanesTable = Table{
		Name: "lanes", Key: []string{"sale", "lane"},
		Columns: []string{"sale", "lane", "version", "serial", "revision"},
		Updates: []string{"version", "serial", "revision"},
	}
	stockTable = Table{
		Name: "stock", Key: []string{"sale", "lane", "item"},
		Columns: []string{"sale", "lane", "item", "available", "held", "confirmed", "retired"},
		Updates: []string{"available", "held", "confirmed", "retired"},
	}
)

func saleRow(s *sale.Sale) Row {
	return Row{
		int64(s.Key), s.ID, s.Rehearsal, int64(s.Lanes), s.Revision, s.Title, s.Description, s.Image, s.Notice,
		micros(s.OpensAt), micros(s.ClosesAt), s.TimeZone, s.Limit, s.Paused, s.HoldSeconds, s.Currency, s.CheckoutURL,
	}
}

func scanSale(rows *sql.Rows) (*sale.Sale, error) {
	s := new(sale.Sale)
	return s, rows.Scan(
		&s.Key, &s.ID, &s.Rehearsal, &s.Lanes, &s.Revision, &s.Title, &s.Description, &s.Image, &s.Notice,
		(*instant)(&s.OpensAt), (*instant)(&s.ClosesAt), &s.TimeZone, &s.Limit, &s.Paused, &s.HoldSeconds, &s.Currency, &s.CheckoutURL,
	)
}

// Create implements engine.Ledger.
func (l *Ledger) Create(ctx context.Context, state sale.State) error {
	err := l.write(ctx, func(s session) error {
		if err := s.writeSale(salesTable, state.Sale); err != nil {
			return err
		}
		return s.writeLanes(state.Sale, state.Lanes, nil)
	})
	if l.db.Dialect.Classify(err) == FaultDuplicate {
		return sale.ErrSaleExists
	}
	return err
}

func (s session) writeSale(table Table, sl *sale.Sale) error {
	if err := s.write(table, saleRow(sl)); err != nil {
		return err
	}
	items := make([]Row, len(sl.Items))
	for i, item := range sl.Items {
		items[i] = Row{int64(sl.Key), int64(i), item.ID, item.Title, item.Price, item.Total}
	}
	return s.write(itemsTable, items...)
}

// writeLanes stores lanes, with those counts that differ from the stored ones, given by lane number.
func (s session) writeLanes(sl *sale.Sale, lanes []sale.Lane, stored map[int][]sale.Stock) error {
	var laneRows, stockRows []Row
	for _, lane := range lanes {
		laneRows = append(laneRows, Row{int64(sl.Key), int64(lane.Number), lane.Version, lane.Serial, sl.Revision})
		for i, stock := range lane.Stock {
			if was := stored[lane.Number]; i >= len(was) || was[i] != stock {
				stockRows = append(stockRows, Row{
					int64(sl.Key), int64(lane.Number), int64(i), stock.Available, stock.Held, stock.Confirmed, stock.Retired,
				})
			}
		}
	}
	if err := s.write(lanesTable, laneRows...); err != nil {
		return err
	}
	return s.write(stockTable, stockRows...)
}

// State implements engine.Ledger.
func (l *Ledger) State(ctx context.Context, id string) (state sale.State, err error) {
	err = l.snapshot(ctx, func(s session) error {
		state, err = s.state(id)
		return err
	})
	return state, err
}

// States implements engine.Ledger.
func (l *Ledger) States(ctx context.Context, after string, limit int) (states []sale.State, err error) {
	err = l.snapshot(ctx, func(s session) error {
		states, err = s.states(`id > ? ORDER BY id LIMIT ?`, after, limit)
		return err
	})
	return states, err
}

func (s session) state(id string) (sale.State, error) {
	states, err := s.states(`id = ?`, id)
	if err != nil {
		return sale.State{}, err
	}
	if len(states) == 0 {
		return sale.State{}, sale.ErrNoSale
	}
	return states[0], nil
}

func (s session) states(where string, args ...any) ([]sale.State, error) {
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
	lanes, err := collect(s, scanLane, `SELECT `+lanesTable.list()+` FROM lanes WHERE sale IN `+list+` ORDER BY sale, lane`, args...)
	if err != nil {
		return nil, err
	}
	for _, lane := range lanes {
		byKey[lane.sale].Lanes = append(byKey[lane.sale].Lanes, lane.Lane)
	}
	return states, s.fillStock(byKey, `sale IN `+list, args...)
}

// sales reads the sales that match, with their items.
func (s session) sales(where string, args ...any) ([]*sale.Sale, error) {
	sales, err := collect(s, scanSale, `SELECT `+salesTable.list()+` FROM sales WHERE `+where, args...)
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
		if err := rows.Scan(&key, &index, &item.ID, &item.Title, &item.Price, &item.Total); err != nil {
			return err
		}
		byKey[key].Items = append(byKey[key].Items, item)
		return nil
	}, `SELECT `+itemsTable.list()+` FROM items WHERE sale IN `+list+` ORDER BY sale, item`, args...)
}

// storedLane is a row of lanes. It repeats the sale's revision, so that taking
// the lock also tells whether a cached sale is current.
type storedLane struct {
	sale.Lane
	sale     sale.Key
	revision int64
}

func scanLane(rows *sql.Rows) (lane storedLane, err error) {
	err = rows.Scan(&lane.sale, &lane.Number, &lane.Version, &lane.Serial, &lane.revision)
	return lane, err
}

// fillStock reads the counts of the lanes in states.
func (s session) fillStock(states map[sale.Key]*sale.State, where string, args ...any) error {
	for _, state := range states {
		for i := range state.Lanes {
			state.Lanes[i].Stock = make([]sale.Stock, len(state.Sale.Items))
		}
	}
	return s.each(func(rows *sql.Rows) error {
		var key sale.Key
		var number, item int
		var stock sale.Stock
		if err := rows.Scan(&key, &number, &item, &stock.Available, &stock.Held, &stock.Confirmed, &stock.Retired); err != nil {
			return err
		}
		state := states[key]
		lane := slices.IndexFunc(state.Lanes, func(l sale.Lane) bool { return l.Number == number })
		if lane < 0 || item >= len(state.Sale.Items) {
			return fmt.Errorf("sale %s is damaged: it has stock of an item or lane that it lacks", state.Sale.ID)
		}
		state.Lanes[lane].Stock[item] = stock
		return nil
	}, `SELECT `+stockTable.list()+` FROM stock WHERE `+where, args...)
}

// Versions implements engine.Ledger.
func (l *Ledger) Versions(ctx context.Context, ids []string) (map[string]engine.Version, error) {
	versions := map[string]engine.Version{}
	list, args := among(ids)
	return versions, l.reader(ctx).each(func(rows *sql.Rows) error {
		var id string
		var lane engine.Version
		err := rows.Scan(&id, &lane.Key, &lane.Number)
		versions[id] = engine.Version{Key: lane.Key, Number: versions[id].Number + lane.Number}
		return err
	}, `SELECT s.id, s.sale, l.version FROM sales s JOIN lanes l ON l.sale = s.sale WHERE s.id IN `+list, args...)
}

// Opening implements engine.Ledger.
func (l *Ledger) Opening(ctx context.Context, now, before time.Time, limit int) ([]string, error) {
	return collect(l.reader(ctx), scanValue[string], `
		SELECT id FROM (SELECT id, closes_at FROM sales WHERE opens_at < ? ORDER BY opens_at DESC LIMIT ?) latest
		WHERE closes_at IS NULL OR closes_at > ?`, micros(before), limit, micros(now))
}

// SaleIDs lists every sale.
func (l *Ledger) SaleIDs(ctx context.Context) ([]string, error) {
	return collect(l.reader(ctx), scanValue[string], `SELECT id FROM sales ORDER BY id`)
}
