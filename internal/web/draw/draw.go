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
func After(s *sale.Sale, seed sale.Seed, lots []sale.DrawEntry) Record {
	r := Before(s)
	r.Seed, r.EntriesHash = new(hex.EncodeToString(seed[:])), new(hex.EncodeToString(sale.HashDrawEntries(lots, s.ItemID)))
	slices.SortFunc(lots, func(a, b sale.DrawEntry) int { return int(a.Place - b.Place) })
	r.Entries = make([]DrawnEntry, len(lots))
	for i, lot := range lots {
		r.Entries[i] = DrawnEntry{lot.Number, s.ItemID(lot.Item), lot.Quantity, lot.Withdrawn}
	}
	return r
}

// Read reads a record.
func Read(file io.Reader) (r Record, err error) {
	switch err := json.NewDecoder(io.LimitReader(file, maxBytes)).Decode(&r); {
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
	if commitment = strings.ToLower(strings.TrimSpace(commitment)); commitment != "" && commitment != r.Commitment {
		return fmt.Errorf("the record's commitment is %q, which is not the one given", r.Commitment)
	}
	if r.Seed == nil || r.EntriesHash == nil {
		return errors.New("the draw has not been made yet; check again once the sale has opened")
	}
	seed, err := hex.DecodeString(*r.Seed)
	if err != nil || len(seed) != len(sale.Seed{}) || sale.Seed(seed).Commitment(r.Sale) != r.Commitment {
		return errors.New("the seed and the sale's id do not give the commitment, so one of the three was changed")
	}
	lots := make([]sale.DrawEntry, len(r.Entries))
	for i, e := range r.Entries {
		switch {
		case !sale.ValidID(e.Item):
			return fmt.Errorf("entry %d is for %q, which is no item's id", e.Number, e.Item)
		case e.Number < 1 || e.Number > int64(len(lots)):
		case lots[e.Number-1].Number != 0:
			return fmt.Errorf("entry %d is listed twice", e.Number)
		default:
			lots[e.Number-1] = sale.DrawEntry{Number: e.Number, Quantity: e.Quantity, Item: i}
		}
	}
	if missing := slices.IndexFunc(lots, func(lot sale.DrawEntry) bool { return lot.Number == 0 }); missing >= 0 {
		return fmt.Errorf("entry %d is missing", missing+1)
	}
	if hex.EncodeToString(sale.Seed(seed).Shuffle(lots, func(i int) string { return r.Entries[i].Item })) != *r.EntriesHash {
		return errors.New("the entries do not give entries_hash, so one was changed, added or left off the end")
	}
	for i, e := range r.Entries {
		if place := lots[e.Number-1].Place; place != int64(i)+1 {
			return fmt.Errorf("entry %d is listed in place %d, but the seed puts it in place %d", e.Number, i+1, place)
		}
	}
	return nil
}

// Describe says how an entry fared, or that the record lacks it.
func (r Record) Describe(number int64) (string, error) {
	at := slices.IndexFunc(r.Entries, func(e DrawnEntry) bool { return e.Number == number })
	if at < 0 {
		return "", fmt.Errorf("entry %d is not among the %d in the draw", number, len(r.Entries))
	}
	mine, position := r.Entries[at], 0
	if mine.Withdrawn {
		return fmt.Sprintf("Entry %d, for %d of %s, is marked as withdrawn.", number, mine.Quantity, mine.Item), nil
	}
	for _, e := range r.Entries[:at+1] {
		if e.Item == mine.Item && !e.Withdrawn {
			position++
		}
	}
	return fmt.Sprintf("Entry %d, for %d of %s, has position %d.", number, mine.Quantity, mine.Item, position), nil
}
