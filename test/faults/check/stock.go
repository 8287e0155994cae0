package check

import (
	"slices"
	"time"
)

// move is a change in the units of an item that are off sale.
type move struct {
	Event
	units int64
}

// moves goes through the feed. A code that was shown stays off sale.
func (k *checker) moves(visit func(m move, was string)) {
	status := map[string]string{}
	for _, e := range k.Events {
		m, was := move{Event: e}, status[e.Order.ID]
		switch status[e.Order.ID] = e.Order.Status; {
		case live(e.Order.Status) && !live(was):
			m.units = e.Order.Quantity
		case !live(e.Order.Status) && live(was) && (!k.Codes || was != "confirmed"):
			m.units = -e.Order.Quantity
		}
		visit(m, was)
	}
}

// supplied is the most of an item that can have been added by a time.
func (k *checker) supplied(item string, by time.Time) (units int64) {
	for _, s := range k.Supply {
		if s.Item == item && s.Sent.Before(by.Add(slack)) {
			units += s.Units
		}
	}
	return units
}

// unitsHaveOneOwner holds at every event, and at the end every unit must have been sold.
func (k *checker) unitsHaveOneOwner() {
	taken, had, owners, units := map[string]int64{}, map[string]int64{}, map[string]string{}, map[string][]string{}
	k.moves(func(m move, was string) {
		o := m.Order
		taken[o.Item] += m.units
		if m.units > 0 && taken[o.Item] > k.supplied(o.Item, m.At) {
			k.breach(NoOversell, o.Buyer, "order %s made %d of %d %s", o.ID, taken[o.Item], k.supplied(o.Item, m.At), o.Item)
		}
		if stored := k.orders[o.ID]; was == "" && stored != nil && stored.Key == "" && had[o.Buyer+" "+o.Item] > 0 {
			k.breach(SafeRetries, o.Buyer, "a claim with no key made order %s beside a live one", o.ID)
		}
		for _, key := range []string{o.Buyer, o.Buyer + " " + o.Item} {
			if live(was) {
				had[key] -= o.Quantity
			}
			if live(o.Status) {
				had[key] += o.Quantity
			}
		}
		if had[o.Buyer] > k.Limit {
			k.breach(NoOversell, o.Buyer, "order %s gave them %d units, with a limit of %d", o.ID, had[o.Buyer], k.Limit)
		}
		if ofItem, limit := had[o.Buyer+" "+o.Item], k.Rules[o.Item].Limit; limit > 0 && ofItem > limit {
			k.breach(NoOversell, o.Buyer, "order %s gave them %d of an item whose own limit is %d", o.ID, ofItem, limit)
		}
		for _, label := range units[o.ID] {
			if !k.Codes {
				delete(owners, label)
			}
		}
		units[o.ID] = labels(m.Event)
		showsUnits := (k.Numbered && live(o.Status)) || (k.Codes && o.Status == "confirmed")
		var wantUnits int64
		if showsUnits {
			wantUnits = o.Quantity
		}
		if int64(len(units[o.ID])) != wantUnits {
			k.breach(NoOversell, o.Buyer, "order %s is %s with the units %q", o.ID, o.Status, o.Units)
		}
		for _, label := range units[o.ID] {
			if other := owners[label]; other != "" && other != o.ID {
				k.breach(NoOversell, o.Buyer, "orders %s and %s were both given %s", other, o.ID, label)
			}
			owners[label] = o.ID
		}
	})
	for _, s := range k.Supply {
		if total := k.supplied(s.Item, time.Now()); taken[s.Item] < total {
			k.breach(NoUndersell, "", "only %d of %d %s could be sold", taken[s.Item], total, s.Item)
			return
		}
	}
}

