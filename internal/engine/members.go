package engine

import (
	"context"

	"dibs/internal/sale"
)

// Member returns the member whom a typed id means, which is zero if there is none, and the scope of their tokens.
func (e *Engine) Member(ctx context.Context, saleID, buyer string) (sale.Member, sale.TokenScope, error) {
	var key sale.Key
	member, err := withSale(ctx, e, saleID, func(rt *saleRuntime) (sale.Member, error) {
		state, err := rt.entry.Use()
		if err != nil {
			return sale.Member{}, err
		}
		key = state.Sale.Key
		member, err := rt.findMember(ctx, buyer, sale.Meant)
		if err == nil && member.Buyer == "" && e.ledger.Shared() {
			// The sale may have been made again on another node.
			_, err = e.Cache.Reload(ctx, rt.entry, rt.id)
		}
		return member, err
	})
	return member, sale.TokenScope{Sale: key, CodeID: member.CodeID}, err
}

// findMember returns the member who has exactly this id, or else the one whom choose takes among its lookalikes.
func (rt *saleRuntime) findMember(ctx context.Context, id string, choose func(string, []sale.Member) sale.Member) (sale.Member, error) {
	member, err := rt.members.Get(ctx, id)
	if err != nil || member.Buyer != "" {
		return member, err
	}
	lookalikes, err := rt.lookalikes.Get(ctx, sale.LooseID(id))
	return choose(id, lookalikes), err
}

// MemberNamed returns the member whom a provider's id names, which is zero if there is none.
func (e *Engine) MemberNamed(ctx context.Context, saleID, id string) (sale.Member, error) {
	return withSale(ctx, e, saleID, func(rt *saleRuntime) (sale.Member, error) {
		return rt.findMember(ctx, id, sale.NamedByProvider)
	})
}

// MemberAt returns the member who has a parsed address, which is zero unless there is exactly one.
func (e *Engine) MemberAt(ctx context.Context, saleID, address string) (sale.Member, error) {
	return withSale(ctx, e, saleID, func(rt *saleRuntime) (sale.Member, error) {
		sharing, err := rt.mailboxes.Get(ctx, sale.Mailbox(address))
		return sale.AtAddress(address, sharing), err
	})
}
