// Package draw has the public record of a draw, and checks one with no ledger.
package draw

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"dibs/internal/sale"
)

// maxBytes is room for the largest draw, however it is indented.
const maxBytes = 1 << 30

// Record is a draw as it is published. The last three are null until it is made.
type Record struct {
	Algorithm   string       `json:"algorithm" enum:"dibs-draw-v1"`
	Sale        string       `json:"sale"`
	Commitment  string       `json:"commitment"`
	Seed        *string      `json:"seed"`
	EntriesHash *string      `json:"entries_hash"`
	Entries     []DrawnEntry `json:"entries" doc:"In drawn order."`
}

// DrawnEntry names no buyer.
type DrawnEntry struct {
	Number    int64  `json:"number"`
	Item      string `json:"item"`
	Quantity  int64  `json:"quantity"`
	Withdrawn bool   `json:"withdrawn"`
}

// Before is the record of a draw that is still to be made.
func Before(s *sale.Sale) Record {
	return Record{Algorithm: sale.DrawAlgorithm, Sale: s.ID, Commitment: s.Commitment}
}

// After is the record of one that has been. It has the order that is stored, so that checking it checks the ledger.
func After(s *sale.Sale, seed sale.Seed, entries []sale.DrawEntry) Record {
	r := Before(s)
	r.Seed = new(hex.EncodeToString(seed[:]))
	r.EntriesHash = new(hex.EncodeToString(sale.HashDrawEntries(entries, s.ItemID)))
	slices.SortFunc(entries, func(a, b sale.DrawEntry) int { return int(a.Place - b.Place) })
	r.Entries = make([]DrawnEntry, len(entries))
	for i, e := range entries {
		r.Entries[i] = DrawnEntry{e.Number, s.ItemID(e.Item), e.Quantity, e.Withdrawn}
	}
	return r
}

// Read reads a record.
func Read(file io.Reader) (r Record, err error) {
	err = json.NewDecoder(io.LimitReader(file, maxBytes)).Decode(&r)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return r, errors.New("the record is cut short; download it again")
	case err != nil:
		return r, fmt.Errorf("this is not the record of a draw (%w)", err)
	case r.Algorithm != sale.DrawAlgorithm:
		return r, fmt.Errorf("this is not the record of a draw by %s", sale.DrawAlgorithm)
	}
	return r, nil
}

// Verify recomputes a draw, and says what differs. A commitment that is given must be the record's.
func (r Record) Verify(commitment string) error {
	commitment = strings.ToLower(strings.TrimSpace(commitment))
	if commitment != "" && commitment != r.Commitment {
		return fmt.Errorf("the record's commitment is %q, which is not the one given", r.Commitment)
	}
	if r.Seed == nil || r.EntriesHash == nil {
		return errors.New("the draw has not been made yet; check again once the sale has opened")
	}
	seed, err := hex.DecodeString(*r.Seed)
	if err != nil || len(seed) != len(sale.Seed{}) || sale.Seed(seed).Commitment(r.Sale) != r.Commitment {
		return errors.New("the seed and the sale's id do not give the commitment, so one of the three was changed")
	}
	entries, err := r.entriesByNumber()
	if err != nil {
		return err
	}
	itemID := func(i int) string { return r.Entries[i].Item }
	hash := sale.Seed(seed).Shuffle(entries, itemID)
	if hex.EncodeToString(hash) != *r.EntriesHash {
		return errors.New("the entries do not give entries_hash, so one was changed, added or left off the end")
	}
	for i, e := range r.Entries {
		if place := entries[e.Number-1].Place; place != int64(i)+1 {
			return fmt.Errorf("entry %d is listed in place %d, but the seed puts it in place %d", e.Number, i+1, place)
		}
	}
	return nil
}

// entriesByNumber returns the entries as they were before the draw. The Item of each is its index in the record.
func (r Record) entriesByNumber() ([]sale.DrawEntry, error) {
	entries := make([]sale.DrawEntry, len(r.Entries))
	for i, e := range r.Entries {
		if !sale.ValidID(e.Item) {
			return nil, fmt.Errorf("entry %d is for %q, which is no item's id", e.Number, e.Item)
		}
		if e.Number < 1 || e.Number > int64(len(entries)) {
			continue // This leaves a gap, which is reported below.
		}
		if entries[e.Number-1].Number != 0 {
			return nil, fmt.Errorf("entry %d is listed twice", e.Number)
		}
		entries[e.Number-1] = sale.DrawEntry{Number: e.Number, Quantity: e.Quantity, Item: i}
	}
	for i, e := range entries {
		if e.Number == 0 {
			return nil, fmt.Errorf("entry %d is missing", i+1)
		}
	}
	return entries, nil
}

// Describe says how an entry fared, or that the record lacks it.
func (r Record) Describe(number int64) (string, error) {
	at := slices.IndexFunc(r.Entries, func(e DrawnEntry) bool { return e.Number == number })
	if at < 0 {
		return "", fmt.Errorf("entry %d is not among the %d in the draw", number, len(r.Entries))
	}
	mine := r.Entries[at]
	if mine.Withdrawn {
		return fmt.Sprintf("Entry %d, for %d of %s, is marked as withdrawn.", number, mine.Quantity, mine.Item), nil
	}
	position := 0
	for _, e := range r.Entries[:at+1] {
		if e.Item == mine.Item && !e.Withdrawn {
			position++
		}
	}
	return fmt.Sprintf("Entry %d, for %d of %s, has position %d.", number, mine.Quantity, mine.Item, position), nil
}
