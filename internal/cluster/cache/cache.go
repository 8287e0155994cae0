// Package cache shares loaded sales and their flags between nodes, in any store that can compare and swap.
package cache

import (
	"context"
	secure "crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"time"

	"dibs/internal/cluster/health"
	"dibs/internal/cluster/wire"
	"dibs/internal/engine/salecache"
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

// Cache implements salecache.Shared.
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

// format says how one kind of value is stored, and which of two is the newer.
type format[T sale.State | sale.Counts] struct {
	encode  func(T) []byte
	decode  func([]byte) (T, error)
	version func(T) int64
}

var (
	stateFormat = format[sale.State]{wire.EncodeState, wire.DecodeState, sale.State.Version}
	flagFormat  = format[sale.Counts]{wire.EncodeCounts, wire.DecodeCounts, func(c sale.Counts) int64 { return c.Version }}
)

// put stores a value unless the one that is there has a version as high.
func (f format[T]) put(ctx context.Context, c Cache, key string, value T) {
	for range 3 {
		old := c.get(ctx, key)
		if old == nil {
			return
		}
		stored, ok := f.unpack(old[0])
		if ok && f.version(stored) >= f.version(value) {
			return
		}
		// Lives differ, so that values do not all expire together.
		jitter := rand.N(life / 2) //nolint:gosec // It is no secret.
		swapped, err := c.swap(ctx, key, old[0], f.pack(value), life+jitter)
		if swapped || err != nil {
			return
		}
	}
}

// pack puts a checksum after the value.
func (f format[T]) pack(value T) []byte {
	data := f.encode(value)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// unpack takes a damaged value for none.
func (f format[T]) unpack(packed []byte) (value T, ok bool) {
	end := len(packed) - crc32.Size
	if end <= 0 || crc32.ChecksumIEEE(packed[:end]) != binary.BigEndian.Uint32(packed[end:]) {
		return value, false
	}
	value, err := f.decode(packed[:end])
	return value, err == nil
}

// State implements salecache.Shared.
func (c Cache) State(ctx context.Context, version salecache.Version, load func() (sale.State, error)) (sale.State, error) {
	key, lock, owner := c.key("sale", version.Key), c.key("lock", version.Key), []byte(secure.Text())
	cached := func() (state sale.State, hit, works bool) {
		values := c.get(ctx, key)
		if values != nil {
			state, hit = stateFormat.unpack(values[0])
		}
		return state, hit && state.Sale.Key == version.Key && state.Version() == version.Number, values != nil
	}
	if state, hit, works := cached(); hit {
		return state, nil
	} else if !works {
		return load()
	}
	if locked, err := c.swap(ctx, lock, nil, owner, lockLife); err != nil {
		return load()
	} else if !locked {
		return sale.State{}, salecache.ErrLoading
	}
	defer func() { _, _ = c.swap(ctx, lock, owner, nil, 0) }()
	// The last owner may have finished between the miss and the lock.
	if state, hit, _ := cached(); hit {
		return state, nil
	}
	state, err := load()
	if err == nil && state.Sale.Key == version.Key {
		stateFormat.put(ctx, c, key, state)
	}
	return state, err
}

// Announce implements salecache.Shared.
func (c Cache) Announce(ctx context.Context, counts sale.Counts) {
	if counts.Sale != 0 {
		flagFormat.put(ctx, c, c.key("flag", counts.Sale), counts)
	}
}

// Flags implements salecache.Shared.
func (c Cache) Flags(ctx context.Context, sales []sale.Key) (flags []sale.Counts) {
	keys := make([]string, len(sales))
	for i, key := range sales {
		keys[i] = c.key("flag", key)
	}
	for _, value := range c.get(ctx, keys...) {
		if flag, ok := flagFormat.unpack(value); ok {
			flags = append(flags, flag)
		}
	}
	return flags
}
