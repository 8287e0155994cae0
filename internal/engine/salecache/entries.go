package salecache

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxEntries is how many sales stay in memory, and maxIdle for how long after their last use.
	maxEntries = 1000
	maxIdle    = 10 * time.Minute
)

// Observer hears of each entry that enters or leaves the cache, before any request can.
type Observer interface {
	Added(id string, entry *Entry)
	Removed(id string)
}

// entries has the sales that are in memory. Only the reader changes it, so that
// a sale never has two entries that each miss the other's commits.
type entries struct {
	observer Observer

	mu   sync.RWMutex
	byID map[string]*Entry
}

func (es *entries) get(id string) *Entry {
	es.mu.RLock()
	defer es.mu.RUnlock()
	return es.byID[id]
}

func (es *entries) count() int {
	es.mu.RLock()
	defer es.mu.RUnlock()
	return len(es.byID)
}

func (es *entries) all() map[string]*Entry {
	es.mu.RLock()
	defer es.mu.RUnlock()
	return maps.Clone(es.byID)
}

func (es *entries) ids() []string { return slices.Collect(maps.Keys(es.all())) }

func (es *entries) add(id string, entry *Entry) {
	es.observer.Added(id, entry)
	es.mu.Lock()
	defer es.mu.Unlock()
	es.byID[id] = entry
}

func (es *entries) remove(id string) {
	es.observer.Removed(id)
	es.mu.Lock()
	defer es.mu.Unlock()
	delete(es.byID, id)
}

// evict drops the entries that are idle, and the least recently used beyond maxEntries.
func (es *entries) evict() {
	now := time.Now()
	all := es.all()
	usedAt := make(map[string]time.Time, len(all))
	for id, entry := range all {
		usedAt[id] = entry.lastUsed(now)
	}
	oldestFirst := func(a, b string) int { return usedAt[a].Compare(usedAt[b]) }
	for _, id := range slices.SortedFunc(maps.Keys(all), oldestFirst) {
		idle := now.Sub(usedAt[id]) >= maxIdle
		if !idle && es.count() <= maxEntries {
			return
		}
		if all[id].retireUnlessPinned() {
			es.remove(id)
		}
	}
}
