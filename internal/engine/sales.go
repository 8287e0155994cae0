package engine

import (
	"context"
	secure "crypto/rand"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/bojanz/currency"

	"dibs/internal/admin"
	"dibs/internal/sale"
)

// CreateSale stores a new sale, and loads it.
func (e *Engine) CreateSale(ctx context.Context, s sale.Sale) (sale.State, error) {
	// A counter would hand out a key again after a restore from backup.
	s.Key = sale.Key(rand.Int64N(math.MaxInt64) + 1) //nolint:gosec // unique, not secret
	if err := cleanCurrency(&s.Terms); err != nil {
		return sale.State{}, err
	}
	var seed sale.Seed
	_, _ = secure.Read(seed[:]) // it never fails
	s.Commitment = seed.Commitment(s.ID)
	state, err := sale.New(s)
	if err != nil {
		return sale.State{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := e.ledger.Create(ctx, state, seed); err != nil {
		return sale.State{}, err
	}
	e.rounds.joinCatalog()
	_, _ = e.refresh(ctx, s.ID) // if this fails, the first request loads the sale
	return state, nil
}

// Sale reads a sale from the ledger.
func (e *Engine) Sale(ctx context.Context, id string) (sale.State, error) {
	if !sale.ValidID(id) {
		return sale.State{}, sale.ErrNoSale
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return e.ledger.State(ctx, id)
}

// Sales lists the sales whose ids come after one.
func (e *Engine) Sales(ctx context.Context, after string, limit int) ([]sale.State, error) {
	if after != "" && !sale.ValidID(after) {
		return nil, sale.ErrBadCursor
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.States(ctx, after, limit)
}

// EditSale changes a sale's terms as they stand when the change is committed.
func (e *Engine) EditSale(ctx context.Context, id string, edit func(*sale.Terms)) (sale.State, error) {
	return e.edit(ctx, id, job{}, func(book *sale.Batch) error {
		terms := book.Sale.Terms
		edit(&terms)
		return editTerms(book, terms)
	})
}

// ReplaceTerms stores terms that were worked out from a sale, and reports whether that sale was still current.
func (e *Engine) ReplaceTerms(ctx context.Context, from *sale.Sale, terms sale.Terms) (bool, error) {
	stale := errors.New("the sale has been edited")
	_, err := e.edit(ctx, from.ID, job{}, func(book *sale.Batch) error {
		if book.Sale.Key != from.Key || book.Sale.Revision != from.Revision {
			return stale
		}
		return editTerms(book, terms)
	})
	if errors.Is(err, stale) {
		return false, nil
	}
	return err == nil, err
}

func editTerms(book *sale.Batch, terms sale.Terms) error {
	// A currency that has been withdrawn since must not block other edits.
	if terms.Currency != book.Sale.Currency {
		if err := cleanCurrency(&terms); err != nil {
			return err
		}
	}
	return book.Edit(terms)
}

// Erase removes a closed sale's buyers, names, keys and payment references, and keeps its counts. After an error, call it again.
func (e *Engine) Erase(ctx context.Context, id string) error {
	state, err := e.Sale(ctx, id)
	if err != nil {
		return err
	}
	if due, err := e.Orders(ctx, state.Sale, admin.OrderQuery{Status: sale.StatusRefundDue, Limit: 1}); err != nil {
		return err
	} else if len(due) > 0 && !state.Sale.Erased {
		return sale.Errorf(sale.CodeConflict, "A refund is still due in this sale. Make it first.")
	}
	if state, err = e.edit(ctx, id, job{alone: true}, (*sale.Batch).Erase); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*uploadTimeout)
	defer cancel()
	return e.ledger.Erase(ctx, state)
}

// HasImage reports whether a sale in memory has a picture with this address.
func (e *Engine) HasImage(address string) bool {
	return slices.ContainsFunc(e.InMemory(), func(state sale.State) bool { return state.Sale.Image == address })
}

// cleanCurrency is the one rule that needs a table from outside the standard library.
func cleanCurrency(terms *sale.Terms) error {
	if terms.Currency = strings.ToUpper(terms.Currency); !currency.IsValid(terms.Currency) {
		return sale.Invalid("currency", "must be an ISO 4217 code, such as CNY or USD")
	}
	return nil
}

// AddItem puts a further item on sale.
func (e *Engine) AddItem(ctx context.Context, id string, item sale.Item) (sale.State, error) {
	return e.edit(ctx, id, job{}, func(book *sale.Batch) error { return book.AddItem(item) })
}

// EditItem changes how an item is offered.
func (e *Engine) EditItem(ctx context.Context, id, item string, edit func(*sale.Item)) (sale.State, error) {
	return e.edit(ctx, id, job{}, func(book *sale.Batch) error { return book.EditItem(item, edit) })
}

// Restock adds units or takes them away.
func (e *Engine) Restock(ctx context.Context, id string, r sale.Restock) (sale.State, error) {
	return e.edit(ctx, id, job{restockKey: r.Key}, func(book *sale.Batch) error { return book.Restock(r) })
}

// DeleteSale removes a sale at once. Its orders are purged in the background.
func (e *Engine) DeleteSale(ctx context.Context, id string) error {
	if _, err := e.edit(ctx, id, job{}, (*sale.Batch).Delete); err != nil {
		return err
	}
	// A read that began before the deletion may just have loaded the sale again.
	_, _ = e.refresh(ctx, id)
	return nil
}

// Audit recounts a sale, and returns what is wrong.
func (e *Engine) Audit(ctx context.Context, id string) ([]string, error) {
	if !sale.ValidID(id) {
		return nil, sale.ErrNoSale
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return e.ledger.Audit(ctx, id)
}

// edit runs a rule with every lane locked, and with what j needs loaded.
func (e *Engine) edit(ctx context.Context, id string, j job, edit func(*sale.Batch) error) (sale.State, error) {
	j.wide, j.decide = true, func(book *sale.Batch) (sale.Outcome, error) { return sale.Outcome{}, edit(book) }
	t, err := e.submit(ctx, id, j)
	if err != nil {
		return sale.State{}, err
	}
	return t.state, nil
}

// purge clears away deleted sales in small transactions, so that claims get their turn in between.
func (e *Engine) purge(ctx context.Context) error {
	for {
		step, cancel := context.WithTimeout(ctx, writeTimeout)
		more, err := e.ledger.Purge(step)
		cancel()
		if err != nil || !more {
			return err
		}
	}
}
