package store

import (
	"context"
	secure "crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var restocksTable = sqldb.Table{Name: "dibs_restocks", Columns: []string{"sale", "restock_key", "item", "added"}}

// errNeedsAllLanes rolls back a transaction whose lane cannot decide alone.
var errNeedsAllLanes = errors.New("the lane is short of stock")

// Transact locks and loads a scope, lets decide change the batch, and
// commits. It may call decide again with a fresh batch; the last call counts.
func (st *Store) Transact(ctx context.Context, scope commit.Scope, decide func(*sale.Batch)) (batch *sale.Batch, err error) {
	run := func(s *sqldb.Session) error {
		batch, err = transact(s, scope, decide)
		return err
	}
	if err = st.write(ctx, run); errors.Is(err, errNeedsAllLanes) {
		// Taking the other lanes while holding one could deadlock.
		scope.Lane = commit.AllLanes
		err = st.write(ctx, run)
	}
	return batch, err
}

// transact is the flow: lock, read the clock, load, decide, write.
func transact(s *sqldb.Session, scope commit.Scope, decide func(*sale.Batch)) (*sale.Batch, error) {
	var loaded sale.Loaded
	state, now, err := lock(s, scope, orderQueries(s, &loaded.Orders, scope.Sale, scope.Buyers))
	if err != nil {
		return nil, err
	}
	if err := load(s, state, now, scope, &loaded); err != nil {
		return nil, err
	}
	stored := make(map[int][]sale.Stock, len(state.Lanes))
	for _, lane := range state.Lanes {
		stored[lane.Number] = slices.Clone(lane.Stock)
	}
	batch := sale.NewBatch(state, now, unpredictable(), loaded)
	decide(batch)
	switch {
	case batch.Damaged, batch.NeedsAllLanes && scope.Lane == commit.AllLanes:
		return nil, fmt.Errorf("%w: sale %s lacks a lane, a unit or an entry", commit.ErrRejected, state.Sale.ID)
	case batch.NeedsAllLanes:
		return nil, errNeedsAllLanes
	}
	batch.Finish()
	return batch, writeChanges(s, batch, stored)
}

// load adds to the orders of the scope's buyers whatever else the decision needs.
func load(s *sqldb.Session, state sale.State, now time.Time, scope commit.Scope, loaded *sale.Loaded) (err error) {
	sl, asked := state.Sale, scope.Buyers
	scope.Buyers, scope.Units = slices.Clip(asked), maps.Collect(maps.All(scope.Units)) // the transaction may be run again
	if err = loadLine(s, state, now, &scope, loaded); err != nil {
		return err
	}
	loaded.Buyers = len(scope.Buyers)
	fromLine := slices.DeleteFunc(slices.Clone(scope.Buyers[len(asked):]), func(buyer string) bool { return slices.Contains(asked, buyer) })
	if err = s.Read(orderQueries(s, &loaded.Orders, sl, fromLine)...); err != nil {
		return err
	}
	oldestFirst(loaded.Orders)
	if loaded.Restocks, err = readRestocks(s, sl.Key, scope.RestockKeys); err != nil {
		return err
	}
	if sl.Members > 0 {
		if loaded.Members, err = readMembers(s, sl.Key, slices.Concat(scope.Members, scope.Buyers)); err != nil {
			return err
		}
	}
	loaded.Units, err = loadUnits(s, state, loaded.Orders, scope.Units)
	return err
}

func unpredictable() *rand.Rand {
	var seed [32]byte
	_, _ = secure.Read(seed[:])            // it never fails
	return rand.New(rand.NewChaCha8(seed)) //nolint:gosec // ChaCha8 is a cipher
}

// lock takes a scope's lanes, in ascending order, and then reads the clock and what they guard: the counts, and more.
func lock(s *sqldb.Session, scope commit.Scope, more []sqldb.Query) (state sale.State, now time.Time, err error) {
	key := scope.Sale.Key
	where, args := `sale = ?`, []any{int64(key)}
	if scope.Lane != commit.AllLanes {
		where, args = where+` AND lane = ?`, append(args, scope.Lane)
	}
	var stored storedLanes
	if err := s.Read(append(stored.queries(s, where, s.ForUpdate(), args), more...)...); err != nil {
		return state, now, err
	}
	if len(stored.lanes) == 0 {
		return state, now, sale.ErrNoSale
	}
	state.Sale = scope.Sale
	if stored.lanes[0].revision != scope.Sale.Revision {
		sales, err := readSales(s, `sale = ?`, int64(key))
		if err != nil {
			return state, now, err
		}
		if len(sales) == 0 {
			return state, now, sale.ErrNoSale
		}
		state.Sale = sales[0]
	}
	if now, err = s.Clock(stored.now()), stored.fill(map[sale.Key]*sale.State{key: &state}); err == nil && now.IsZero() {
		err = sqldb.ErrReplica
	}
	return state, now, err
}

func readRestocks(s *sqldb.Session, key sale.Key, restockKeys []string) ([]sale.Restock, error) {
	return sqldb.Find(s, func(rows *sql.Rows) (r sale.Restock, err error) {
		err = rows.Scan(&r.Key, &r.Item, &r.Add)
		return r, err
	}, `restock_key, item, added`, sqldb.Lookup{Table: restocksTable.Name, Index: "PRIMARY", Column: "restock_key"}.In("sale", int64(key)), restockKeys)
}

// writeChanges writes what changed in a batch.
func writeChanges(s *sqldb.Session, batch *sale.Batch, stored map[int][]sale.Stock) error {
	key, changes := batch.Sale.Key, &batch.Changes
	if changes.Deleted {
		return deleteSale(s, batch.Sale)
	}
	if changes.Edited {
		writeSale(s, salesTable.Updating(termColumns...), batch.Sale)
	}
	if err := writeUnits(s, key, changes.Units); err != nil {
		return err
	}
	if err := writeRoster(s, key, changes); err != nil {
		return err
	}
	if err := writeLine(s, key, changes); err != nil {
		return err
	}
	var restocks []sqldb.Row
	for _, r := range changes.Restocks {
		restocks = append(restocks, sqldb.Row{int64(key), r.Key, r.Item, r.Add})
	}
	s.Write(restocksTable, restocks...)
	s.Write(ordersTable, orderRows(key, changes.NewOrders)...)
	s.Write(ordersTable.Updating(orderState...), orderRows(key, changes.UpdatedOrders)...)
	changed := slices.DeleteFunc(slices.Clone(batch.Lanes), func(lane sale.Lane) bool { return !changes.Has(lane.Number) })
	writeLanes(s, batch.Sale, changed, stored)
	return writeEvents(s, batch.Now, changes.Events)
}
