package admin

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"dibs/internal/engine"
	"dibs/internal/sale"
)

type searchLedger interface {
	directoryLedger
	// OrdersPaidBy lists the ids of a sale's orders that have a payment with a reference.
	OrdersPaidBy(ctx context.Context, key sale.Key, ref string) ([]string, error)
	// BuyersSignedInWith lists those whose login gave an address.
	BuyersSignedInWith(ctx context.Context, key sale.Key, address string, limit int) ([]string, error)
	// SaleNames lists every sale, by id.
	SaleNames(ctx context.Context) ([]SaleName, error)
}

// SaleName is enough of a sale to list it, and to write its times.
type SaleName struct{ ID, Title, TimeZone string }

// SaleNames lists the sales whose id and title have every word of a text. An empty text lists them all.
func (a *Admin) SaleNames(ctx context.Context, text string) ([]SaleName, error) {
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	names, err := a.ledger.SaleNames(ctx)
	words := searchWords(text)
	differs := func(name SaleName) bool { return !hasAll([]byte(fold(name.ID+" "+name.Title)), words) }
	return slices.DeleteFunc(names, differs), err
}

// Things is what a text names, other than people.
type Things struct {
	Orders []sale.Order
	// Units are those that no order has.
	Units []*sale.Unit
}

// FindThings takes a text for an order's id, a payment's id or reference, a unit's label, a voucher's code and a pass.
// Each is one look at an index.
func (a *Admin) FindThings(ctx context.Context, s *sale.Sale, text string) (found Things, err error) {
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	ids, err := a.ledger.OrdersPaidBy(ctx, s.Key, text)
	if err != nil {
		return found, err
	}
	ids = append(ids, sale.OrderOfPayment(strings.ToUpper(text)))
	units, err := a.unitsInAnyCase(ctx, s, text)
	if err != nil {
		return found, err
	}
	for _, unit := range units {
		if unit.Owner == "" {
			found.Units = append(found.Units, unit)
		} else {
			ids = append(ids, unit.Owner)
		}
	}
	if s.Redeem {
		matches, err := a.Passes(ctx, s, text)
		if err != nil && sale.CodeOf(err) == "" {
			return found, err
		}
		for _, match := range matches {
			ids = append(ids, match.Order.ID)
		}
	}
	orders, err := a.ledger.OrdersByID(ctx, ids)
	for _, id := range slices.Sorted(maps.Keys(orders)) {
		if orders[id].SaleID == s.ID {
			found.Orders = append(found.Orders, orders[id])
		}
	}
	return found, err
}

// unitsInAnyCase tries a label as it was typed, and then in upper and in lower case.
func (a *Admin) unitsInAnyCase(ctx context.Context, s *sale.Sale, label string) ([]*sale.Unit, error) {
	var items []int64
	for index, item := range s.Offered() {
		if item.Kind.Listed() {
			items = append(items, int64(index))
		}
	}
	plain := norm.NFKC.String(label)
	for _, spelling := range slices.Compact([]string{label, strings.ToUpper(plain), strings.ToLower(plain)}) {
		if units, err := a.ledger.UnitsLabelled(ctx, s.Key, items, spelling); err != nil || len(units) > 0 {
			return units, err
		}
	}
	return nil, nil
}

// BuyersLike lists the buyers whose id, name and address have every word of a text, in any letter case and with or
// without accents. isComplete is false if the sale has more people than a directory holds.
func (a *Admin) BuyersLike(ctx context.Context, state sale.State, text string, limit int) (buyers []string, isComplete bool, err error) {
	words := searchWords(text)
	if state.Sale.Erased || len(words) == 0 {
		return nil, true, nil
	}
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	buyers, isComplete, err = a.directoryOf(state.Sale.Key).search(ctx, a.ledger, state, words, limit)
	if address, notOne := sale.ParseAddress("q", text); err == nil && notOne == nil && len(buyers) == 0 {
		buyers, err = a.ledger.BuyersSignedInWith(ctx, state.Sale.Key, address, limit)
	}
	return buyers, isComplete, err
}
