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
	for i, name := range names {
		if item := items[name]; item != nil {
			values[i] = append([]byte{}, item.Value...)
		}
	}
	return values, err
}

// Swap implements cache.Store.
func (s *Store) Swap(_ context.Context, key string, old, value []byte, life time.Duration) (bool, error) {
	item, write := &memcache.Item{Key: s.prefix + key}, s.client.Add
	var err error
	if old != nil {
		if item, err = s.client.Get(item.Key); err == nil && !bytes.Equal(item.Value, old) {
			return false, nil
		}
		write = s.client.CompareAndSwap
	}
	if err == nil {
		if item.Value, item.Expiration = value, int32(life.Seconds()); value == nil {
			item.Expiration = -1 // there is no other way to delete on a condition
		}
		err = write(item)
	}
	if errors.Is(err, memcache.ErrCacheMiss) || errors.Is(err, memcache.ErrNotStored) || errors.Is(err, memcache.ErrCASConflict) {
		return false, nil
	}
	return err == nil, err
}
