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
	// Choices is nil unless the sale is ranked, and then begins with Item. Dropped has a bit set for the rank of
	// each that the buyer may not have.
	Choices []int
	Dropped uint16
	// Groups has the ids of those that the buyer was in when they joined, and Priority the highest of theirs.
	Groups   Cells
	Priority int64
	// Place orders all of a sale's entries, and Position counts those of an item. Both are 0 until a draw.
	Place, Position int64
	// Status may still say waiting for one that a BulkEnd has ended; see Line.Resolve.
	Status EntryStatus
	Reason Code
	// Joined and Left are the lane's serial at those moments, which lets the audit order them among the orders.
	Joined, Left       int64
	CreatedAt, EndedAt time.Time
}

// Asked returns the items that the entry named, best first.
func (e *Entry) Asked() []int {
	if e.Choices == nil {
		return []int{e.Item}
	}
	return e.Choices
}

// wanted yields the rank and the index of each item that the entry can still be given.
func (e *Entry) wanted(yield func(rank, item int) bool) {
	for rank, item := range e.Asked() {
		if e.Dropped&(1<<rank) == 0 && !yield(rank, item) {
			return
		}
	}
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
	// Choices is nil unless the sale is ranked.
	Choices  []string
	Priority int64
	// Commitment is empty for a sale with no draw.
	Commitment string
}

func (s *Sale) receipt(e *Entry) *Receipt {
	r := &Receipt{Number: e.Number, Position: e.Position, Quantity: e.Quantity, Item: s.ItemID(e.Item)}
	r.Choices = s.ItemIDs(e.Choices)
	r.Priority = e.Priority
	if s.HasDraw() {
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
	// Seal is set when the entries of a draw with a beacon have closed.
	Seal *Seal `json:"seal,omitzero"`
	// Surplus is how many more the buckets count than there are waiting entries, since a ranked one is in several.
	Surplus int64 `json:"surplus,omitzero"`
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
	// Passed is, in a ranked sale, a place that all its waiting entries come after.
	Passed int64 `json:"passed,omitzero"`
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

// buckets yields each bucket with the index of its item.
func (l *Line) buckets(yield func(item int, bucket *Bucket) bool) {
	for item := range l.Items {
		for i := range l.Items[item].Buckets {
			if !yield(item, &l.Items[item].Buckets[i]) {
				return
			}
		}
	}
}

func (l ItemLine) hasWaiting() bool {
	return slices.ContainsFunc(l.Buckets, func(bucket Bucket) bool { return bucket.Waiting > 0 })
}

// countIn adds a new entry to the bucket of each item that it wants.
func (l *Line) countIn(e *Entry) {
	l.Surplus--
	for _, item := range e.wanted {
		bucket := l.bucket(item, e.Quantity)
		if bucket.Waiting == 0 && e.Choices != nil {
			bucket.Passed = max(0, e.Place-1)
		}
		bucket.Waiting++
		l.Surplus++
	}
}

// countOut is the reverse of countIn.
func (l *Line) countOut(e *Entry) {
	l.Surplus++
	for _, item := range e.wanted {
		l.bucket(item, e.Quantity).Waiting--
		l.Surplus--
	}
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
	return count - l.Surplus
}

// HasLine reports whether the terms can put a claim in the line.
func (t *Terms) HasLine() bool { return t.HasDraw() || t.Pace > 0 || t.Waitlist }

// Line returns the sale's line. Only a sale with one lane has anything in it.
func (s State) Line() *Line { return &s.Lanes[0].Line }

// awaitsDraw reports whether there is a draw still to be made.
func (s State) awaitsDraw() bool { return s.Sale.HasDraw() && !s.Line().Drawn }

// DrawIsLate reports whether entry has ended, and the draw is still to be made.
func (s State) DrawIsLate(now time.Time) bool { return s.awaitsDraw() && !now.Before(s.Sale.OpensAt) }

// DrawIsDue reports whether the draw should take its next step now.
func (s State) DrawIsDue(now time.Time) bool { return s.DrawIsLate(now) && !s.AwaitsBeacon() }

// lineDemand adds up the quantities of the waiting entries that an item's free units could each serve.
func (s State) lineDemand(item int) (units int64) {
	for _, bucket := range s.Line().Item(item).Buckets {
		if bucket.canBeServed(s.Stock(item).Available) {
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

// Due returns when the sale next needs work that no request will bring about, or the zero time.
func (s State) Due() time.Time {
	if s.AwaitsBeacon() {
		return earlier(s.Sale.RoundTime(), s.Sale.ReleaseDue())
	}
	return earlier(s.LineDue(), s.Sale.ReleaseDue())
}

// WorkIsDue reports whether the line or a release needs a batch now.
func (s State) WorkIsDue(now time.Time) bool {
	return hasCome(s.LineDue(), now) || s.Sale.ReleaseIsDue(now)
}

// LineDue returns when the line next needs a batch, or the zero time.
func (s State) LineDue() time.Time {
	line := s.Line()
	switch {
	case s.AwaitsBeacon():
		return time.Time{}
	case s.awaitsDraw():
		return s.Sale.OpensAt
	case line.Waiting() == 0:
		return time.Time{}
	case s.Sale.Paused:
		return s.Sale.ClosesAt
	}
	due := s.Sale.ClosesAt
	for item, itemLine := range line.Items {
		if itemLine.hasWaiting() {
			due = earlier(due, s.Sale.Items[item].ClosesAt)
		}
	}
	if s.canServeAnEntry() {
		due = earlier(due, later(s.Sale.FirstOpening(), line.Paced.Add(s.Sale.paceGap())))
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

// leftBeforeDraw tells such an entry by its position, which the draw would have given it. The store's query of a
// draw's entries says the same.
func (e *Entry) leftBeforeDraw() bool { return e.Status == EntryWithdrawn && e.Position == 0 }
