package store

import (
	"cmp"
	"context"
	secure "crypto/rand"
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

// errNeedsAllLanes rolls back a transaction whose lane cannot decide alone.
var errNeedsAllLanes = errors.New("the lane is short of stock")

// Transact locks and loads a scope, lets decide change the batch, and
// commits. It may call decide again with a fresh batch; the last call counts.
func (st *Store) Transact(ctx context.Context, scope commit.Scope, decide func(*sale.Batch)) (*sale.Batch, error) {
	begin := st.beginShort
	switch {
	case scope.Long && !st.Shared():
		return st.transactInSteps(ctx, scope, decide)
	case scope.Long:
		begin = st.beginLong
	}
	key := scope.Sale.Key
	end, err := begin(ctx, key)
	if err != nil {
		return nil, err
	}
	defer end()
	if err := st.boundTail(ctx); err != nil {
		return nil, err
	}

	var d decision
	run := func(s *sqldb.Session) error {
		d = decision{store: st}
		return d.transact(s, scope, decide)
	}
	err = st.writeFor(ctx, key, run)
	if errors.Is(err, errNeedsAllLanes) {
		// It starts over, because taking the other lanes while holding one could deadlock.
		scope.Lane = commit.AllLanes
		err = st.writeFor(ctx, key, run)
	}
	if err != nil {
		return nil, err
	}
	if d.indexed.run != nil {
		st.tail.noteStored(d.indexed)
	}
	return d.batch, nil
}

// beginShort waits for a long write to the same sale. On a shared ledger the lanes' locks do that.
func (st *Store) beginShort(ctx context.Context, key sale.Key) (end func(), err error) {
	if st.Shared() {
		return func() {}, nil
	}
	return st.sales.lockShared(ctx, key)
}

// beginLong waits until one more connection may be kept for long.
func (st *Store) beginLong(ctx context.Context, _ sale.Key) (end func(), err error) {
	end, err = st.db.BeginLongWrite(ctx)
	if err != nil {
		return nil, sale.ErrBusy
	}
	return end, nil
}

// transact is the flow: lock, read the clock, load, decide, write.
func (d *decision) transact(s *sqldb.Session, scope commit.Scope, decide func(*sale.Batch)) error {
	if err := d.load(s, scope); err != nil {
		return err
	}
	var err error
	if scope.Long {
		connectionErr := s.KeepAlive(func() { err = d.decide(scope, decide) })
		err = cmp.Or(connectionErr, err)
	} else {
		err = d.decide(scope, decide)
	}
	if err != nil {
		return err
	}
	if err := d.indexBuyers(s); err != nil {
		return err
	}
	return d.write(s)
}

// indexBuyers does on SQLite what the index of buyers does on a shared ledger.
func (d *decision) indexBuyers(s *sqldb.Session) (err error) {
	tail := d.store.tail
	if tail == nil || len(d.batch.Changes.NewOrders) == 0 {
		return nil
	}
	if err := tail.checkKeys(s, d.batch, d.loaded.Orders, d.buyers); err != nil {
		return err
	}
	d.indexed, err = tail.index(s, d.batch)
	return err
}

// decision carries a batch through that flow.
type decision struct {
	store  *Store
	state  sale.State
	now    time.Time
	loaded sale.Loaded
	// buyers are those whose orders were loaded.
	buyers []string
	// before is the stock as it was loaded, so that only what differs is written.
	before  stockByLane
	batch   *sale.Batch
	indexed runPart
}

func (d *decision) load(s *sqldb.Session, scope commit.Scope) (err error) {
	if err := checkWhole(s, scope.Sale.Key); err != nil {
		return err
	}
	var withLock []sqldb.Query
	if s.Shared() {
		withLock = orderQueries(s, &d.loaded.Orders, scope.Sale, scope.Buyers) // This saves a round trip.
		d.buyers = scope.Buyers
	}
	d.state, d.now, err = lock(s, scope, withLock)
	if err != nil {
		return err
	}
	if scope.Lane != commit.AllLanes && d.state.Sale.Lanes > 1 && d.state.Sale.ReleaseIsDue(d.now) {
		return errNeedsAllLanes
	}
	d.before = copyStock(d.state.Lanes)
	return d.loadRest(s, scope)
}

func (d *decision) decide(scope commit.Scope, decide func(*sale.Batch)) error {
	d.batch = sale.NewBatch(d.state, d.now, secureRandom(), d.loaded)
	decide(d.batch)

	lacksLane := d.batch.NeedsAllLanes && scope.Lane == commit.AllLanes
	if d.batch.Damaged || lacksLane {
		return fmt.Errorf("%w: sale %s lacks a lane, a unit or an entry", commit.ErrRejected, d.state.Sale.ID)
	}
	if d.batch.NeedsAllLanes {
		return errNeedsAllLanes
	}
	d.batch.Finish()
	return nil
}

// lock takes a scope's lanes, in ascending order, and then reads the clock and the counts that the lanes guard.
// The queries in alsoRead follow, in the same round trip where the database allows it.
func lock(s *sqldb.Session, scope commit.Scope, alsoRead []sqldb.Query) (state sale.State, now time.Time, err error) {
	key := scope.Sale.Key
	where := `sale = ?`
	args := []any{int64(key)}
	if scope.Lane != commit.AllLanes {
		where += ` AND lane = ?`
		args = append(args, scope.Lane)
	}
	var stored storedLanes
	queries := append(stored.queries(s, where, s.ForUpdate(), args), alsoRead...)
	if err := s.Read(queries...); err != nil {
		return state, now, err
	}
	if len(stored.lanes) == 0 {
		return state, now, sale.ErrNoSale
	}
	state.Sale, err = currentSale(s, scope.Sale, stored.lanes[0].revision)
	if err != nil {
		return state, now, err
	}
	now = s.Clock(stored.now())
	if err := stored.fill(map[sale.Key]*sale.State{key: &state}); err != nil {
		return state, now, err
	}
	if now.IsZero() {
		return state, now, sqldb.ErrReplica
	}
	return state, now, nil
}

// currentSale returns the cached sale if it has the stored revision, and otherwise reads it again.
func currentSale(s *sqldb.Session, cached *sale.Sale, revision int64) (*sale.Sale, error) {
	if cached.Revision == revision {
		return cached, nil
	}
	return readSale(s, cached.Key)
}

// loadRest reads whatever the decision needs that did not come with the lock.
func (d *decision) loadRest(s *sqldb.Session, scope commit.Scope) error {
	state, loaded := d.state, &d.loaded
	sl := state.Sale
	// loadLine adds to these two. They are copied, because the transaction may be run again.
	scope.Buyers = slices.Clip(scope.Buyers)
	scope.Units = maps.Collect(maps.All(scope.Units))
	if err := loadLine(s, state, d.now, &scope, loaded); err != nil {
		return err
	}
	loaded.Buyers = len(scope.Buyers)

	alreadyRead := func(buyer string) bool { return slices.Contains(d.buyers, buyer) }
	unread := slices.DeleteFunc(slices.Clone(scope.Buyers[len(d.buyers):]), alreadyRead)
	orders, err := d.store.ordersOf(s, sl, unread)
	if err != nil {
		return err
	}
	d.buyers = scope.Buyers
	loaded.Orders = append(loaded.Orders, orders...)
	sortOldestFirst(loaded.Orders)
	if err := fillPayments(s, loaded.Orders); err != nil {
		return err
	}

	loaded.Restocks, err = readRestocks(s, sl.Key, scope.RestockKeys)
	if err != nil {
		return err
	}
	if sl.Members > 0 {
		loaded.Members, err = readMembers(s, sl.Key, slices.Concat(scope.Members, scope.Buyers))
		if err != nil {
			return err
		}
	}
	if scope.Refunds {
		if loaded.RefundDue, err = anyRefundDue(s, sl, d.now); err != nil {
			return err
		}
	}
	if scope.OrderedItem != "" {
		if loaded.Ordered, err = wasOrdered(s, state, scope.OrderedItem); err != nil {
			return err
		}
	}
	for item, need := range scope.Units {
		if need.Namesakes {
			if loaded.Namesakes, err = loadNamesakes(s, sl, item, need.Labels); err != nil {
				return err
			}
		}
	}
	loaded.Units, err = loadUnits(s, state, d.now, loaded.Orders, scope.Units)
	return err
}

func secureRandom() *rand.Rand {
	var seed [32]byte
	_, _ = secure.Read(seed[:])            // it never fails
	return rand.New(rand.NewChaCha8(seed)) //nolint:gosec // ChaCha8 is a cipher
}

// write stores what changed. The long lists come first, so that in a long write the sale and its lanes change last.
func (d *decision) write(s *sqldb.Session) error {
	batch := d.batch
	key := batch.Sale.Key
	changes := &batch.Changes
	if changes.Deleted {
		return deleteSale(s, batch.Sale)
	}
	if err := writeUnits(s, key, changes.Units); err != nil {
		return err
	}
	if err := deleteUnits(s, key, changes); err != nil {
		return err
	}
	if err := writeRoster(s, key, changes); err != nil {
		return err
	}
	if err := writeLine(s, key, changes); err != nil {
		return err
	}
	if changes.Edited {
		writeSale(s, salesTable.Updating(termColumns...), batch.Sale)
	}
	if changes.Erased {
		putOffErasure(s, key, batch.Now)
	}
	writeRestocks(s, key, changes.Restocks)
	s.Write(ordersTable, orderRows(key, changes.NewOrders)...)
	s.Write(ordersTable.Updating(orderState...), orderRows(key, changes.UpdatedOrders)...)
	if err := writePayments(s, key, changes); err != nil {
		return err
	}
	writePasses(s, key, changes)
	unchanged := func(lane sale.Lane) bool { return !changes.Has(lane.Number) }
	writeLanes(s, batch.Sale, slices.DeleteFunc(slices.Clone(batch.Lanes), unchanged), d.before)
	return writeEvents(s, batch)
}
