package admin

import (
	"cmp"
	"context"
	secure "crypto/rand"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/bojanz/currency"

	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/engine/readiness"
	"dibs/internal/sale"
)

type salesLedger interface {
	// Create stores a new sale.
	Create(ctx context.Context, state sale.State, seed sale.Seed) error
	// Sale reads a sale with all its lanes, as of one moment.
	Sale(ctx context.Context, id string) (sale.State, error)
	// States lists sales by id.
	States(ctx context.Context, after string, limit int) ([]sale.State, error)
}

// CreateSale stores a new sale, and loads it.
func (a *Admin) CreateSale(ctx context.Context, s sale.Sale) (sale.State, error) {
	// A counter would hand out a key again after a restore from backup.
	s.Key = sale.Key(rand.Int64N(math.MaxInt64) + 1) //nolint:gosec // It is unique, not secret.
	if err := cmp.Or(cleanCurrency(&s.Terms), a.checkPretend(&s.Terms)); err != nil {
		return sale.State{}, err
	}
	var seed sale.Seed
	_, _ = secure.Read(seed[:]) // It never fails.
	s.Commitment = seed.Commitment(s.ID)
	for i := range s.Items {
		s.Items[i].SkipPastReleases(a.engine.Now())
	}
	state, err := sale.New(s)
	if err != nil {
		return sale.State{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, commit.WriteTimeout)
	defer cancel()
	if err := a.ledger.Create(ctx, state, seed); err != nil {
		return sale.State{}, err
	}
	a.engine.Cache.LoadNew(ctx, s.ID)
	return state, nil
}

// cleanCurrency is the one rule that needs a table from outside the standard library.
func cleanCurrency(terms *sale.Terms) error {
	terms.Currency = strings.ToUpper(terms.Currency)
	if !currency.IsValid(terms.Currency) {
		return sale.RefuseField("currency", "field.currency")
	}
	return nil
}

// Sale reads a sale from the ledger.
func (a *Admin) Sale(ctx context.Context, id string) (sale.State, error) {
	if !sale.ValidID(id) {
		return sale.State{}, sale.ErrNoSale
	}
	ctx, cancel := context.WithTimeout(ctx, readiness.ReadTimeout)
	defer cancel()
	return a.ledger.Sale(ctx, id)
}

// Sales lists the sales whose ids come after one.
func (a *Admin) Sales(ctx context.Context, after string, limit int) ([]sale.State, error) {
	if after != "" && !sale.ValidID(after) {
		return nil, sale.ErrBadCursor
	}
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	return a.ledger.States(ctx, after, limit)
}

// HasImage reports whether a sale in memory has a picture with this address.
func (a *Admin) HasImage(address string) bool {
	hasIt := func(state sale.State) bool { return slices.Contains(state.Sale.Images(), address) }
	return slices.ContainsFunc(a.engine.Cache.InMemory(), hasIt)
}

// EditSale changes a sale's terms as they stand when the change is committed.
func (a *Admin) EditSale(ctx context.Context, id string, edit func(*sale.Terms)) (sale.State, error) {
	return a.engine.Submit(ctx, id, editSale{admin: a, edit: edit})
}

type editSale struct {
	locksAllLanes
	admin *Admin
	edit  func(*sale.Terms)
}

func (c editSale) Apply(batch *sale.Batch) error {
	terms := batch.Sale.Terms
	c.edit(&terms)
	if err := c.admin.checkPretend(&terms); err != nil {
		return err
	}
	return setTerms(batch, terms)
}

// ReplaceTerms stores terms that were worked out from a sale, and reports whether that sale was still current.
func (a *Admin) ReplaceTerms(ctx context.Context, from *sale.Sale, terms sale.Terms) (bool, error) {
	if err := a.checkPretend(&terms); err != nil {
		return false, err
	}
	_, err := a.engine.Submit(ctx, from.ID, replaceTerms{from: from, terms: terms})
	if errors.Is(err, errEditedSince) {
		return false, nil
	}
	return err == nil, err
}

var errEditedSince = errors.New("the sale has been edited")

type replaceTerms struct {
	locksAllLanes
	from  *sale.Sale
	terms sale.Terms
}

func (c replaceTerms) Apply(batch *sale.Batch) error {
	if batch.Sale.Key != c.from.Key || batch.Sale.Revision != c.from.Revision {
		return errEditedSince
	}
	return setTerms(batch, c.terms)
}

func setTerms(batch *sale.Batch, terms sale.Terms) error {
	// A currency that has been withdrawn since must not block other edits.
	if terms.Currency != batch.Sale.Currency {
		if err := cleanCurrency(&terms); err != nil {
			return err
		}
	}
	// After the first order no currency can be changed, and Edit says that.
	if !batch.HasOrders() && rescalesPrices(batch.Sale, terms.Currency) {
		return sale.Refuse(sale.CodeConflict, "sale.currencyDecimals",
			sale.Text("from", batch.Sale.Currency), sale.Text("to", terms.Currency))
	}
	return batch.Edit(terms)
}

// rescalesPrices reports whether a sale's prices, which are in minor units, would read as other numbers in a currency.
func rescalesPrices(s *sale.Sale, to string) bool {
	hasPrice := slices.ContainsFunc(s.Items, func(item sale.Item) bool { return item.Price > 0 })
	if !hasPrice || to == "" || to == s.Currency {
		return false
	}
	digitsBefore, known := currency.GetDigits(s.Currency)
	digitsAfter, _ := currency.GetDigits(to)
	return !known || digitsBefore != digitsAfter
}

// DeleteSale removes a sale at once. Its orders are purged in the background.
func (a *Admin) DeleteSale(ctx context.Context, id string) error {
	if err := a.flushHistory(); err != nil {
		return err
	}
	if _, err := a.engine.Submit(ctx, id, deleteSale{}); err != nil {
		return err
	}
	// A read that began before the deletion may just have loaded the sale again.
	_, _ = a.engine.Cache.Refresh(ctx, id)
	return nil
}

type deleteSale struct{}

func (deleteSale) Needs() commit.Needs { return commit.Needs{AllLanes: true, EvenIfErased: true} }

func (deleteSale) Apply(batch *sale.Batch) error { return batch.Delete() }
