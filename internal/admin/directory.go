package admin

import (
	"context"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"dibs/internal/sale"
)

// A node keeps the directories of a few sales. Each goes soon after its last search, so that none keeps the names
// of a sale that another node has erased.
const (
	maxDirectories = 4
	directoryLife  = 10 * time.Minute
	directoryPage  = 5000
)

type directoryLedger interface {
	// BuyersForSearch lists the buyers of a lane's orders with serials above after and up to last.
	BuyersForSearch(ctx context.Context, key sale.Key, lane int, after, last int64) ([]string, error)
	// EntrantsForSearch lists the buyers of the entries with numbers above after and up to last.
	EntrantsForSearch(ctx context.Context, key sale.Key, after, last int64) ([]string, error)
}

// directory has a sale's people in memory, to find them by a part of their name. No index of the three databases
// does that alike, and none may slow a claim. It is made at the first search, and brought up to date at each.
type directory struct {
	expiry *time.Timer

	mu sync.Mutex
	// members is the roster as of a revision of the sale. It is nil until that has been read.
	members  *textIndex
	revision int64
	// buyers has those of the orders up to each lane's serial, and of the entries up to a number.
	buyers  textIndex
	serials [sale.MaxLanes]int64
	entries int64
}

func newDirectories() *otter.Cache[sale.Key, *directory] {
	return otter.Must(&otter.Options[sale.Key, *directory]{MaximumSize: maxDirectories})
}

// directoryOf returns a sale's, which may be empty, and puts off its end.
func (a *Admin) directoryOf(key sale.Key) *directory {
	d, _ := a.directories.ComputeIfAbsent(key, func() (*directory, bool) {
		return &directory{expiry: time.AfterFunc(directoryLife, func() { a.directories.Invalidate(key) })}, false
	})
	d.expiry.Reset(directoryLife)
	return d
}

func (d *directory) search(
	ctx context.Context, ledger Ledger, state sale.State, words [][]byte, limit int,
) (buyers []string, isComplete bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.readRoster(ctx, ledger, state.Sale); err != nil {
		return nil, false, err
	}
	if err := d.readBuyers(ctx, ledger, state); err != nil {
		return nil, false, err
	}
	buyers = d.members.appendMatches(nil, words, limit)
	buyers = d.buyers.appendMatches(buyers, words, limit)
	return buyers, !d.members.isFull() && !d.buyers.isFull(), nil
}

func (d *directory) readRoster(ctx context.Context, ledger rosterLedger, s *sale.Sale) error {
	if d.members != nil && d.revision >= s.Revision {
		return nil
	}
	members := new(textIndex)
	page := TextPage{Limit: directoryPage}
	for more := s.Members > 0; more && !members.isFull(); {
		read, err := ledger.Roster(ctx, s.Key, page)
		if err != nil {
			return err
		}
		for _, m := range read {
			members.add(m.Buyer, m.Buyer+" "+m.Name+" "+m.Email)
			page.After = m.Buyer
		}
		more = len(read) == page.Limit
	}
	d.members, d.revision = members, s.Revision
	return nil
}

func (d *directory) readBuyers(ctx context.Context, ledger directoryLedger, state sale.State) error {
	key := state.Sale.Key
	for _, lane := range state.Lanes {
		read := func(after, last int64) ([]string, error) {
			return ledger.BuyersForSearch(ctx, key, lane.Number, after, last)
		}
		if err := d.catchUp(&d.serials[lane.Number], lane.Serial, read); err != nil {
			return err
		}
	}
	read := func(after, last int64) ([]string, error) { return ledger.EntrantsForSearch(ctx, key, after, last) }
	return d.catchUp(&d.entries, state.Line().Entries, read)
}

// catchUp adds the buyers of a list that only grows, from where it has got to until its end.
func (d *directory) catchUp(reached *int64, end int64, read func(after, last int64) ([]string, error)) error {
	for *reached < end && !d.buyers.isFull() {
		last := min(end, *reached+directoryPage)
		buyers, err := read(*reached, last)
		if err != nil {
			return err
		}
		for _, buyer := range buyers {
			d.buyers.add(buyer, buyer)
		}
		*reached = last
	}
	return nil
}
