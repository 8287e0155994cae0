package memcached

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/bradfitz/gomemcache/memcache"
)

// memcached refuses an item over 1 MiB, so a large value is stored in pieces. Its own item then has their
// count in its flags, and the value's hash, which names them. So the pieces of two values never mix.
const (
	pieceSize = 500_000
	maxPieces = 256
)

var errTooLarge = errors.New("a sale is too large for the cache")

func (s *Store) pieceName(hash []byte, number uint32) string {
	return fmt.Sprintf("%spiece:%x:%d", s.prefix, hash, number)
}

// fill gives an item its value, and stores the pieces of a large one.
func (s *Store) fill(item *memcache.Item, value []byte) error {
	item.Flags = 0
	if len(value) <= pieceSize {
		item.Value = value
		return nil
	}
	if len(value) > maxPieces*pieceSize {
		return errTooLarge
	}
	hash := sha256.Sum256(value)
	item.Value = hash[:]
	for data := range slices.Chunk(value, pieceSize) {
		piece := memcache.Item{Key: s.pieceName(item.Value, item.Flags), Value: data, Expiration: item.Expiration}
		if err := s.client.Set(&piece); err != nil {
			return err
		}
		item.Flags++
	}
	return nil
}

// whole returns an item's value, which is never nil. If a piece was evicted it is empty, and so counts as damaged.
func (s *Store) whole(item *memcache.Item) ([]byte, error) {
	value := []byte{}
	inPieces := item.Flags > 0 && item.Flags <= maxPieces && len(item.Value) == sha256.Size
	if !inPieces {
		return append(value, item.Value...), nil
	}
	// Each is read by itself, because the client's timeout is for a whole call.
	for number := range item.Flags {
		piece, err := s.client.Get(s.pieceName(item.Value, number))
		if errors.Is(err, memcache.ErrCacheMiss) {
			return []byte{}, nil
		}
		if err != nil {
			return nil, err
		}
		value = append(value, piece.Value...)
	}
	return value, nil
}
