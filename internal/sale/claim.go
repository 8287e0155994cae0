package sale

import (
	"slices"
	"time"
)

// MaxClaimAge is how long a claim may wait before it is dropped undecided.
const MaxClaimAge = 60 * time.Second

// Request is what a buyer asks for.
type Request struct {
	Identity
	Item     string // empty for a sale's only item
	Quantity int64
	Key      string // idempotency key, or empty
	// Unit is the label that an operator asks for, or empty.
	Unit string
}

// Check refuses a request that no sale could grant.
func (r Request) Check() error {
	if r.Key != "" {
		if err := CheckKey(r.Key); err != nil {
			return err
		}
	}
	if r.Unit != "" {
		if err := CheckLabel("unit", r.Unit); err != nil {
			return err
		}
	}
	return first(CheckBuyer("buyer", r.Buyer), checkRange("quantity", r.Quantity, 1, MaxQuantity))
}

// Claim is a request as stamped at the edge.
type Claim struct {
	Request
	// ID becomes the order's id, so a claim that is delivered twice cannot buy twice.
	ID        string
	ArrivedAt time.Time
	// Assigned marks an operator's claim, which ignores window, pause and roster, and is never held.
	Assigned bool
	// Relayed marks one that came through a queue which may deliver it again after it was refused.
	Relayed bool
}

// Outcome is the order that a request led to.
type Outcome struct {
	Order Order
	// Repeat says that the order existed already.
	Repeat bool
	// Receipt, unless it is nil, takes the order's place: the request is in the line.
	Receipt *Receipt
}

// Screen returns the refusal that a buyer with no order in the sale would get,
// or nil if their claim could win.
func (s State) Screen(r Request, now time.Time) error {
	item, err := s.Sale.itemFor(r)
	if err != nil {
		return err
	}
	if err := s.checkWindow(now); err != nil {
		return err
	}
	if err := s.Sale.checkLimit(nil, r.Quantity); err != nil {
		return err
	}
	if s.Joins(item, r.Quantity) {
		return nil
	}
	return s.Stock(item).check(r.Quantity)
}

// Claim grants a claim whole, puts it in the line, recognises it as a repeat, or refuses it.
func (b *Batch) Claim(c Claim) (Outcome, error) {
	if err := b.CheckToken(c.Identity); err != nil {
		return Outcome{}, err
	}
	if b.Sale.Erased {
		return Outcome{}, errClosed
	}
	item, err := b.Sale.itemFor(c.Request)
	if err != nil {
		return Outcome{}, err
	}
	c.Item = b.Sale.Items[item].ID
	history := b.orders[c.Buyer]
	if earlier, err := c.repeats(history); err != nil {
		return Outcome{}, err
	} else if earlier != nil && c.Unit != "" && earlier.Status.Live() && string(earlier.Units) != c.Unit {
		return Outcome{}, Errorf(CodeConflict, "This buyer has order %s, for another unit. Swap that, or send a new Idempotency-Key.", earlier.ID)
	} else if earlier != nil {
		return Outcome{Order: *earlier, Repeat: earlier.ID != c.ID || !earlier.Status.Live()}, nil
	}
	if !c.Assigned {
		if e, err := b.rejoins(c, item); err != nil {
			return Outcome{}, err
		} else if e != nil {
			return Outcome{Receipt: b.Sale.receipt(e)}, nil
		}
	}
	if b.Now.Sub(c.ArrivedAt) > MaxClaimAge {
		return Outcome{}, ErrBusy
	}
	if !c.Assigned {
		if err := first(b.Sale.CheckAudience(b.members[c.Buyer]), b.checkWindow(b.Now)); err != nil {
			return Outcome{}, err
		}
	}
	if err := b.Sale.checkLimit(history, c.Quantity); err != nil {
		return Outcome{}, err
	}
	if len(history) >= MaxOrdersPerBuyer {
		return Outcome{}, Errorf(CodeLimitReached, "A buyer may make at most %d orders in one sale, ended ones included.", MaxOrdersPerBuyer)
	}
	var named *Unit
	if c.Unit != "" {
		if named, err = b.unowned(item, c.Unit); err != nil {
			return Outcome{}, err
		} else if named.SortKey == 0 {
			return Outcome{}, Errorf(CodeConflict, "That unit is withheld. Put it back on sale first.")
		}
	}
	joins := !c.Assigned && b.Joins(item, c.Quantity)
	if !joins {
		if err := b.checkStock(item, c.Quantity); err != nil {
			return Outcome{}, err
		}
	}
	if c.Relayed && b.resumedSince(c.ArrivedAt, history) {
		return Outcome{}, ErrBusy
	}
	if !joins {
		return b.grant(c, item, named)
	}
	e, err := b.join(c, item)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Receipt: b.Sale.receipt(e)}, nil
}

