package redis

import (
	"crypto/sha256"
	"encoding/gob"
	"strconv"
	"strings"

	"dibs/internal/engine"
	"dibs/internal/sale"
)

// printSize is the length of a claim's print, which the scripts know too.
const printSize = 16

// printOf is the same for claims that differ only in their stamp.
func printOf(c sale.Claim) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{
		c.Buyer, c.Key, c.Item, strconv.FormatInt(c.Quantity, 10), strconv.FormatInt(int64(c.Pass.Sale), 10), strconv.FormatInt(c.Pass.Stamp, 10),
	}, "\n")))
	return "." + string(sum[:printSize-1]) // the dot keeps it apart from the index's other fields
}

// verdict answers every claim with a print.
type verdict struct {
	Print  string
	Result engine.Result
}

// encode and decode use gob, which lets nodes of different versions differ in their fields.
func encode[T []sale.Claim | []verdict](value T) string {
	var data strings.Builder
	_ = gob.NewEncoder(&data).Encode(value) // these always encode
	return data.String()
}

func decode[T []sale.Claim | []verdict](data string) (value T, err error) {
	err = gob.NewDecoder(strings.NewReader(data)).Decode(&value)
	return value, err
}
