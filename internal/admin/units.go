package admin

import (
	"context"

	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

type unitsLedger interface {
	// Units lists an item's units by label.
	Units(ctx context.Context, key sale.Key, item int, page TextPage) ([]*sale.Unit, error)
}

// Units lists an item's units by label.
func (a *Admin) Units(ctx context.Context, s *sale.Sale, item int, page TextPage) ([]*sale.Unit, error) {
	if err := page.check("label"); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	return a.ledger.Units(ctx, s.Key, item, page)
}

// AddUnits puts a list of units on sale, all or none. In a dry run it only counts.
func (a *Admin) AddUnits(ctx context.Context, id, item string, list sale.List, dryRun bool) (sale.Tally, error) {
	command := &addUnits{item: item, list: list, dryRun: dryRun}
	if _, err := a.engine.Submit(ctx, id, command); err != nil {
		return sale.Tally{}, err
	}
	return command.tally, nil
}

type addUnits struct {
	item   string
	list   sale.List
	dryRun bool

	tally sale.Tally
}

func (c *addUnits) Needs() commit.Needs {
	return commit.Needs{AllLanes: true, OwnTransaction: true, Item: c.item, Labels: c.list.IDs()}
}

func (c *addUnits) Apply(batch *sale.Batch) (err error) {
	c.tally, err = batch.AddUnits(c.item, c.list, c.dryRun)
	return err
}

// Retire withholds a free unit, or puts it back.
func (a *Admin) Retire(ctx context.Context, id, item, label string, retired bool) (sale.Item, sale.Unit, error) {
	if err := sale.CheckLabel("label", label); err != nil {
		return sale.Item{}, sale.Unit{}, err
	}
	command := &retireUnit{item: item, label: label, retired: retired}
	state, err := a.engine.Submit(ctx, id, command)
	if err != nil {
		return sale.Item{}, sale.Unit{}, err
	}
	return state.Sale.Items[command.unit.Item], command.unit, nil
}

type retireUnit struct {
	item, label string
	retired     bool

	unit sale.Unit
}

// Needs asks for one more free unit, since a claim in the same batch may have counted on this one.
func (c *retireUnit) Needs() commit.Needs {
	return commit.Needs{AllLanes: true, Item: c.item, Labels: []string{c.label}, FreeUnits: 1}
}

func (c *retireUnit) Apply(batch *sale.Batch) (err error) {
	c.unit, err = batch.Retire(c.item, c.label, c.retired)
	return err
}
