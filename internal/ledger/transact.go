package ledger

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
)

var restocksTable = Table{Name: "dibs_restocks", Columns: []string{"sale", "restock_key", "item", "added"}}

// errShort rolls back a transaction whose lane cannot decide alone.
var errShort = errors.New("the lane is short of stock")

// Transact implements engine.Ledger.
func (l *Ledger) Transact(ctx context.Context, scope commit.Scope, decide func(*sale.Batch)) (batch *sale.Batch, err error) {
	run := func(s *session) error {
		batch, err = s.transact(scope, decide)
		return err
	}
	if err = l.write(ctx, run); errors.Is(err, errShort) {
		// Taking the other lanes while holding one could deadlock.
		scope.Lane = commit.AllLanes
		err = l.write(ctx, run)
	}
	return batch, err
}

// transact is the flow: lock, read the clock, load, decide, write.
func (s *session) transact(scope commit.Scope, decide func(*sale.Batch)) (*sale.Batch, error) {
	var loaded sale.Loaded
	state, now, err := s.lock(scope, s.findingOrders(&loaded.Orders, scope.Sale, scope.Buyers))
	if err != nil {
		return nil, err
	}
	if err := s.load(state, now, scope, &loaded); err != nil {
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
		return nil, errShort
	}
	batch.Finish()
	return batch, s.store(batch, stored)
}

// load adds to the orders of the scope's buyers whatever else the decision needs.
func (s *session) load(state sale.State, now time.Time, scope commit.Scope, loaded *sale.Loaded) (err error) {
	sl, asked := state.Sale, scope.Buyers
	scope.Buyers, scope.Units = slices.Clip(asked), maps.Collect(maps.All(scope.Units)) // the transaction may be run again
	if err = s.loadLine(state, now, &scope, loaded); err != nil {
		return err
	}
	loaded.Buyers = len(scope.Buyers)
	fromLine := slices.DeleteFunc(slices.Clone(scope.Buyers[len(asked):]), func(buyer string) bool { return slices.Contains(asked, buyer) })
	if err = s.read(s.findingOrders(&loaded.Orders, sl, fromLine)...); err != nil {
		return err
	}
	oldestFirst(loaded.Orders)
	if loaded.Restocks, err = s.restocks(sl.Key, scope.RestockKeys); err != nil {
		return err
	}
	if sl.Members > 0 {
		if loaded.Members, err = s.members(sl.Key, slices.Concat(scope.Members, scope.Buyers)); err != nil {
			return err
		}
	}
	loaded.Units, err = s.loadUnits(state, loaded.Orders, scope.Units)
	return err
}

func unpredictable() *rand.Rand {
	var seed [32]byte
	_, _ = secure.Read(seed[:])            // it never fails
	return rand.New(rand.NewChaCha8(seed)) //nolint:gosec // ChaCha8 is a cipher
}

// lock takes a scope's lanes, in ascending order, and then reads the clock and what they guard: the counts, and more.
func (s *session) lock(scope commit.Scope, more []query) (state sale.State, now time.Time, err error) {
	key := scope.Sale.Key
	where, args := `sale = ?`, []any{int64(key)}
	if scope.Lane != commit.AllLanes {
		where, args = where+` AND lane = ?`, append(args, scope.Lane)
	}
	var stored storedLanes
	if err := s.read(append(stored.queries(s, where, s.forUpdate(), args), more...)...); err != nil {
		return state, now, err
	}
	if len(stored.lanes) == 0 {
		return state, now, sale.ErrNoSale
	}
	state.Sale = scope.Sale
	if stored.lanes[0].revision != scope.Sale.Revision {
		sales, err := s.sales(`sale = ?`, int64(key))
		if err != nil {
			return state, now, err
		}
		if len(sales) == 0 {
			return state, now, sale.ErrNoSale
		}
		state.Sale = sales[0]
	}
	if now, err = s.clock(stored.now()), stored.fill(map[sale.Key]*sale.State{key: &state}); err == nil && now.IsZero() {
		err = ErrReplica
	}
	return state, now, err
}

func (s *session) restocks(key sale.Key, restockKeys []string) ([]sale.Restock, error) {
	return find(s, func(rows *sql.Rows) (r sale.Restock, err error) {
		err = rows.Scan(&r.Key, &r.Item, &r.Add)
		return r, err
	}, `restock_key, item, added`, Lookup{Table: restocksTable.Name, Index: "PRIMARY", Column: "restock_key"}.in("sale", int64(key)), restockKeys)
}

// store writes what changed in a batch.
func (s *session) store(batch *sale.Batch, stored map[int][]sale.Stock) error {
	key, changes := batch.Sale.Key, &batch.Changes
	if changes.Deleted {
		return s.bury(batch.Sale)
	}
	if changes.Edited {
		s.writeSale(salesTable.updating(termColumns...), batch.Sale)
	}
	if err := s.writeUnits(key, changes.Units); err != nil {
		return err
	}
	if err := s.writeRoster(key, changes); err != nil {
		return err
	}
	if err := s.writeLine(key, changes); err != nil {
		return err
	}
	var restocks []Row
	for _, r := range changes.Restocks {
		restocks = append(restocks, Row{int64(key), r.Key, r.Item, r.Add})
	}
	s.write(restocksTable, restocks...)
	s.write(ordersTable, orderRows(key, changes.NewOrders)...)
	s.write(ordersTable.updating(orderState...), orderRows(key, changes.UpdatedOrders)...)
	changed := slices.DeleteFunc(slices.Clone(batch.Lanes), func(lane sale.Lane) bool { return !changes.Has(lane.Number) })
	s.writeLanes(batch.Sale, changed, stored)
	return s.writeEvents(batch.Now, changes.Events)
}
