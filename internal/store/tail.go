package store

import (
	"cmp"
	"hash/fnv"
	"slices"
	"sync"

	"dibs/internal/sale"
)

// tailRows is how many orders gather in memory before they are sorted, to be written to the index.
const tailRows = 1 << 16

// buyerKey names a buyer in the index. Buyers who share a hash are told apart by their orders.
type buyerKey struct {
	sale sale.Key
	hash int64
}

func keyOf(key sale.Key, buyer string) buyerKey { return buyerKey{sale: key, hash: hashOf(buyer)} }

// hashOf is the 64-bit FNV-1a of some text. It is stored, so it never changes.
func hashOf(text string) int64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text))
	return int64(hash.Sum64()) //nolint:gosec // Only its bits matter.
}

func (k buyerKey) compare(other buyerKey) int {
	if k.sale != other.sale {
		return cmp.Compare(k.sale, other.sale)
	}
	return cmp.Compare(k.hash, other.hash)
}

// orderPlace finds an order within its sale.
type orderPlace struct {
	lane   int
	serial int64
}

// indexRow says that a buyer may have the order at a place. After a rollback, somebody else's may be there, or none.
type indexRow struct {
	buyerKey
	orderPlace
}

func sortIndexRows(rows []indexRow) {
	slices.SortFunc(rows, func(a, b indexRow) int { return a.compare(b.buyerKey) })
}

// laneEnd is a lane's last order at some moment.
type laneEnd struct {
	sale sale.Key
	orderPlace
}

// tail has the rows that the stored index lacks. A row enters it before its order is
// committed, and leaves only after it has been stored, so no order is ever in neither.
type tail struct {
	mu sync.Mutex
	// recent gathers new rows. A buyer's are chained: latest has the last one's number, counted from 1.
	recent  []indexRow
	earlier []int32
	latest  map[buyerKey]int32
	sealed  *sortedRun
	// forgotten has the sales whose recent rows must not be written.
	forgotten map[sale.Key]bool
}

// sortedRun is the rows that are being written, a part with each batch of orders.
type sortedRun struct {
	rows      []indexRow
	forgotten map[sale.Key]bool
	// ends says how far the index is complete once all the rows are in it.
	ends   []laneEnd
	stored int
}

// runPart is some of a run's rows, in a transaction that is yet to commit.
type runPart struct {
	run  *sortedRun
	upTo int
	rows []indexRow
	// ends is set in the last part.
	ends []laneEnd
}

func newTail() *tail {
	return &tail{latest: map[buyerKey]int32{}, forgotten: map[sale.Key]bool{}, sealed: new(sortedRun)}
}

// find appends the places of some buyers' orders.
func (t *tail) find(places []orderPlace, keys []buyerKey) []orderPlace {
	t.mu.Lock()
	defer t.mu.Unlock()
	sorted := t.sealed.rows[t.sealed.stored:]
	for _, key := range keys {
		for n := t.latest[key]; n > 0; n = t.earlier[n-1] {
			places = append(places, t.recent[n-1].orderPlace)
		}
		n, _ := slices.BinarySearchFunc(sorted, key, indexRow.compare)
		for ; n < len(sorted) && sorted[n].buyerKey == key; n++ {
			places = append(places, sorted[n].orderPlace)
		}
	}
	return places
}

func (t *tail) add(key sale.Key, orders []*sale.Order) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, order := range orders {
		buyer := keyOf(key, order.Buyer)
		t.recent = append(t.recent, indexRow{buyer, orderPlace{order.Lane, order.Serial}})
		t.earlier = append(t.earlier, t.latest[buyer])
		t.latest[buyer] = int32(len(t.recent)) //nolint:gosec // It stays near tailRows.
	}
}

// isReadyToSeal reports whether enough rows have gathered, and the run before them has been stored.
func (t *tail) isReadyToSeal() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.recent) >= tailRows && t.sealed.stored == len(t.sealed.rows)
}

// isOverfull reports whether failed transactions have kept a run from being stored, while their rows gathered.
func (t *tail) isOverfull() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.recent) >= 2*tailRows && t.sealed.stored < len(t.sealed.rows)
}

// seal makes a run of the recent rows, which must cover every committed order up to the ends.
func (t *tail) seal(ends []laneEnd) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sortIndexRows(t.recent)
	spare := t.sealed.rows
	t.sealed = &sortedRun{rows: t.recent, forgotten: t.forgotten, ends: ends}
	t.recent = spare[:0]
	t.earlier = t.earlier[:0]
	t.forgotten = map[sale.Key]bool{}
	clear(t.latest)
}

// nextPart returns the rows to write with so many new orders. It is twice as
// many, so that a run is stored long before the next one is full.
func (t *tail) nextPart(newOrders int) runPart {
	t.mu.Lock()
	defer t.mu.Unlock()
	run := t.sealed
	part := runPart{run: run, upTo: min(run.stored+2*newOrders, len(run.rows))}
	if len(t.recent) >= tailRows {
		part.upTo = len(run.rows)
	}
	isForgotten := func(row indexRow) bool { return run.forgotten[row.sale] }
	part.rows = slices.DeleteFunc(slices.Clone(run.rows[run.stored:part.upTo]), isForgotten)
	if run.stored < part.upTo && part.upTo == len(run.rows) {
		part.ends = run.ends
	}
	return part
}

// noteStored takes a part whose transaction has committed.
func (t *tail) noteStored(part runPart) {
	t.mu.Lock()
	defer t.mu.Unlock()
	part.run.stored = max(part.run.stored, part.upTo)
}

// forget keeps a sale's rows from being written, once those that were stored are to be removed.
func (t *tail) forget(key sale.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgotten[key] = true
	if t.sealed.forgotten != nil {
		t.sealed.forgotten[key] = true
	}
}
