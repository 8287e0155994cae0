package sale

// Counts is a sale's stock at one version. As a signal between nodes it is only
// a hint: what a node does rests on the ledger.
type Counts struct {
	SaleID  string
	Sale    Key
	Version int64
	Lanes   int
	Drawn   bool
	Items   []ItemCount
}

// ItemCount is an item's part in Counts.
type ItemCount struct {
	ID              string
	Available, Held int64
	// Serving is the highest position in the line that has been served.
	Serving int64
}

// Counts sums up a state that has all its lanes.
func (s State) Counts() Counts {
	counts := Counts{
		SaleID:  s.Sale.ID,
		Sale:    s.Sale.Key,
		Version: s.Version(),
		Lanes:   s.Sale.Lanes,
		Drawn:   s.Line().Drawn,
	}
	for i, item := range s.Sale.Items {
		stock := s.Stock(i)
		counts.Items = append(counts.Items, ItemCount{
			ID:        item.ID,
			Available: stock.Available,
			Held:      stock.Held,
			Serving:   s.Line().Item(i).Serving,
		})
	}
	return counts
}
