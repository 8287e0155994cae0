package sale

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
)

// DrawAlgorithm names the construction, which is public and so never changes.
const DrawAlgorithm = "dibs-draw-v1"

// Seed decides a draw. It is a secret until then.
type Seed [32]byte

// Commitment binds a sale to its seed, without showing it.
func (s Seed) Commitment(saleID string) string {
	sum := sha256.Sum256([]byte(DrawAlgorithm + "\n" + saleID + "\n" + hex.EncodeToString(s[:])))
	return hex.EncodeToString(sum[:])
}

// DrawEntry is as little of an entry as a draw needs, since it needs them all at once.
type DrawEntry struct {
	Number, Quantity int64
	Item             int
	Withdrawn        bool
	Place, Position  int64
}

// HashDrawEntries hashes a row of "number,item,quantity" for each entry. They must be in the order of their numbers.
func HashDrawEntries(entries []DrawEntry, itemID func(int) string) []byte {
	hash := sha256.New()
	var row []byte
	for _, e := range entries {
		row = strconv.AppendInt(row[:0], e.Number, 10)
		row = append(row, ',')
		row = append(row, itemID(e.Item)...)
		row = append(row, ',')
		row = strconv.AppendInt(row, e.Quantity, 10)
		row = append(row, '\n')
		hash.Write(row)
	}
	return hash.Sum(nil)
}

// Shuffle gives each entry its place, and returns their hash. They must be in the order of their numbers.
// An entry ranks by the HMAC, under the seed, of that hash and its number.
func (s Seed) Shuffle(entries []DrawEntry, itemID func(int) string) []byte {
	type rank struct {
		key   [sha256.Size]byte
		index int
	}
	entriesHash := HashDrawEntries(entries, itemID)
	mac := hmac.New(sha256.New, s[:])
	ranks := make([]rank, len(entries))
	var message []byte
	for i, e := range entries {
		message = append(message[:0], entriesHash...)
		message = binary.BigEndian.AppendUint64(message, uint64(e.Number)) //nolint:gosec // only its bytes matter
		mac.Reset()
		mac.Write(message)
		mac.Sum(ranks[i].key[:0])
		ranks[i].index = i
	}
	slices.SortFunc(ranks, func(a, b rank) int { return bytes.Compare(a.key[:], b.key[:]) })
	for i, r := range ranks {
		entries[r.index].Place = int64(i) + 1
	}
	return entriesHash
}

// Draw shuffles the entrants, if that is due, and puts later arrivals behind them. It needs a batch of its own.
func (b *Batch) Draw() {
	if !b.DrawIsDue(b.Now) {
		return
	}
	line := b.Line()
	entries := b.drawEntries
	if int64(len(entries)) != line.Entries {
		b.Damaged = true
		return
	}
	b.seed.Shuffle(entries[:line.Entrants], b.Sale.ItemID)
	byPlace := make([]*DrawEntry, len(entries))
	for i := range entries {
		e := &entries[i]
		if e.Place == 0 {
			e.Place = e.Number // It arrived after the opening.
		}
		byPlace[e.Place-1] = e
	}
	for _, e := range byPlace {
		if !e.Withdrawn {
			e.Position = line.nextPosition(e.Item)
		}
	}
	b.changeLane(0).Line.Drawn = true
	b.Changes.DrawEntries = entries
	b.NotifyPeers = true
}
