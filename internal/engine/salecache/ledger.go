package salecache

import (
	"errors"

	"dibs/internal/sale"
)

// Version tells whether a sale changed, or was replaced by another with its id.
type Version struct {
	Key    sale.Key
	Number int64
}

// Listing is a sale's entry in the catalog. Serials rise in the order of commits.
type Listing struct {
	ID     string
	Serial int64
}

// ErrLoading says that another node is loading the sale, and that it is worth asking again.
var ErrLoading = errors.New("another node is loading the sale")
