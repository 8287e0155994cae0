package sale

import (
	"cmp"
	"slices"
	"time"
)

// MaxClaimAge is how long a claim may wait before it is dropped undecided.
const MaxClaimAge = 60 * time.Second

// Request is what a buyer asks for.
type Request struct {
	Identity
	Item string // empty for a sale's only item
	// Choices, unless it is nil, takes the place of Item: several, best first.
	Choices  []string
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
	return cmp.Or(CheckBuyer("buyer", r.Buyer), checkRange("quantity", r.Quantity, 1, MaxQuantity), r.checkChoices())
}

// Claim is a request with the id and the arrival time that it was given at the edge.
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
// or else what their claim could come to.
func (s State) Screen(r Request, facts BuyerFacts, now time.Time) (Prospect, error) {
	if err := s.Sale.checkToken(r.Identity, facts); err != nil {
		return Prospect{}, err
	}
	asked, err := s.Sale.choicesOf(r)
	if err != nil {
		return Prospect{}, err
	}
	if err := s.Sale.dropIneligible(&asked, r, facts, now); err != nil {
		return Prospect{}, err
	}
	prospect, err := s.prospectOf(&asked, r.Quantity, true)
	if err != nil && s.Sale.ReleaseIsDue(now) {
		return prospect, nil // The claim's own transaction will make the release.
	}
	return prospect, err
}

// Claim grants a claim whole, puts it in the line, recognises it as a repeat, or refuses it.
// The steps are in the order in which their refusals rank.
func (b *Batch) Claim(c Claim) (Outcome, error) {
	asked, err := b.claimedItems(c.Request)
	if err != nil {
		return Outcome{}, err
	}
	if c.Choices == nil {
		c.Item = b.Sale.ItemID(int(asked.items[0]))
	}

	// Repeats come before the window, the limit and the stock, so that a retry always finds what it won.
	order, err := c.repeatedOrder(b.orders[c.Buyer])
	if err != nil {
		return Outcome{}, err
	}
	if order != nil {
		return c.answerRepeat(order)
	}
	entry, err := b.repeatedEntry(c, &asked)
	if err != nil {
		return Outcome{}, err
	}
	if entry != nil {
		return Outcome{Receipt: b.Sale.receipt(entry)}, nil
	}

	if err := b.checkNewClaim(c, &asked); err != nil {
		return Outcome{}, err
	}
	return b.grantOrJoin(c, &asked)
}

// claimedItems finds a request's items. Its refusals hold even for a repeat.
func (b *Batch) claimedItems(r Request) (choices, error) {
	if err := b.CheckToken(r.Identity); err != nil {
		return choices{}, err
	}
	if b.Sale.Erased {
		return choices{}, errClosed
	}
	return b.Sale.choicesOf(r)
}

// checkNewClaim refuses a claim that is no repeat, for any reason but stock. It drops the choices that it may not have.
func (b *Batch) checkNewClaim(c Claim, asked *choices) error {
	// The sale may have changed since the claim was relayed. The node that admitted it then decides it.
	isMisplaced := c.Relayed && !b.Sale.MayBeRelayed()
	if isMisplaced || b.Now.Sub(c.ArrivedAt) > MaxClaimAge {
		return ErrBusy
	}
	facts := b.factsOf(c.Buyer)
	facts.ByOperator = c.Assigned
	if err := b.Sale.dropIneligible(asked, c.Request, facts, b.Now); err != nil {
		return err
	}
	if len(facts.Orders) >= MaxOrdersPerBuyer {
		return Refuse(CodeLimitReached, "claim.tooManyOrders", Int("most", MaxOrdersPerBuyer))
	}
	return nil
}

// grantOrJoin decides an eligible claim by the stock and the line.
func (b *Batch) grantOrJoin(c Claim, asked *choices) (Outcome, error) {
	named, err := b.namedUnit(int(asked.items[0]), c.Unit)
	if err != nil {
		return Outcome{}, err
	}
	prospect, err := b.prospectOf(asked, c.Quantity, !c.Assigned)
	if prospect.PassesOver && !b.hasAllLanes() {
		b.NeedsAllLanes = true
	}
	if err != nil {
		return Outcome{}, err
	}
	if c.Relayed && b.mayHaveBeenRefused(c) {
		return Outcome{}, ErrBusy
	}
	if prospect.Joins {
		return b.join(c, asked)
	}
	return b.grant(c, prospect.Item, named)
}

// namedUnit returns the free unit that an operator asks for, or nil if the label is empty.
func (b *Batch) namedUnit(item int, label string) (*Unit, error) {
	if label == "" {
		return nil, nil
	}
	unit, err := b.unownedUnit(item, label)
	if err != nil {
		return nil, err
	}
	if !unit.isFree() {
		return nil, Refuse(CodeConflict, "unit.withheld")
	}
	return unit, nil
}

// mayHaveBeenRefused reports whether an earlier delivery of a claim that can win now may have been refused.
// Its buyer may have heard that refusal, so the claim must not win after all.
func (b *Batch) mayHaveBeenRefused(c Claim) bool {
	arrival := c.ArrivedAt
	resumedSince := func(lane Lane) bool { return arrival.Before(lane.ResumedAt) }
	endedSince := func(order *Order) bool { return arrival.Before(order.EndedAt) }
	return b.Sale.Phase(arrival) == PhaseUpcoming ||
		slices.ContainsFunc(b.Lanes, resumedSince) ||
		slices.ContainsFunc(b.orders[c.Buyer], endedSince)
}

// amountFor returns the price of so many units, unless that is more than an order may cost.
func (i *Item) amountFor(quantity int64) (int64, error) {
	amount := i.Price * quantity
	if amount > maxAmount {
		return 0, RefuseField("quantity", "field.amountTooLarge")
	}
	return amount, nil
}

// grant makes the order of a claim for which there is stock.
func (b *Batch) grant(c Claim, item int, named *Unit) (Outcome, error) {
	amount, err := b.Sale.Items[item].amountFor(c.Quantity)
	if err != nil {
		return Outcome{}, err
	}
	order := &Order{
		ID:        c.ID,
		SaleID:    b.Sale.ID,
		Item:      b.Sale.ItemID(item),
		Buyer:     c.Buyer,
		Key:       c.Key,
		Quantity:  c.Quantity,
		Amount:    amount,
		Currency:  b.Sale.Currency,
		Status:    StatusConfirmed,
		Limit:     b.Sale.Limit,
		Assigned:  c.Assigned,
		CreatedAt: b.Now,
	}
	if len(b.Sale.Groups) > 0 {
		order.Groups = JoinCells(GroupIDs(b.Sale.groupsOf(b.Sale.membershipOf(c.Identity, b.factsOf(c.Buyer)))))
	}
	if b.Sale.HoldSeconds > 0 && !c.Assigned {
		hold := time.Duration(b.Sale.HoldSeconds) * time.Second
		order.Status = StatusHeld
		order.ExpiresAt = b.Now.Truncate(time.Millisecond).Add(hold)
	}
	b.addOrder(order, item, named)
	return Outcome{Order: *order}, nil
}
