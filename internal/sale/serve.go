package sale

import (
	"slices"
	"time"
)

const (
	// maxServed bounds the entries that one batch serves.
	maxServed = 1000
	// paceCredit is how much lost time the pace makes up for, since the line is served in steps.
	paceCredit = 200 * time.Millisecond
)

// Head asks for the first waiting entries of a group.
type Head struct {
	Item     int
	Quantity int64
	// After is a place that all of them come after.
	After, Count int64
}

// Heads returns the entries that Serve needs loaded.
func (s State) Heads(now time.Time) (heads []Head) {
	if s.undrawn() || s.Sale.Phase(now) != PhaseOpen {
		return nil
	}
	for item, line := range s.Line().Items {
		for _, g := range line.Buckets {
			if available := s.Stock(item).Available; g.Waiting > 0 && g.Quantity <= available {
				heads = append(heads, Head{item, g.Quantity, g.Ended.Last, available / g.Quantity})
			}
		}
	}
	budget := int64(maxServed)
	if s.Sale.Pace > 0 {
		budget = min(budget, 2+int64(s.Sale.Pace*paceCredit.Seconds()))
	}
	for i := range heads {
		heads[i].Count = min(heads[i].Count, budget, max(2, 2*maxServed/int64(len(heads))))
	}
	return heads
}

func (b *Batch) openLine(loaded Loaded) {
	b.entries, b.heads, b.noted, b.lots, b.seed = map[string][]*Entry{}, map[Head][]*Entry{}, map[*Entry]bool{}, loaded.DrawEntries, loaded.Seed
	for i := range loaded.Entries {
		e := &loaded.Entries[i]
		b.entries[e.Buyer] = append(b.entries[e.Buyer], e)
	}
	for i := range loaded.Heads {
		e := &loaded.Heads[i]
		if same := slices.IndexFunc(b.entries[e.Buyer], func(other *Entry) bool { return other.Number == e.Number }); same >= 0 {
			e = b.entries[e.Buyer][same]
		} else {
			b.entries[e.Buyer] = append(b.entries[e.Buyer], e)
		}
		at := Head{Item: e.Item, Quantity: e.Quantity}
		b.heads[at] = append(b.heads[at], e)
	}
	b.cut() // the sale may have closed since the last batch
}

// Serve grants orders to the first in the line, as far as stock and pace allow.
// One who asks for more than is free is passed over, and keeps their place.
func (b *Batch) Serve() {
	line := b.Line()
	for !b.undrawn() && b.Sale.Phase(b.Now) == PhaseOpen {
		e := b.first()
		if e == nil {
			return
		}
		due := later(later(line.Paced.Add(b.Sale.paceGap()), b.Now.Add(-paceCredit)), later(e.CreatedAt, b.Sale.OpensAt))
		if b.Sale.Pace > 0 && due.After(b.Now) {
			return
		}
		history, c := b.orders[e.Buyer], Claim{ID: e.ID, Request: Request{Identity: Identity{Buyer: e.Buyer}, Item: b.Sale.ItemID(e.Item), Key: e.Key, Quantity: e.Quantity}}
		if slices.ContainsFunc(history, func(order *Order) bool { return order.Key == c.Key }) {
			c.Key = "" // an operator has used it since
		}
		_, err := b.Sale.CheckEligibility(c.Request, b.factsOf(e.Buyer), b.Now)
		if err == nil {
			_, err = b.grant(c, e.Item, nil)
		}
		if err != nil {
			b.end(e, EntryLost, CodeOf(err))
			continue
		}
		b.end(e, EntryServed, "")
		if line.Items[e.Item].Serving = max(line.Items[e.Item].Serving, e.Position); b.Sale.Pace > 0 {
			line.Paced = due
		}
	}
}

// first returns the first entry that free units can serve, or nil if there is none or it may not have been loaded.
func (b *Batch) first() (first *Entry) {
	for item, line := range b.Line().Items {
		for _, g := range line.Buckets {
			if g.Waiting == 0 || g.Quantity > b.Lanes[0].Stock[item].Available {
				continue
			}
			at := Head{Item: item, Quantity: g.Quantity}
			for len(b.heads[at]) > 0 && b.heads[at][0].Status != EntryWaiting {
				b.heads[at] = b.heads[at][1:]
			}
			if len(b.heads[at]) == 0 {
				return nil
			}
			if e := b.heads[at][0]; first == nil || e.Place < first.Place {
				first = e
			}
		}
	}
	return first
}

