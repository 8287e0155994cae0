package check

import (
	"slices"
	"time"

	"dibs/internal/tools/client"
)

// Rules are an item's own. Their zero value allows everything.
type Rules struct {
	MembersOnly bool
	Limit       int64
	// Its slot is from Opens to Closes. The operator had taken the closing time away by Reopened, and began to at Reopening.
	Opens, Closes, Reopening, Reopened time.Time
}

// asked returns the items that a claim names, best first.
func (c *Call) asked() []string {
	if c.Choices != nil {
		return c.Choices
	}
	return []string{c.Item}
}

func (c *Call) asksFor(item string) bool { return slices.Contains(c.asked(), item) }

func (k *checker) isFor(buyer, item string) bool {
	return !k.Rules[item].MembersOnly || k.Members[buyer]
}

// opening returns when a buyer may start to claim an item.
func (k *checker) opening(buyer, item string) time.Time {
	opening := k.Opens
	if k.Members[buyer] && !k.MembersOpen.IsZero() {
		opening = k.MembersOpen
	}
	if slot := k.Rules[item].Opens; slot.After(opening) {
		return slot
	}
	return opening
}

// mayHaveOwned adds up the buyer's orders that can have been live during a call, for an item or, with "", for any.
func (k *checker) mayHaveOwned(c *Call, item string) (units int64) {
	for _, o := range k.owned[c.Buyer] {
		if (item == "" || o.Item == item) && o.mayHaveBeen(c, func(then client.Order) bool { return live(then.Status) }) {
			units += o.Quantity
		}
	}
	return units
}

// hasClosed counts the closing time itself as closed. An event's time is cut to the millisecond, so it can be just that.
func hasClosed(closing, at time.Time) bool { return !closing.IsZero() && !at.Before(closing) }

// reasons says, by code, which refusals of one item can have been true during a call. Stock is not among them.
func (k *checker) reasons(c *Call, item string) map[string]bool {
	rules := k.Rules[item]
	slotWasClosed := hasClosed(rules.Closes, c.Heard) && c.Sent.Before(rules.Reopened)
	pastItemLimit := rules.Limit > 0 && k.mayHaveOwned(c, item)+c.Quantity > rules.Limit
	return map[string]bool{
		"not_eligible":  !k.isFor(c.Buyer, item),
		"not_open":      c.Sent.Before(k.opening(c.Buyer, item)),
		"closed":        hasClosed(k.Closing, c.Heard) || slotWasClosed,
		"paused":        c.Heard.After(k.Pausing) && c.Sent.Before(k.Resumed),
		"limit_reached": k.mayHaveOwned(c, "")+c.Quantity > k.Limit || pastItemLimit,
	}
}

// mayBeBarred reports whether anything but stock can have kept a buyer from one choice, and not from the others.
func (k *checker) mayBeBarred(c *Call, item string) bool {
	reasons := k.reasons(c, item)
	return reasons["not_eligible"] || reasons["not_open"] || reasons["closed"] || reasons["limit_reached"]
}

// ordersKeptTheRules holds that each order was for its buyer's groups, and was made while they could claim its item.
func (k *checker) ordersKeptTheRules() {
	for _, o := range k.orders {
		if len(o.events) == 0 {
			continue
		}
		rules, at := k.Rules[o.Item], o.events[0].At
		afterSlot := hasClosed(rules.Closes, at) && at.Add(slack).Before(rules.Reopening)
		switch {
		case !k.isFor(o.Buyer, o.Item):
			k.breach(NoOversell, o.Buyer, "order %s is for an item of another group", o.ID)
		case at.Before(k.opening(o.Buyer, o.Item)):
			k.breach(NoOversell, o.Buyer, "order %s was made before their opening", o.ID)
		case afterSlot:
			k.breach(NoOversell, o.Buyer, "order %s was made after its slot", o.ID)
		}
	}
}

// bestChoicesWereGiven holds that each choice above an order's item was short of stock, or barred, when it was made.
// A buyer ranks the same way in all their claims.
func (k *checker) bestChoicesWereGiven(levels map[string][]level) {
	for _, o := range k.orders {
		calls := k.calls[o.Buyer]
		first := slices.IndexFunc(calls, func(c *Call) bool { return c.Kind == Claim && c.asksFor(o.Item) })
		if first < 0 || len(o.events) == 0 {
			continue
		}
		claim, made := calls[first], o.events[0].At
		before := &Call{Buyer: o.Buyer, Quantity: o.Quantity, Sent: made, Heard: made}
		if claim.Sent.Before(made) {
			before.Sent = claim.Sent // An entry may have lost a choice at any time since it joined.
		}
		if len(k.owned[o.Buyer]) > 1 {
			before.Heard = made.Add(slack) // Their other order may be of the same transaction.
		}
		for _, better := range claim.asked()[:slices.Index(claim.asked(), o.Item)] {
			if !k.mayBeBarred(before, better) && hadStock(levels[better], o.Quantity, made, made.Add(slack)) {
				k.breach(NoUndersell, o.Buyer, "order %s is for %s, while their better choice %s had stock; its rules are %+v",
					o.ID, o.Item, better, k.Rules[better])
			}
		}
	}
}
