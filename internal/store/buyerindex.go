package store

import (
	"context"
	"fmt"
	"slices"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

// A shared ledger finds a buyer's orders by an ordinary index, which also allows one order for each key. On SQLite
// that index would cost a page of writing for each order. There the one node keeps its newest rows in a tail in
// memory, writes them in sorted bulk, and checks the keys itself.

var (
	buyerIndexTable = sqldb.Table{
		Name:    "dibs_buyer_index",
		Columns: []string{"sale", "buyer_hash", "lane", "serial"},
		Key:     []string{"sale", "buyer_hash", "lane", "serial"},
		Updates: []string{"serial"}, // A row may be written again.
	}
	indexByHash    = sqldb.Lookup{Table: buyerIndexTable.Name, Column: "buyer_hash"}
	ordersBySerial = sqldb.Lookup{Table: ordersTable.Name, Column: "serial"}
)

// ordersThroughIndex reads every order of some buyers, in no order.
func (t *tail) ordersThroughIndex(s *sqldb.Session, sl *sale.Sale, buyers []string) ([]sale.Order, error) {
	serialsByLane, err := t.placesOf(s, sl.Key, buyers)
	if err != nil {
		return nil, err
	}
	var orders []sale.Order
	for lane, serials := range serialsByLane {
		lookup := ordersBySerial.In("lane", lane).In("sale", int64(sl.Key))
		found, err := sqldb.Find(s, scanOrderOf(sl), orderColumns, lookup, serials)
		if err != nil {
			return nil, err
		}
		orders = append(orders, found...)
	}
	if sl.Erased {
		// Each order has become its own buyer, and has left the index.
		orders = slices.DeleteFunc(orders, func(o sale.Order) bool { return o.Buyer == o.ID })
		found, err := findOrders(s, buyers)
		if err != nil {
			return nil, err
		}
		orders = append(orders, slices.DeleteFunc(found, func(o sale.Order) bool { return o.SaleID != sl.ID })...)
	}
	if len(orders) == 0 {
		return nil, nil
	}
	asked := setOf(buyers)
	return slices.DeleteFunc(orders, func(o sale.Order) bool { return !asked[o.Buyer] }), nil
}

func setOf(values []string) map[string]bool {
	set := make(map[string]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}

// placesOf returns, by lane, the serials at which some buyers may have orders.
func (t *tail) placesOf(s *sqldb.Session, key sale.Key, buyers []string) (map[int][]int64, error) {
	keys := make([]buyerKey, len(buyers))
	hashes := make([]int64, len(buyers))
	for i, buyer := range buyers {
		keys[i] = keyOf(key, buyer)
		hashes[i] = keys[i].hash
	}
	scan := func(row sqldb.Scanner) (place orderPlace, err error) {
		err = row.Scan(&place.lane, &place.serial)
		return place, err
	}
	// A reader's snapshot begins with the query. The first look has the rows
	// that leave the tail after that, and the second those that entered just before.
	places := t.find(nil, keys)
	stored, err := sqldb.Find(s, scan, "lane, serial", indexByHash.In("sale", int64(key)), hashes)
	places = t.find(append(places, stored...), keys)

	serials := map[int][]int64{}
	for _, place := range places {
		serials[place.lane] = append(serials[place.lane], place.serial)
	}
	return serials, err
}

// checkKeys stands in for the unique index, whatever the rules decided: a buyer's key has one order.
// The orders that are known are all those of the buyers who were looked up. Any other buyer is looked up now.
func (t *tail) checkKeys(s *sqldb.Session, batch *sale.Batch, known []sale.Order, lookedUp []string) error {
	type claimKey struct{ buyer, key string }
	newOrders := batch.Changes.NewOrders
	wasLookedUp := setOf(lookedUp)
	var others []string
	for _, order := range newOrders {
		if !wasLookedUp[order.Buyer] {
			others = append(others, order.Buyer)
		}
	}
	ofOthers, err := t.ordersThroughIndex(s, batch.Sale, others)
	if err != nil {
		return err
	}
	taken := make(map[claimKey]bool, len(newOrders))
	for _, order := range slices.Concat(pointers(known), pointers(ofOthers), newOrders) {
		key := claimKey{order.Buyer, order.Key}
		if taken[key] && order.Key != "" {
			return fmt.Errorf("%w: order %s repeats its buyer's key", commit.ErrRejected, order.ID)
		}
		taken[key] = true
	}
	return nil
}

// index puts a batch's new orders in the tail, before they are written, and writes some earlier rows.
// Once the transaction has committed, the part that it returns must go to noteStored.
func (t *tail) index(s *sqldb.Session, batch *sale.Batch) (runPart, error) {
	if t.isReadyToSeal() {
		// The ends come from the ledger, since the tail may have rows that were rolled back.
		ends, err := sqldb.Collect(s, scanLaneEnd, `SELECT sale, lane, serial FROM dibs_lanes WHERE serial > indexed`)
		if err != nil {
			return runPart{}, err
		}
		t.seal(ends)
	}
	part := t.nextPart(len(batch.Changes.NewOrders))
	t.add(batch.Sale.Key, batch.Changes.NewOrders)
	return part, writeIndex(s, part.rows, part.ends)
}

// boundTail stores an overfull tail's run by itself. While that fails, no batch may add to the tail.
func (st *Store) boundTail(ctx context.Context) error {
	if st.tail == nil || !st.tail.isOverfull() {
		return nil
	}
	var part runPart
	err := st.write(ctx, func(s *sqldb.Session) error {
		part = st.tail.nextPart(0)
		return writeIndex(s, part.rows, part.ends)
	})
	if err == nil {
		st.tail.noteStored(part)
	}
	return err
}

func scanLaneEnd(row sqldb.Scanner) (end laneEnd, err error) {
	err = row.Scan(&end.sale, &end.lane, &end.serial)
	return end, err
}

// writeIndex stores sorted rows, with which the index is complete up to some ends.
func writeIndex(s *sqldb.Session, sorted []indexRow, ends []laneEnd) error {
	rows := make([]sqldb.Row, len(sorted))
	for i, r := range sorted {
		rows[i] = sqldb.Row{int64(r.sale), r.hash, int64(r.lane), r.serial}
	}
	s.Write(buyerIndexTable, rows...)
	for _, end := range ends {
		const update = `UPDATE dibs_lanes SET indexed = ? WHERE sale = ? AND lane = ?`
		if err := s.Exec(update, end.serial, int64(end.sale), end.lane); err != nil {
			return err
		}
	}
	return nil
}

// CompleteIndex adds the orders that were in the tail when the last node stopped, or that an older version stored.
// On SQLite nothing may be sold, or read by buyer, before it.
func (st *Store) CompleteIndex(ctx context.Context) error {
	more := st.tail != nil
	for more {
		err := st.write(ctx, func(s *sqldb.Session) error {
			rows, ends, err := readUnindexed(s)
			if err != nil {
				return err
			}
			more = len(ends) > 0
			sortIndexRows(rows)
			return writeIndex(s, rows, ends)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readUnindexed returns the rows of up to about tailRows orders that the index lacks, and how far they go.
func readUnindexed(s *sqldb.Session) (rows []indexRow, ends []laneEnd, err error) {
	type gap struct {
		laneEnd
		indexed int64
	}
	scanGap := func(row sqldb.Scanner) (g gap, err error) {
		err = row.Scan(&g.sale, &g.lane, &g.serial, &g.indexed)
		return g, err
	}
	gaps, err := sqldb.Collect(s, scanGap, `SELECT sale, lane, serial, indexed FROM dibs_lanes WHERE serial > indexed`)
	if err != nil {
		return nil, nil, err
	}
	for _, g := range gaps {
		g.serial = min(g.serial, g.indexed+tailRows)
		scanRow := func(row sqldb.Scanner) (indexRow, error) {
			var buyer string
			var serial int64
			err := row.Scan(&buyer, &serial)
			return indexRow{keyOf(g.sale, buyer), orderPlace{g.lane, serial}}, err
		}
		const query = `SELECT buyer, serial FROM dibs_orders WHERE lane = ? AND sale = ? AND serial > ? AND serial <= ?`
		if err := s.Each(sqldb.AppendTo(&rows, scanRow), query, g.lane, int64(g.sale), g.indexed, g.serial); err != nil {
			return nil, nil, err
		}
		ends = append(ends, g.laneEnd)
		if len(rows) >= tailRows {
			break
		}
	}
	return rows, ends, nil
}

// deleteSomeOfIndex removes some of a sale's rows from the index of buyers, where there is one.
func (st *Store) deleteSomeOfIndex(s *sqldb.Session, key int64) (found bool, err error) {
	if st.tail == nil {
		return false, nil
	}
	st.tail.forget(sale.Key(key))
	return deleteSome[int64](s, buyerIndexTable, "buyer_hash", key)
}