// waitingEntry returns a buyer's place in the line, or nil.
func (b *Batch) waitingEntry(buyer string) *Entry {
	for _, e := range b.entries[buyer] {
		if e.Status == EntryWaiting {
			return e
		}
	}
	return nil
}

// rejoins recognises a claim of a buyer who is in the line, or was put there by this very claim.
func (b *Batch) rejoins(c Claim, item int) (*Entry, error) {
	e := b.waitingEntry(c.Buyer)
	switch {
	case e == nil && slices.ContainsFunc(b.entries[c.Buyer], func(e *Entry) bool { return e.ID == c.ID || (c.Relayed && c.ArrivedAt.Before(e.EndedAt)) }):
		return nil, ErrBusy
	case e == nil, e.Item == item && e.Quantity == c.Quantity && (c.Key == "" || c.Key == e.Key):
		return e, nil
	case c.Key != "" && c.Key == e.Key:
		return nil, errKeyReused
	}
	return nil, Refuse(CodeConflict, "line.joinedAlready")
}

// join puts a claim in the line. Before a draw, a buyer who left gets their number back.
func (b *Batch) join(c Claim, item int) (*Entry, error) {
	line, earlier := b.Line(), b.entries[c.Buyer]
	entrant := b.undrawn() && b.Now.Before(b.Sale.OpensAt)
	e := &Entry{Number: line.Entries + 1}
	switch {
	case c.Quantity > MaxUnitsPerOrder:
		return nil, RefuseField("quantity", "field.mostInLine", Int("most", MaxUnitsPerOrder))
	case entrant && len(earlier) > 0:
		e = earlier[len(earlier)-1]
	case len(earlier) >= MaxOrdersPerBuyer:
		return nil, Refuse(CodeLimitReached, "line.tooManyEntries", Int("most", MaxOrdersPerBuyer))
	case b.undrawn() && line.Entries >= MaxEntrants:
		return nil, Refuse(CodeSoldOut, "line.drawFull", Int("entries", MaxEntrants))
	default:
		line.Entries++
		b.entries[c.Buyer] = append(earlier, e)
		b.Changes.NewEntries, b.noted[e] = append(b.Changes.NewEntries, e), true
	}
	*e = Entry{Number: e.Number, ID: c.ID, Buyer: c.Buyer, Key: c.Key, Item: item, Quantity: c.Quantity, Status: EntryWaiting, Joined: b.Lanes[0].Serial, CreatedAt: b.Now}
	line.group(item, c.Quantity).Waiting++
	if entrant {
		line.Entrants = line.Entries
	} else if !b.undrawn() {
		line.Items[item].Positions++
		e.Place, e.Position = e.Number, line.Items[item].Positions
	}
	b.note(e)
	return e, nil
}

// note says that an entry has changed.
func (b *Batch) note(e *Entry) {
	if b.change(0); !b.noted[e] {
		b.Changes.UpdatedEntries, b.noted[e] = append(b.Changes.UpdatedEntries, e), true
	}
}

func (b *Batch) end(e *Entry, status EntryStatus, reason Code) {
	e.Status, e.Reason, e.EndedAt, e.Left = status, reason, b.Now, b.Lanes[0].Serial
	b.Line().group(e.Item, e.Quantity).Waiting--
	b.note(e)
}

// Leave takes a buyer out of the line, if they are in it.
func (b *Batch) Leave(who Identity) error {
	err := b.CheckToken(who)
	if e := b.waitingEntry(who.Buyer); err == nil && e != nil {
		b.end(e, EntryWithdrawn, "")
	}
	return err
}

// cut ends the entries that can no longer win. Those of a draw wait until it is made.
func (b *Batch) cut() {
	line := b.Line()
	if b.undrawn() || len(line.Items) == 0 {
		return
	}
	closed := b.Sale.Phase(b.Now) == PhaseClosed
	if b.Sale.Paused && !closed {
		return // the operator may be about to add stock
	}
	for item := range line.Items {
		stock := b.Stock(item)
		for i := range line.Items[item].Buckets {
			g, reason := &line.Items[item].Buckets[i], CodeClosed
			if !closed {
				reason = CodeOf(Stock{Available: stock.Available + stock.Held}.check(g.Quantity))
			}
			if g.Waiting > 0 && reason != "" && (closed || !b.Sale.Waitlist) {
				g.Waiting, g.Ended, b.NotifyPeers = 0, BulkEnd{g.Ended.Last, line.Entries, reason, b.change(0).Serial, b.Now}, true
			}
		}
	}
	for _, entries := range b.entries {
		for _, e := range entries {
			line.Resolve(e)
		}
	}
}
