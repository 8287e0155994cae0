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
	ID       string
	Buyer    string
	Key      string
	Item     int
	Quantity int64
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
	Item                       string
	// Commitment is empty for a sale with no draw.
	Commitment string
}

func (s *Sale) receipt(e *Entry) *Receipt {
	r := &Receipt{Number: e.Number, Position: e.Position, Quantity: e.Quantity, Item: s.ItemID(e.Item)}
	if s.hasDraw() {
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

// Bucket is the entries for one quantity of an item. They are served strictly in order.
type Bucket struct {
	Quantity int64   `json:"quantity"`
	Waiting  int64   `json:"waiting,omitzero"`
	Ended    BulkEnd `json:"cut,omitzero"`
}

// bucketKey names a bucket within its sale.
type bucketKey struct {
	item     int
	quantity int64
}

// BulkEnd ends all of a bucket's waiting entries at once, however many, with no row written.
type BulkEnd struct {
	// It ended those with numbers above From, and up to Last. An earlier BulkEnd ended any below.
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

// bucket returns the bucket for a quantity of an item, which it makes if need be.
func (l *Line) bucket(item int, quantity int64) *Bucket {
	for len(l.Items) <= item {
		l.Items = append(l.Items, ItemLine{})
	}
	itemLine := &l.Items[item]
	n, found := slices.BinarySearchFunc(itemLine.Buckets, quantity, func(bucket Bucket, quantity int64) int {
		return cmp.Compare(bucket.Quantity, quantity)
	})
	if !found {
		itemLine.Buckets = slices.Insert(itemLine.Buckets, n, Bucket{Quantity: quantity})
	}
	return &itemLine.Buckets[n]
}

// nextPosition gives out the next position in an item's part of the line.
func (l *Line) nextPosition(item int) int64 {
	l.Items[item].Positions++
	return l.Items[item].Positions
}

// Resolve marks a stored entry as lost if a BulkEnd has ended it.
func (l *Line) Resolve(e *Entry) {
	if e.Status != EntryWaiting {
		return
	}
	for _, bucket := range l.Item(e.Item).Buckets {
		if bucket.Quantity == e.Quantity && e.Number <= bucket.Ended.Last {
			bucket.Ended.apply(e)
			return
		}
	}
}

func (end BulkEnd) apply(e *Entry) {
	e.Status = EntryLost
	e.Reason = end.Reason
	e.EndedAt = end.At
	if e.Number > end.From {
		e.Left = end.Serial
	} else {
		e.Left = e.Joined // The serial of the earlier BulkEnd is not kept.
	}
}

// Waiting counts the entries that wait for any item.
func (l *Line) Waiting() (count int64) {
	for _, item := range l.Items {
		for _, bucket := range item.Buckets {
			count += bucket.Waiting
		}
	}
	return count
}

// HasLine reports whether the terms can put a claim in the line.
func (t *Terms) HasLine() bool { return t.hasDraw() || t.Pace > 0 || t.Waitlist }

// Line returns the sale's line. Only a sale with one lane has anything in it.
func (s State) Line() *Line { return &s.Lanes[0].Line }

// awaitsDraw reports whether there is a draw still to be made.
func (s State) awaitsDraw() bool { return s.Sale.hasDraw() && !s.Line().Drawn }

// DrawIsDue reports whether the draw should be made now.
func (s State) DrawIsDue(now time.Time) bool { return s.awaitsDraw() && !now.Before(s.Sale.OpensAt) }

// lineDemand adds up the quantities of the waiting entries that an item's free units could each serve.
func (s State) lineDemand(item int) (units int64) {
	for _, bucket := range s.Line().Item(item).Buckets {
		if bucket.Quantity <= s.Stock(item).Available {
			units += bucket.Quantity * bucket.Waiting
		}
	}
	return units
}

// Joins reports whether an eligible claim goes into the line, and is neither granted nor refused.
func (s State) Joins(item int, quantity int64) bool {
	stock := s.Stock(item)
	couldEverWin := s.Sale.Waitlist || stock.Available+stock.Held >= quantity
	switch {
	case s.Sale.Lanes > 1:
		return false
	case s.awaitsDraw():
		return true
	case !couldEverWin:
		return false
	case s.Sale.Pace > 0:
		return true
	case s.lineDemand(item) > 0:
		return true // Nobody overtakes an entry that the free units could serve.
	default:
		return stock.Available < quantity && s.Sale.HasLine()
	}
}

// LineDue returns when the line next needs work that no request will bring about, or the zero time.
func (s State) LineDue() time.Time {
	line := s.Line()
	if s.awaitsDraw() {
		return s.Sale.OpensAt
	}
	if line.Waiting() == 0 {
		return time.Time{}
	}
	due := later(s.Sale.OpensAt, line.Paced.Add(s.Sale.paceGap()))
	if s.Sale.Paused || s.Sale.closedAt(due) || !s.canServeAnEntry() {
		return s.Sale.ClosesAt
	}
	return due
}

func (s State) canServeAnEntry() bool {
	for item := range s.Line().Items {
		if s.lineDemand(item) > 0 {
			return true
		}
	}
	return false
}

// paceGap is the time between two orders at the pace.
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
