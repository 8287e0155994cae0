package sale

import "hash/fnv"

// MaxLanes is the most lanes that a sale may have.
const MaxLanes = 64

// HomeLane returns the lane that guards a buyer's orders: the 32-bit FNV-1a of
// the id, modulo the lane count. Stored orders depend on it, so it never changes.
func (s *Sale) HomeLane(buyer string) int {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(buyer))
	return int(int64(hash.Sum32()) % int64(s.Lanes))
}

// share is a lane's part of some units that are divided evenly.
func (s *Sale) share(units int64, lane int) int64 {
	return (units + int64(s.Lanes-1-lane)) / int64(s.Lanes)
}

// checkStock says why the locked lanes together cannot give so many of an item.
func (b *Batch) checkStock(item int, quantity int64) error {
	err := b.Stock(item).check(quantity)
	b.NeedsAllLanes = b.NeedsAllLanes || (err != nil && len(b.Lanes) < b.Sale.Lanes)
	return err
}

// evenOut needs every lane. It shares out afresh the free
// units of each item that a lane has run out of, and after an edit of all items.
func (b *Batch) evenOut() {
	if len(b.Lanes) < b.Sale.Lanes {
		return
	}
	for item := range b.Sale.Items {
		if b.Sale.Items[item].Kind.Listed() {
			continue // moving them would rewrite their rows, so they are fetched when needed
		}
		uneven := b.Changes.Edited
		for _, lane := range b.Lanes {
			uneven = uneven || lane.Stock[item].Available <= 0
		}
		available := b.Stock(item).Available
		for _, lane := range b.Lanes {
			if share := b.Sale.share(available, lane.Number); uneven && lane.Stock[item].Available != share {
				b.refill(lane.Number, item).Available = share
			}
		}
	}
}
