package sale

import (
	"cmp"
	"slices"
	"time"
)

// EntryStatus is where an entry stands.
type EntryStatus string

// The statuses of an entry.
const (
	EntryWaiting   EntryStatus = "waiting"
	EntryServed    EntryStatus = "served"
	EntryWithdrawn EntryStatus = "withdrawn"
	EntryLost      EntryStatus = "lost"
)

// Entry is a claim in the line.
type Entry struct {
	Number int64
	// ID is its claim's, and becomes its order's.
	ID, Buyer, Key string
	Item           int
	Quantity       int64
	// Place orders all of a sale's entries, and Position counts those of an item. Both are 0 until a draw.
	Place, Position int64
	// Status may still say waiting for one that a BulkEnd has ended; see Line.Resolve.
	Status EntryStatus
	Reason Code
	// Joined and Left are the lane's serial at those moments, which lets the audit order them among the orders.
	Joined, Left       int64
	CreatedAt, EndedAt time.Time
}

// Order returns the id of the entry's order, if it has one.
func (e Entry) Order() string {
	if e.Status == EntryServed {
		return e.ID
	}
	return ""
}

// Receipt is what a buyer is told of their entry.
type Receipt struct {
	Number, Position, Quantity int64
	// Commitment is empty for a sale with no draw.
	Item, Commitment string
}

func (s *Sale) receipt(e *Entry) *Receipt {
	r := &Receipt{Number: e.Number, Position: e.Position, Quantity: e.Quantity, Item: s.ItemID(e.Item)}
	if !s.EntryOpensAt.IsZero() {
		r.Commitment = s.Commitment
	}
	return r
}

// Line is what the rules need to know of a sale's entries without reading them. It is stored as JSON.
type Line struct {
	// Entries is the last number given, and Entrants the last that takes part in the draw.
	Entries  int64 `json:"entries,omitzero"`
	Entrants int64 `json:"entrants,omitzero"`
	Drawn    bool  `json:"drawn,omitzero"`
	// Paced is the time at which the pace allowed the last order.
	Paced time.Time `json:"paced,omitzero"`
	// Items is indexed like Sale.Items, and may be shorter.
	Items []ItemLine `json:"items,omitzero"`
}

// ItemLine is an item's part of a line.
type ItemLine struct {
	// Positions is the last position given, and Serving the highest served.
	Positions int64    `json:"positions,omitzero"`
	Serving   int64    `json:"serving,omitzero"`
	Buckets   []Bucket `json:"groups,omitzero"`
}

// Bucket is the entries for one quantity of an item. None of them ever passes another.
type Bucket struct {
	Quantity int64   `json:"quantity"`
	Waiting  int64   `json:"waiting,omitzero"`
	Ended    BulkEnd `json:"cut,omitzero"`
}

// BulkEnd ends all of a group's waiting entries at once, however many, with no row written.
type BulkEnd struct {
	// It ended those with numbers above From, and up to Last. An earlier cut ended any below.
	From   int64     `json:"from,omitzero"`
	Last   int64     `json:"last"`
	Reason Code      `json:"reason"`
	Serial int64     `json:"serial"`
	At     time.Time `json:"at"`
}

// Item returns an item's part.
func (l *Line) Item(item int) ItemLine {
	if item < len(l.Items) {
		return l.Items[item]
	}
	return ItemLine{}
}

// group returns the group for a quantity of an item, which it makes if need be.
func (l *Line) group(item int, quantity int64) *Bucket {
	l.Items = append(l.Items, make([]ItemLine, max(0, item+1-len(l.Items)))...)
	groups := &l.Items[item].Buckets
	n, found := slices.BinarySearchFunc(*groups, quantity, func(g Bucket, quantity int64) int { return cmp.Compare(g.Quantity, quantity) })
	if !found {
		*groups = slices.Insert(*groups, n, Bucket{Quantity: quantity})
	}
	return &(*groups)[n]
}

// Resolve brings a stored entry up to date with the cuts.
func (l *Line) Resolve(e *Entry) {
	for _, g := range l.Item(e.Item).Buckets {
		if e.Status == EntryWaiting && g.Quantity == e.Quantity && e.Number <= g.Ended.Last {
			e.Status, e.Reason, e.EndedAt, e.Left = EntryLost, g.Ended.Reason, g.Ended.At, e.Joined
			if e.Number > g.Ended.From {
				e.Left = g.Ended.Serial
			}
		}
	}
}

// Waiting counts the entries that wait for any item.
func (l *Line) Waiting() (count int64) {
	for _, item := range l.Items {
		for _, g := range item.Buckets {
			count += g.Waiting
		}
	}
	return count
}

// HasLine reports whether the terms can put a claim in the line.
func (t *Terms) HasLine() bool { return !t.EntryOpensAt.IsZero() || t.Pace > 0 || t.Waitlist }

// Line returns the sale's line. Only a sale with one lane has anything in it.
func (s State) Line() *Line { return &s.Lanes[0].Line }

// undrawn reports whether there is a draw still to be made.
func (s State) undrawn() bool { return !s.Sale.EntryOpensAt.IsZero() && !s.Line().Drawn }

// DrawIsDue reports whether the draw should be made now.
func (s State) DrawIsDue(now time.Time) bool { return s.undrawn() && !now.Before(s.Sale.OpensAt) }

// wanted adds up the entries that an item's free units could each serve.
func (s State) wanted(item int) (units int64) {
	for _, g := range s.Line().Item(item).Buckets {
		if g.Quantity <= s.Stock(item).Available {
			units += g.Quantity * g.Waiting
		}
	}
	return units
}

// Joins reports whether a claim that passes the window and the limit goes into the line, and is neither granted nor refused.
func (s State) Joins(item int, quantity int64) bool {
	stock := s.Stock(item)
	switch {
	case s.Sale.Lanes > 1:
		return false
	case s.undrawn():
		return true
	case !s.Sale.Waitlist && stock.Available+stock.Held < quantity:
		return false
	case s.Sale.Pace > 0 || s.wanted(item) > 0:
		return true
	default:
		return stock.Available < quantity && s.Sale.HasLine()
	}
}

// LineDue returns when the line next needs work that no request will bring about, or the zero time.
func (s State) LineDue() time.Time {
	line := s.Line()
	switch {
	case s.undrawn():
		return s.Sale.OpensAt
	case line.Waiting() == 0:
		return time.Time{}
	}
	for item := range line.Items {
		if !s.Sale.Paused && s.wanted(item) > 0 {
			due := later(s.Sale.OpensAt, line.Paced.Add(s.Sale.paceGap()))
			if s.Sale.ClosesAt.IsZero() || due.Before(s.Sale.ClosesAt) {
				return due
			}
		}
	}
	return s.Sale.ClosesAt
}

func (t *Terms) paceGap() time.Duration {
	if t.Pace == 0 {
		return 0
	}
	return time.Duration(float64(time.Second) / t.Pace)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
