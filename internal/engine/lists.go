package engine

import (
	"context"

	"dibs/internal/admin"
	"dibs/internal/sale"
)

// AddUnits puts a list of units on sale, all or none. With dry it only counts.
func (e *Engine) AddUnits(ctx context.Context, id, item string, list sale.List, dry bool) (sale.Tally, error) {
	var tally sale.Tally
	_, err := e.edit(ctx, id, job{alone: true, item: item, labels: list.IDs()}, func(book *sale.Batch) (err error) {
		tally, err = book.AddUnits(item, list, dry)
		return err
	})
	return kept(&tally, err)
}

// kept returns what a job stored. After an error the job may still be running, so that is not read.
func kept[T any](result *T, err error) (none T, _ error) {
	if err != nil {
		return none, err
	}
	return *result, nil
}

// MakeCodes adds random codes to an item.
func (e *Engine) MakeCodes(ctx context.Context, id string, r sale.Restock) (sale.State, error) {
	return e.edit(ctx, id, job{alone: true, restockKey: r.Key}, func(book *sale.Batch) error { return book.MakeCodes(r) })
}

// Retire withholds a free unit, or puts it back.
func (e *Engine) Retire(ctx context.Context, id, item, label string, retired bool) (sale.Item, sale.Unit, error) {
	if err := sale.CheckLabel("label", label); err != nil {
		return sale.Item{}, sale.Unit{}, err
	}
	var unit sale.Unit
	state, err := e.edit(ctx, id, job{item: item, labels: []string{label}, takes: 1}, func(book *sale.Batch) (err error) {
		unit, err = book.Retire(item, label, retired)
		return err
	})
	if err != nil {
		return sale.Item{}, sale.Unit{}, err
	}
	return state.Sale.Items[unit.Item], unit, nil
}

// Units lists an item's units by label.
func (e *Engine) Units(ctx context.Context, s *sale.Sale, item int, page admin.TextPage) ([]*sale.Unit, error) {
	if err := page.Check("label"); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.Units(ctx, s.Key, item, page)
}

// AddMembers adds members to a sale's roster, all or none. With dry it only counts.
func (e *Engine) AddMembers(ctx context.Context, id string, members []sale.Member, dry bool) (sale.Tally, error) {
	j, tally := job{alone: true, members: make([]string, len(members))}, sale.Tally{}
	for i, m := range members {
		j.members[i] = m.Buyer
	}
	_, err := e.edit(ctx, id, j, func(book *sale.Batch) (err error) {
		tally, err = book.AddMembers(members, dry)
		return err
	})
	return kept(&tally, err)
}

// RenewCode gives a member a new code, which ends their tokens.
func (e *Engine) RenewCode(ctx context.Context, id, buyer string) (sale.Member, error) {
	var m sale.Member
	err := e.editMember(ctx, id, buyer, func(book *sale.Batch) (err error) {
		m, err = book.RenewCode(buyer)
		return err
	})
	return kept(&m, err)
}

// RemoveMember takes a member off the roster, which ends their tokens.
func (e *Engine) RemoveMember(ctx context.Context, id, buyer string) error {
	return e.editMember(ctx, id, buyer, func(book *sale.Batch) error { return book.RemoveMember(buyer) })
}

func (e *Engine) editMember(ctx context.Context, id, buyer string, edit func(*sale.Batch) error) error {
	if err := sale.CheckBuyer("buyer", buyer); err != nil {
		return err
	}
	_, err := e.edit(ctx, id, job{alone: true, members: []string{buyer}}, edit)
	return err
}

// Roster lists a sale's members by buyer.
func (e *Engine) Roster(ctx context.Context, s *sale.Sale, page admin.TextPage) ([]sale.Member, error) {
	if err := page.Check("buyer"); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.Roster(ctx, s.Key, page)
}

// Members reads those of some buyers who are on a sale's roster.
func (e *Engine) Members(ctx context.Context, s *sale.Sale, buyers []string) (map[string]sale.Member, error) {
	if s.Members == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.Members(ctx, s.Key, buyers)
}

// Member returns the roster's entry for a buyer, which is zero if there is none, and the pass that goes with it.
func (e *Engine) Member(ctx context.Context, id, buyer string) (m sale.Member, pass sale.TokenScope, err error) {
	m, err = atDesk(ctx, e, id, func(d *desk) (sale.Member, error) {
		if err := d.enter(); err != nil {
			return sale.Member{}, err
		}
		pass.Sale = d.state.Sale.Key
		d.mu.Unlock()
		m, err := e.member(ctx, d, pass.Sale, buyer)
		if err == nil && m.Buyer == "" && e.ledger.Shared() {
			_, err = e.reload(ctx, d, id) // the sale may have been made again on another node
		}
		return m, err
	})
	pass.CodeID = m.CodeID
	return m, pass, err
}

func (e *Engine) member(ctx context.Context, d *desk, key sale.Key, buyer string) (sale.Member, error) {
	return d.members.get(ctx, e, buyer, func(ctx context.Context, buyers []string) (map[string]sale.Member, error) {
		return e.ledger.Members(ctx, key, buyers)
	})
}

// checkRoster is for a request that no transaction sees. It refuses an ended token and, for a claim, an outsider.
func (e *Engine) checkRoster(ctx context.Context, d *desk, s *sale.Sale, r sale.Request, claiming bool) error {
	if !r.FromRoster() && (!claiming || !s.NeedsRoster(r.Identity)) {
		return nil
	}
	m, err := e.member(ctx, d, s.Key, r.Buyer)
	if err != nil {
		return err
	}
	_, err = s.CheckEligibility(r, sale.BuyerFacts{Member: m}, e.Now())
	if code := sale.CodeOf(err); code == sale.CodeUnauthorized || (claiming && code == sale.CodeNotEligible) {
		return err
	}
	return nil
}
