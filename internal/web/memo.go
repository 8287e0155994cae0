package web

import (
	"context"

	"github.com/maypok86/otter/v2"
)

// Memo keeps the bodies that were asked for most, up to a size in all.
type Memo[K comparable] struct{ bodies *otter.Cache[K, *Body] }

// NewMemo makes a memo of so many bytes.
func NewMemo[K comparable](size uint64) Memo[K] {
	return Memo[K]{otter.Must(&otter.Options[K, *Body]{
		MaximumWeight: size,
		Weigher:       func(_ K, b *Body) uint32 { return b.Size() },
	})}
}

// Get returns the body for a key. Those who find it missing share one call of render.
func (m Memo[K]) Get(ctx context.Context, key K, render func() (*Body, error)) (*Body, error) {
	if body, found := m.bodies.GetIfPresent(key); found {
		return body, nil
	}
	load := func(context.Context, K) (*Body, error) { return render() }
	return m.bodies.Get(ctx, key, otter.LoaderFunc[K, *Body](load))
}
