// Package cache shares loaded sales and their flags between nodes, in any store that can compare and swap.
package cache

import (
	"context"
	secure "crypto/rand"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"time"

	"dibs/internal/cluster/health"
	"dibs/internal/engine"
	"dibs/internal/sale"
)

const (
	// life is about how long a value is kept.
	life = 10 * time.Minute
	// lockLife is how long a loader that dies delays the others. memcached may end it up to a second early.
	lockLife = 2 * time.Second
	// callTimeout is how slow the store may be before it counts as failed.
	callTimeout = 300 * time.Millisecond
)

// Store is a cache server. A value that is not there is nil.
type Store interface {
	Get(ctx context.Context, keys ...string) ([][]byte, error)
	// Swap replaces a value only if it is still old, and reports whether it did.
	Swap(ctx context.Context, key string, old, value []byte, life time.Duration) (bool, error)
}

// Cache implements engine.Cache.
type Cache struct {
	Store  Store
	Health *health.Part
	// Build keeps apart the values of versions of Dibs, whose fields may differ.
	Build string
}

func (c Cache) key(kind string, key sale.Key) string {
	return kind + ":" + strconv.FormatInt(int64(key), 36) + ":" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(c.Build))), 36)
}

// get returns nil after a failure.
func (c Cache) get(ctx context.Context, keys ...string) [][]byte {
	if c.Health.Resting() || len(keys) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	values, err := c.Store.Get(ctx, keys...)
	if c.Health.Note(err) != nil {
		return nil
	}
	return values
}

func (c Cache) swap(ctx context.Context, key string, old, value []byte, life time.Duration) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	swapped, err := c.Store.Swap(ctx, key, old, value, life)
	return swapped, c.Health.Note(err)
}

// put stores a value unless the one that is there has a version as high. Lives differ, so that values do not all end together.
func put[T sale.State | engine.Counts](ctx context.Context, c Cache, key string, value T, version func(T) int64) {
	for range 3 {
		old := c.get(ctx, key)
		if old == nil {
			return
		}
		if stored, ok := unpack[T](old[0]); ok && version(stored) >= version(value) {
			return
		}
		if swapped, err := c.swap(ctx, key, old[0], pack(value), life+rand.N(life/2)); swapped || err != nil { //nolint:gosec // jitter
			return
		}
	}
}

func pack[T sale.State | engine.Counts](value T) []byte {
	data, _ := json.Marshal(value) // these always encode
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// unpack takes a damaged value for none.
func unpack[T sale.State | engine.Counts](packed []byte) (value T, ok bool) {
	end := len(packed) - crc32.Size
	ok = end > 0 && crc32.ChecksumIEEE(packed[:end]) == binary.BigEndian.Uint32(packed[end:]) && json.Unmarshal(packed[:end], &value) == nil
	return value, ok
}

// State implements engine.Cache.
func (c Cache) State(ctx context.Context, version engine.Version, load func() (sale.State, error)) (sale.State, error) {
	key, lock, owner := c.key("sale", version.Key), c.key("lock", version.Key), []byte(secure.Text())
	cached := func() (state sale.State, hit, works bool) {
		values := c.get(ctx, key)
		if values != nil {
			state, hit = unpack[sale.State](values[0])
		}
		return state, hit && state.Sale != nil && state.Sale.Key == version.Key && state.Version() == version.Number, values != nil
	}
	if state, hit, works := cached(); hit {
		return state, nil
	} else if !works {
		return load()
	}
	if locked, err := c.swap(ctx, lock, nil, owner, lockLife); err != nil {
		return load()
	} else if !locked {
		return sale.State{}, engine.ErrLoading
	}
	defer func() { _, _ = c.swap(ctx, lock, owner, nil, 0) }()
	// The last owner may have finished between the miss and the lock.
	if state, hit, _ := cached(); hit {
		return state, nil
	}
	state, err := load()
	if err == nil && state.Sale.Key == version.Key {
		put(ctx, c, key, state, sale.State.Version)
	}
	return state, err
}

// Announce implements engine.Cache.
func (c Cache) Announce(ctx context.Context, counts engine.Counts) {
	if counts.Sale != 0 {
		put(ctx, c, c.key("flag", counts.Sale), counts, func(counts engine.Counts) int64 { return counts.Version })
	}
}

// Flags implements engine.Cache.
func (c Cache) Flags(ctx context.Context, sales []sale.Key) (flags []engine.Counts) {
	keys := make([]string, len(sales))
	for i, key := range sales {
		keys[i] = c.key("flag", key)
	}
	for _, value := range c.get(ctx, keys...) {
		if flag, ok := unpack[engine.Counts](value); ok {
			flags = append(flags, flag)
		}
	}
	return flags
}