// grant makes the order of a claim for which there is stock.
func (b *Batch) grant(c Claim, item int, named *Unit) (Outcome, error) {
	amount := b.Sale.Items[item].Price * c.Quantity
	if amount > maxAmount {
		return Outcome{}, Invalid("quantity", "would make the amount too large; claim fewer at a time")
	}
	order := &Order{
		ID: c.ID, SaleID: b.Sale.ID, Item: b.Sale.ItemID(item), Assigned: c.Assigned, Buyer: c.Buyer, Key: c.Key, Quantity: c.Quantity,
		Amount: amount, Currency: b.Sale.Currency, Status: StatusConfirmed, Limit: b.Sale.Limit, CreatedAt: b.Now,
	}
	if b.Sale.HoldSeconds > 0 && !c.Assigned {
		order.Status, order.ExpiresAt = StatusHeld, b.Now.Truncate(time.Millisecond).Add(time.Duration(b.Sale.HoldSeconds)*time.Second)
	}
	b.add(order, item, named)
	return Outcome{Order: *order}, nil
}

// resumedSince reports whether a claim that can win now may have been refused since it arrived.
func (b *Batch) resumedSince(arrival time.Time, history []*Order) bool {
	return b.Sale.Phase(arrival) == PhaseUpcoming ||
		slices.ContainsFunc(b.Lanes, func(lane Lane) bool { return arrival.Before(lane.ResumedAt) }) ||
		slices.ContainsFunc(history, func(order *Order) bool { return arrival.Before(order.EndedAt) })
}

// repeats finds the order, among the buyer's, that the claim asks for again.
func (c *Claim) repeats(history []*Order) (*Order, error) {
	var same, other *Order
	for _, order := range history {
		switch {
		case order.ID == c.ID:
			return order, nil
		case c.Key != "":
			if order.Key != c.Key {
				continue
			}
			if order.Item != c.Item || order.Quantity != c.Quantity {
				return nil, errKeyReused
			}
			return order, nil
		case order.Item != c.Item || (!order.Status.Live() && !order.EndedAt.After(c.ArrivedAt)):
		case order.Quantity != c.Quantity:
			other = order
		case same == nil || order.Status.Live():
			same = order
		}
	}
	if same == nil && other != nil {
		return nil, Errorf(CodeConflict, "This buyer has an order for %d of this item. To make another, send an Idempotency-Key.", other.Quantity)
	}
	return same, nil
}

// itemFor returns the index of a request's item, if the request suits its kind.
func (s *Sale) itemFor(r Request) (int, error) {
	item, err := s.PickItem(r.Item)
	switch kind := s.Items[item].Kind; {
	case err != nil:
		return 0, err
	case r.Unit != "" && (kind != KindNumbered || r.Quantity != 1):
		return 0, Invalid("unit", "is only for one unit of a numbered item")
	case kind.Listed() && r.Quantity > MaxUnitsPerOrder:
		return 0, Invalid("quantity", "may be at most %d for this item", MaxUnitsPerOrder)
	}
	return item, nil
}

// PickItem returns the index of the item with an id, or with none of the only item.
func (s *Sale) PickItem(id string) (int, error) {
	if id == "" {
		if len(s.Items) > 1 {
			return 0, Invalid("item", "is required, because this sale has several")
		}
		return 0, nil
	}
	if item := s.ItemIndex(id); item >= 0 {
		return item, nil
	}
	return 0, Invalid("item", "must be the id of one of this sale's items")
}

func (s State) checkWindow(now time.Time) error {
	switch s.Sale.Phase(now) {
	case PhaseClosed:
		return errClosed
	case PhasePaused:
		return errPaused
	case PhaseUpcoming:
		return errNotOpen
	case PhaseEntry, PhaseOpen:
	}
	return nil
}

func (s *Sale) checkLimit(history []*Order, quantity int64) error {
	var owned int64
	for _, order := range history {
		if order.Status.Live() {
			owned += order.Quantity
		}
	}
	if owned+quantity > s.Limit {
		return Errorf(CodeLimitReached, "The limit is %d per buyer; this buyer has %d and asked for %d.", s.Limit, owned, quantity)
	}
	return nil
}

func (s Stock) check(quantity int64) error {
	switch {
	case s.Available >= quantity:
		return nil
	case s.Available > 0:
		return Errorf(CodeNotEnough, "Only %d left. Ask for fewer.", s.Available)
	case s.Held > 0:
		return errMayReturn
	default:
		return errSoldOut
	}
}
