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
func (s State) Screen(r Request, facts BuyerFacts, now time.Time) error {
	item, err := s.Sale.CheckEligibility(r, facts, now)
	if err != nil {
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
		return Outcome{}, Refuse(CodeConflict, "claim.otherUnit", Text("order", earlier.ID))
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
	facts := b.factsOf(c.Buyer)
	facts.ByOperator = c.Assigned
	if _, err := b.Sale.CheckEligibility(c.Request, facts, b.Now); err != nil {
		return Outcome{}, err
	}
	if len(history) >= MaxOrdersPerBuyer {
		return Outcome{}, Refuse(CodeLimitReached, "claim.tooManyOrders", Int("most", MaxOrdersPerBuyer))
	}
	var named *Unit
	if c.Unit != "" {
		if named, err = b.unowned(item, c.Unit); err != nil {
			return Outcome{}, err
		} else if named.SortKey == 0 {
			return Outcome{}, Refuse(CodeConflict, "unit.withheld")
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
		return Outcome{}, RefuseField("quantity", "field.amountTooLarge")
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
		return nil, Refuse(CodeConflict, "claim.needsKey", Int("quantity", other.Quantity))
	}
	return same, nil
}

func (s Stock) check(quantity int64) error {
	switch {
	case s.Available >= quantity:
		return nil
	case s.Available > 0:
		return Refuse(CodeNotEnough, "claim.notEnough", Int("left", s.Available))
	case s.Held > 0:
		return errMayReturn
	default:
		return errSoldOut
	}
}