// ordersWereAskedFor finds, for each order, a claim that was not refused. One claim accounts for one order.
func (k *checker) ordersWereAskedFor() {
	for buyer, orders := range k.owned {
		open := slices.Clone(k.calls[buyer])
		for _, o := range orders {
			i := slices.IndexFunc(open, func(c *Call) bool { return c.Kind == Claim && c.Status == 201 && c.gave(o) })
			if i < 0 {
				i = slices.IndexFunc(open, func(c *Call) bool {
					mayHaveWon := c.mayHaveWonUnheard() || (c.Status == 200 && c.gave(o))
					return c.Kind == Claim && mayHaveWon && c.asksFor(o.Item) && c.Quantity == o.Quantity && c.Key == o.Key
				})
			}
			if i < 0 {
				k.breach(NoUndersell, buyer, "order %s came of a claim that was refused, or was a repeat", o.ID)
				continue
			}
			open = slices.Delete(open, i, i+1)
		}
	}
}

// refusalHadItsReason checks the refusals that are not about stock.
func (k *checker) refusalHadItsReason(c *Call) {
	if c.Kind != Claim || (c.Status != 409 && c.Status != 403) {
		return
	}
	otherClaim := slices.ContainsFunc(k.calls[c.Buyer], func(other *Call) bool { return other.Kind == Claim && other.Key != c.Key })
	// The refusal is the first choice's, and none of the others may have been allowed.
	wasAllowed := func(item string) bool { return !k.mayBeBarred(c, item) && !k.reasons(c, item)["paused"] }
	hadReason := k.reasons(c, c.asked()[0])[c.Code] && !slices.ContainsFunc(c.asked(), wasAllowed)
	if !hadReason && !map[string]bool{"sold_out": true, "not_enough": true, "conflict": otherClaim && len(k.Entrants) > 0}[c.Code] {
		k.breach(NoUndersell, c.Buyer, "there was no reason for this refusal: %s", c)
	}
}

// level is the fewest units of an item that can have been free, from a time on.
type level struct {
	from time.Time
	free int64
}

// levels gives the server every doubt: a unit is taken from the start of its
// transaction, and is back only once the feed has said so. It allows no time beyond that.
func (k *checker) levels() map[string][]level {
	levels := map[string][]level{}
	for _, s := range k.Supply {
		levels[s.Item] = append(levels[s.Item], level{s.Heard, s.Units})
	}
	k.moves(func(m move, _ string) {
		if m.units > 0 {
			levels[m.Order.Item] = append(levels[m.Order.Item], level{m.At.Add(-slack), -m.units})
		} else if m.units < 0 {
			levels[m.Order.Item] = append(levels[m.Order.Item], level{m.Seen, -m.units})
		}
	})
	for _, steps := range levels {
		slices.SortFunc(steps, func(a, b level) int { return a.from.Compare(b.from) })
		for i := 1; i < len(steps); i++ {
			steps[i].free += steps[i-1].free
		}
	}
	return levels
}

// hadStock reports whether so many units were certainly free for all of a time.
func hadStock(steps []level, quantity int64, from, until time.Time) bool {
	i, _ := slices.BinarySearchFunc(steps, from, func(l level, t time.Time) int { return l.from.Compare(t) })
	if i == 0 {
		return false // Nothing is known to have been supplied by then.
	}
	for i--; i < len(steps) && steps[i].free >= quantity && steps[i].from.Before(until); {
		i++
	}
	return i == len(steps) || steps[i].from.After(until)
}

func (k *checker) refusalsWereTrue(levels map[string][]level) {
	for _, c := range k.Calls {
		if c.Kind != Claim || (c.Code != "sold_out" && c.Code != "not_enough") {
			continue
		}
		for _, item := range c.asked() {
			isExcused := c.Choices != nil && k.mayBeBarred(c, item)
			if !isExcused && hadStock(levels[item], c.Quantity, c.Sent, c.Heard) {
				k.breach(NoUndersell, c.Buyer, "they heard %s while there was stock of %s: %s", c.Code, item, c)
			}
		}
	}
}
