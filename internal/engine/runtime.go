package engine

import (
	"context"
	"errors"
	"sync"

	"dibs/internal/engine/admission"
	"dibs/internal/engine/commit"
	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
)

// maxSaleLookups bounds how often a request starts again because its sale was replaced or evicted.
const maxSaleLookups = 4

// saleRuntime is everything that a node keeps in memory for one sale. Each part has its own lock.
type saleRuntime struct {
	id     string
	entry  *salecache.Entry
	claims *admission.Claims
	queues *commit.Queues
	// records and members batch the reads of buyers' orders and of the roster.
	records *Batcher[string, sale.Record]
	members *Batcher[string, sale.Member]
	// lookalikes is by sale.LooseID, and mailboxes by sale.Mailbox.
	lookalikes, mailboxes *Batcher[string, []sale.Member]
	meter                 Meter
}

func (e *Engine) newRuntime(entry *salecache.Entry) *saleRuntime {
	s := entry.State().Sale
	claims := admission.NewClaims(s.Key, e.refusals)
	return &saleRuntime{
		id:     s.ID,
		entry:  entry,
		claims: claims,
		queues: e.Committer.NewQueues(entry, claims),
		records: NewBatcher(e, func(ctx context.Context, buyers []string) (map[string]sale.Record, error) {
			return e.ledger.Records(ctx, entry.State().Sale, buyers)
		}),
		members: NewBatcher(e, func(ctx context.Context, buyers []string) (map[string]sale.Member, error) {
			return e.ledger.Members(ctx, s.Key, buyers)
		}),
		lookalikes: NewBatcher(e, func(ctx context.Context, ids []string) (map[string][]sale.Member, error) {
			return e.ledger.Lookalikes(ctx, s.Key, ids)
		}),
		mailboxes: NewBatcher(e, func(ctx context.Context, mailboxes []string) (map[string][]sale.Member, error) {
			return e.ledger.MembersAt(ctx, s.Key, mailboxes)
		}),
	}
}

// withSale calls use with a sale's runtime, which it loads if need be. If use
// returns salecache.ErrRetired, it is called again with the runtime's successor.
func withSale[T any](ctx context.Context, e *Engine, id string, use func(*saleRuntime) (T, error)) (T, error) {
	return withSaleWithin(ctx, e, id, limitOneLoad, use)
}

// readLimit ends a context once its request has waited long enough for the ledger's reads.
type readLimit func(context.Context) (context.Context, context.CancelFunc)

func limitOneLoad(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, salecache.LongestWait)
}

// withSaleWithin is withSale for a request that has its own limit on loading the sale.
func withSaleWithin[T any](
	ctx context.Context, e *Engine, id string, limit readLimit, use func(*saleRuntime) (T, error),
) (T, error) {
	var none T
	if !sale.ValidID(id) {
		return none, sale.ErrNoSale
	}
	for range maxSaleLookups {
		if rt := e.runtimes.get(id); rt != nil {
			result, err := use(rt)
			if !errors.Is(err, salecache.ErrRetired) {
				return result, err
			}
		}
		found, err := e.findSale(ctx, id, limit)
		if err != nil {
			return none, err
		}
		if found.Entry == nil {
			return none, sale.ErrNoSale
		}
	}
	return none, sale.ErrBusy
}

// findSale loads a sale, which can take several reads.
func (e *Engine) findSale(ctx context.Context, id string, limit readLimit) (salecache.Found, error) {
	ctx, cancel := limit(ctx)
	defer cancel()
	return e.Cache.Find(ctx, id)
}

// runtimes has one for each entry in the sale cache, which it observes.
type runtimes struct {
	create func(*salecache.Entry) *saleRuntime

	mu   sync.RWMutex
	byID map[string]*saleRuntime
}

func (rs *runtimes) get(id string) *saleRuntime {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return rs.byID[id]
}

func (rs *runtimes) Added(id string, entry *salecache.Entry) { rs.replace(id, rs.create(entry)) }
func (rs *runtimes) Removed(id string)                       { rs.replace(id, nil) }

// replace lets the claims that wait at the old runtime find its successor, which may be nil.
func (rs *runtimes) replace(id string, successor *saleRuntime) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if old := rs.byID[id]; old != nil {
		old.claims.WakeWaiting()
	}
	if successor == nil {
		delete(rs.byID, id)
	} else {
		rs.byID[id] = successor
	}
}
