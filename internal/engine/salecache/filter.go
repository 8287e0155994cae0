package salecache

import "github.com/bits-and-blooms/bloom/v3"

const (
	firstLayer        = 8192
	falsePositiveRate = 0.0002 // This is for each layer.
)

// filter is a Bloom filter of buyers that grows with the sale, by adding ever
// larger layers. It takes 18 KB at first, then about 2 to 11 bytes a buyer, and never forgets one.
type filter struct {
	layers []*bloom.BloomFilter
	// room is how many more the last layer can take.
	room uint
}

func (f *filter) mayHave(buyer string) bool {
	for _, layer := range f.layers {
		if layer.TestString(buyer) {
			return true
		}
	}
	return false
}

func (f *filter) add(buyer string) {
	if f.room == 0 {
		f.room = firstLayer << (2 * len(f.layers))
		f.layers = append(f.layers, bloom.NewWithEstimates(f.room, falsePositiveRate))
	}
	f.layers[len(f.layers)-1].AddString(buyer)
	f.room--
}
