package sale

import (
	"bytes"
	"cmp"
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

// HashDrawEntries takes lots in the order of their numbers.
func HashDrawEntries(lots []DrawEntry, itemID func(int) string) []byte {
	hash := sha256.New()
	var line []byte
	for _, lot := range lots {
		line = append(append(strconv.AppendInt(line[:0], lot.Number, 10), ','), itemID(lot.Item)...)
		line = append(strconv.AppendInt(append(line, ','), lot.Quantity, 10), '\n')
		hash.Write(line)
	}
	return hash.Sum(nil)
}

// Shuffle gives each of some lots, which are in the order of their numbers, its place. It returns their hash.
func (s Seed) Shuffle(lots []DrawEntry, itemID func(int) string) []byte {
	var line []byte
	type ticket struct {
		key [sha256.Size]byte
		lot int
	}
	sum, mac, tickets := HashDrawEntries(lots, itemID), hmac.New(sha256.New, s[:]), make([]ticket, len(lots))
	for i, lot := range lots {
		line = binary.BigEndian.AppendUint64(append(line[:0], sum...), uint64(lot.Number)) //nolint:gosec // its bytes
		mac.Reset()
		mac.Write(line)
		mac.Sum(tickets[i].key[:0])
		tickets[i].lot = i
	}
	slices.SortFunc(tickets, func(a, b ticket) int { return bytes.Compare(a.key[:], b.key[:]) })
	for place, t := range tickets {
		lots[t.lot].Place = int64(place) + 1
	}
	return sum
}

// ItemID returns the id of the item at an index.
func (s *Sale) ItemID(item int) string { return s.Items[item].ID }

// Draw shuffles the entrants, if that is due, and puts later arrivals behind them. It needs a batch of its own.
func (b *Batch) Draw() {
	line, lots := b.Line(), b.lots
	if !b.DrawIsDue(b.Now) {
		return
	}
	if b.Damaged = int64(len(lots)) != line.Entries; b.Damaged {
		return
	}
	b.seed.Shuffle(lots[:line.Entrants], b.Sale.ItemID)
	inOrder := make([]*DrawEntry, len(lots))
	for i := range lots {
		lots[i].Place = cmp.Or(lots[i].Place, lots[i].Number)
		inOrder[lots[i].Place-1] = &lots[i]
	}
	for _, lot := range inOrder {
		if !lot.Withdrawn {
			line.Items[lot.Item].Positions++
			lot.Position = line.Items[lot.Item].Positions
		}
	}
	b.change(0).Line.Drawn, b.Changes.DrawEntries, b.NotifyPeers = true, lots, true
}
