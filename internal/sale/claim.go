package sale

import "time"

// MaxClaimAge is how long a claim may wait before it is dropped undecided.
const MaxClaimAge = 60 * time.Second

// Request is what a buyer asks for.
type Request struct {
	Buyer    string
	Item     string // empty for a sale's only item
	Quantity int64
	Key      string // idempotency key, or empty
}

// Check refuses a request that no sale could grant.
func (r Request) Check() error {
	if r.Key != "" {
		if err := CheckKey(r.Key); err != nil {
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
	// Assigned marks an operator's claim, which ignores window and pause, and is never held.
	Assigned bool
}

// Outcome is the order that a request led to.
type Outcome struct {
	Order Order
	// Repeat says that the order existed already.
	Repeat bool
}

// Screen returns the refusal that a buyer with no order in the sale would get,
// or nil if their claim could win.
func (s State) Screen(r Request, now time.Time) error {
	item, err := s.Sale.pickItem(r.Item)
	if err != nil {
		return err
	}
	if err := s.Sale.checkWindow(now); err != nil {
		return err
	}
	if err := s.Sale.checkLimit(nil, r.Quantity); err != nil {
		return err
	}
	return s.Stock(item).check(r.Quantity)
}

// Claim grants a claim whole, recognises it as a repeat, or refuses it.
func (b *Book) Claim(c Claim) (Outcome, error) {
	item, err := b.Sale.pickItem(c.Item)
	if err != nil {
		return Outcome{}, err
	}
	c.Item = b.Sale.Items[item].ID
	history := b.orders[c.Buyer]
	if earlier, err := c.repeats(history); err != nil {
		return Outcome{}, err
	} else if earlier != nil {
		return Outcome{Order: *earlier, Repeat: true}, nil
	}
	if b.Now.Sub(c.ArrivedAt) > MaxClaimAge {
		return Outcome{}, ErrBusy
	}
	if !c.Assigned {
		if err := b.Sale.checkWindow(b.Now); err != nil {
			return Outcome{}, err
		}
	}
	if err := b.Sale.checkLimit(history, c.Quantity); err != nil {
		return Outcome{}, err
	}
	if len(history) >= MaxOrdersPerBuyer {
		return Outcome{}, Errorf(CodeLimitReached, "A buyer may make at most %d orders in one sale, ended ones included.", MaxOrdersPerBuyer)
	}
	if err := b.checkStock(item, c.Quantity); err != nil {
		return Outcome{}, err
	}
	amount := b.Sale.Items[item].Price * c.Quantity
	if amount > maxAmount {
		return Outcome{}, Invalid("quantity", "would make the amount too large; claim fewer at a time")
	}
	order := &Order{
		ID: c.ID, SaleID: b.Sale.ID, Item: c.Item, Buyer: c.Buyer, Key: c.Key, Quantity: c.Quantity,
		Amount: amount, Currency: b.Sale.Currency, Status: StatusConfirmed, Limit: b.Sale.Limit, CreatedAt: b.Now,
	}
	if b.Sale.HoldSeconds > 0 && !c.Assigned {
		order.Status, order.ExpiresAt = StatusHeld, b.Now.Truncate(time.Millisecond).Add(time.Duration(b.Sale.HoldSeconds)*time.Second)
	}
	b.add(order, item)
	return Outcome{Order: *order}, nil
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

func (s *Sale) pickItem(id string) (int, error) {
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

func (s *Sale) checkWindow(now time.Time) error {
	switch s.Phase(now) {
	case PhaseClosed:
		return errClosed
	case PhasePaused:
		return errPaused
	case PhaseUpcoming:
		return errNotOpen
	case PhaseOpen:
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
