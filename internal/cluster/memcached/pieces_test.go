package memcached

import (
	"bytes"
	"crypto/sha256"
	"testing"
	"time"

	"dibs/test/rig"
)

func TestAValueThatLostAPieceIsEmptyAndCanBeReplaced(t *testing.T) {
	server, err := rig.Memcached(t.Context())
	rig.Need(t, err)
	t.Cleanup(server.Remove)
	s := New(Address(server.Address), "one")
	s.client.Timeout = rig.Patience
	t.Cleanup(s.Close)
	expect := func(want []byte) {
		t.Helper()
		got, err := s.Get(t.Context(), "sale")
		if err != nil || got[0] == nil || !bytes.Equal(got[0], want) {
			t.Fatalf("did not get the %d bytes: %v", len(want), err)
		}
	}
	swap := func(old, value []byte) {
		t.Helper()
		if swapped, err := s.Swap(t.Context(), "sale", old, value, time.Minute); !swapped {
			t.Fatalf("it was not swapped: %v", err)
		}
		expect(value)
	}
	large := bytes.Repeat([]byte("1234567"), 300_000)
	swap(nil, large)
	hash := sha256.Sum256(large)
	rig.Need(t, s.client.Delete(s.pieceName(hash[:], 2)))
	expect(nil)
	swap([]byte{}, large)
	swap(large, []byte("small"))
}
