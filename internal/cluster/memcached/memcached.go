// Package memcached keeps the shared cache on a memcached server.
package memcached

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
)

// Address is a server's host and port. It is looked up with each new connection.
type Address string

// ParseAddress reads memcache://host:port.
func ParseAddress(address string) (Address, error) {
	address = strings.TrimSuffix(strings.TrimSpace(address), "/")
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || address != "memcache://"+u.Host {
		return "", errors.New("must look like memcache://host:11211; leave it out to use --redis")
	}
	return Address(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "11211"))), nil
}

// Network implements net.Addr.
func (Address) Network() string  { return "tcp" }
func (a Address) String() string { return string(a) }

// PickServer implements memcache.ServerSelector.
func (a Address) PickServer(string) (net.Addr, error) { return a, nil }

// Each implements memcache.ServerSelector.
func (a Address) Each(visit func(net.Addr) error) error { return visit(a) }

// Store implements cache.Store. The client has a timeout of its own, and takes no context.
type Store struct {
	client *memcache.Client
	prefix string
}

// New connects when it is first used. The ledger's identity keeps installations apart.
func New(address Address, ledger string) *Store {
	client := memcache.NewFromSelector(address)
	client.Timeout = 300 * time.Millisecond
	return &Store{client, "dibs:" + ledger + ":"}
}

// Close drops the idle connections.
func (s *Store) Close() { _ = s.client.Close() }

// Get implements cache.Store.
func (s *Store) Get(_ context.Context, keys ...string) ([][]byte, error) {
	names, values := make([]string, len(keys)), make([][]byte, len(keys))
	for i, key := range keys {
		names[i] = s.prefix + key
	}
	items, err := s.client.GetMulti(names)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		if item := items[name]; item != nil {
			if values[i], err = s.whole(item); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// Swap implements cache.Store.
func (s *Store) Swap(_ context.Context, key string, old, value []byte, life time.Duration) (bool, error) {
	err := s.swap(s.prefix+key, old, value, int32(life.Seconds()))
	for _, lostRace := range []error{memcache.ErrCacheMiss, memcache.ErrNotStored, memcache.ErrCASConflict} {
		if errors.Is(err, lostRace) {
			return false, nil
		}
	}
	return err == nil, err
}

func (s *Store) swap(name string, old, value []byte, seconds int32) (err error) {
	item, write := &memcache.Item{Key: name}, s.client.Add
	if old != nil {
		write = s.client.CompareAndSwap
		if item, err = s.itemHolding(name, old); err != nil {
			return err
		}
	}
	item.Expiration = seconds
	if value == nil {
		item.Expiration = -1 // there is no other way to delete on a condition
	}
	if err := s.fill(item, value); err != nil {
		return err
	}
	return write(item)
}

// itemHolding reads an item, which must have a value.
func (s *Store) itemHolding(name string, value []byte) (*memcache.Item, error) {
	item, err := s.client.Get(name)
	if err != nil {
		return nil, err
	}
	stored, err := s.whole(item)
	if err == nil && !bytes.Equal(stored, value) {
		return nil, memcache.ErrCASConflict
	}
	return item, err
}
