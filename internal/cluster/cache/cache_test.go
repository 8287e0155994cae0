package cache

import (
	"errors"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"dibs/internal/cluster/health"
	"dibs/internal/cluster/memcached"
	"dibs/internal/cluster/redis"
	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
	"dibs/test/rig"
)

var quiet = slog.New(slog.DiscardHandler)

// onEach is the suite.
func onEach(t *testing.T, test func(*testing.T, Cache, *rig.Service)) {
	t.Run("redis", func(t *testing.T) {
		server, err := rig.Redis(t.Context())
		rig.Need(t, err)
		t.Cleanup(server.Remove)
		address, err := redis.ParseAddress("redis://" + server.Address)
		rig.Need(t, err)
		link := redis.Start(redis.Options{Address: address, Log: quiet})
		t.Cleanup(link.Close)
		rig.Await(t, "it has connected", func() bool { _, err := link.Get(t.Context(), "x"); return err == nil })
		test(t, Cache{Store: link, Health: link.Health}, server)
	})
	t.Run("memcached", func(t *testing.T) {
		server, err := rig.Memcached(t.Context())
		rig.Need(t, err)
		t.Cleanup(server.Remove)
		store := memcached.New(memcached.Address(server.Address), "one")
		t.Cleanup(store.Close)
		test(t, Cache{Store: store, Health: health.New("memcached", quiet)}, server)
	})
}

// reader loads a sale as a node does.
type reader struct {
	Cache
	t     *testing.T
	loads atomic.Int64
	// description makes the sale as large as a test needs.
	description string
}

func (r *reader) read(version int64) {
	want := sale.State{
		Sale:  &sale.Sale{Key: 1<<63 - 1, ID: "drop", Terms: sale.Terms{Title: "春", OpensAt: time.Unix(1e9, 0).UTC()}, Items: []sale.Item{{ID: "shoe"}}},
		Lanes: []sale.Lane{{Version: version, Stock: []sale.Stock{{Available: 5}}}},
	}
	want.Sale.Description = r.description
	rig.Await(r.t, "the sale is loaded", func() bool {
		got, err := r.State(r.t.Context(), salecache.Version{Key: want.Sale.Key, Number: version}, func() (sale.State, error) { r.loads.Add(1); return want, nil })
		if !errors.Is(err, salecache.ErrLoading) && !reflect.DeepEqual(got, want) {
			r.t.Errorf("got %+v, %v", got, err)
		}
		return err == nil
	})
}

func (r *reader) expectLoads(want int64) {
	r.t.Helper()
	if got := r.loads.Swap(0); got != want {
		r.t.Errorf("got %d loads, want %d", got, want)
	}
}

func TestEachVersionIsLoadedOnce(t *testing.T) {
	onEach(t, func(t *testing.T, c Cache, _ *rig.Service) {
		r := &reader{Cache: c, t: t}
		for _, version := range []int64{1, 2} {
			var wg sync.WaitGroup
			for range 10 {
				wg.Go(func() { r.read(version) })
			}
			wg.Wait()
			r.expectLoads(1)
		}
		r.read(1) // a late loader must not overwrite a newer value
		r.read(2)
		r.expectLoads(1)
	})
}

func TestASaleOverAMegabyteIsCached(t *testing.T) {
	onEach(t, func(t *testing.T, c Cache, _ *rig.Service) {
		r := &reader{Cache: c, t: t, description: strings.Repeat("large ", 200_000)}
		for _, version := range []int64{1, 2} {
			// A busy machine may make a call time out, which is a miss too.
			rig.Await(t, "the sale comes from the cache", func() bool {
				r.read(version)
				return r.loads.Swap(0) == 0
			})
		}
	})
}

func TestADamagedValueOrADeadCacheIsAMiss(t *testing.T) {
	onEach(t, func(t *testing.T, c Cache, server *rig.Service) {
		r, key := &reader{Cache: c, t: t}, c.key("sale", 1<<63-1)
		r.read(1)
		for _, damage := range []func([]byte) []byte{
			func(v []byte) []byte { return v[:3] },
			func(v []byte) []byte { return append([]byte{v[0], v[1], v[2] + 1}, v[3:]...) },
		} {
			old := c.get(t.Context(), key)[0]
			if swapped, err := c.swap(t.Context(), key, old, damage(old), time.Minute); !swapped {
				t.Fatal(err)
			}
			r.read(1)
			r.read(1)
		}
		r.expectLoads(3)
		server.Kill()
		r.read(1)
		r.expectLoads(1)
	})
}

func TestADeadLoadersLockEndsAndOnlyItsOwnerReleasesIt(t *testing.T) {
	onEach(t, func(t *testing.T, c Cache, _ *rig.Service) {
		lock := c.key("lock", 1<<63-1)
		locked, _ := c.swap(t.Context(), lock, nil, []byte("dead"), lockLife)
		released, _ := c.swap(t.Context(), lock, []byte("other"), nil, 0)
		if _, err := c.State(t.Context(), salecache.Version{Key: 1<<63 - 1}, nil); !locked || released || !errors.Is(err, salecache.ErrLoading) {
			t.Errorf("locked %t, released %t, and then %v", locked, released, err)
		}
		(&reader{Cache: c, t: t}).read(1)
		if left := c.get(t.Context(), lock)[0]; left != nil {
			t.Errorf("the lock is still %q", left)
		}
	})
}

func TestALateFlagDoesNotOverwriteANewer(t *testing.T) {
	onEach(t, func(t *testing.T, c Cache, _ *rig.Service) {
		for _, version := range []int64{2, 3, 1} {
			c.Announce(t.Context(), sale.Counts{Sale: 7, Version: version})
		}
		if flags := c.Flags(t.Context(), []sale.Key{6, 7}); len(flags) != 1 || flags[0].Version != 3 {
			t.Errorf("got %+v", flags)
		}
	})
}
