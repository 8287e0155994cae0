package admin

import (
	"context"
	"slices"
	"time"

	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// compareTimeout bounds the search for an upload's codes in other sales.
const compareTimeout = 20 * time.Second

type unitsLedger interface {
	// CodesElsewhere finds the items of other sales that have some of the codes.
	CodesElsewhere(ctx context.Context, key sale.Key, codes []string) ([]sale.CodesElsewhere, error)
	// UnitsByLabel reads those of some units that exist.
	UnitsByLabel(ctx context.Context, key sale.Key, item int, labels []string) ([]*sale.Unit, error)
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

// UnitsByLabel reads those of some units that an item has.
func (a *Admin) UnitsByLabel(ctx context.Context, s *sale.Sale, item int, labels []string) ([]*sale.Unit, error) {
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	return a.ledger.UnitsByLabel(ctx, s.Key, item, labels)
}

// AddUnits puts a list of units on sale, all or none. In a dry run it only counts.
// It warns of labels that other items have, and of codes that other sales have.
func (a *Admin) AddUnits(
	ctx context.Context, id, item string, list sale.List, dryRun bool,
) (sale.Tally, []sale.Message, error) {
	command := &addUnits{item: item, list: list, dryRun: dryRun}
	state, err := a.engine.Submit(ctx, id, command)
	if err != nil {
		return sale.Tally{}, nil, err
	}
	s := state.Sale
	if s.Items[s.ItemIndex(item)].Kind != sale.KindCodes || s.Rehearsal {
		return command.tally, command.warnings, nil
	}
	return command.tally, append(command.warnings, a.codesInOtherSales(ctx, s.Key, list)...), nil
}

// codesInOtherSales looks after the commit, so that of two uploads at once at least one is warned.
func (a *Admin) codesInOtherSales(ctx context.Context, key sale.Key, list sale.List) []sale.Message {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	shared, err := a.ledger.CodesElsewhere(ctx, key, list.IDs())
	if err != nil {
		return []sale.Message{sale.NewMessage("file.codesNotCompared")}
	}
	if len(shared) == 0 {
		return nil
	}
	rowOf := make(map[string]int, len(list.Rows))
	for _, row := range list.Rows {
		rowOf[row.ID] = row.Number
	}
	var warnings []sale.Message
	for _, found := range shared {
		first := slices.MinFunc(found.Codes, func(a, b string) int { return rowOf[a] - rowOf[b] })
		warnings = append(warnings, sale.NewMessage("file.codesInOtherSale",
			sale.Int("count", len(found.Codes)), sale.Int("row", rowOf[first]),
			sale.Text("sale", found.SaleID), sale.Text("other", found.Item.Name())))
	}
	return sale.FewWarnings(warnings)
}

type addUnits struct {
	item   string
	list   sale.List
	dryRun bool

	tally    sale.Tally
	warnings []sale.Message
}

func (c *addUnits) Needs() commit.Needs {
	return commit.Needs{
		AllLanes: true, OwnTransaction: true, Rows: int64(len(c.list.Rows)),
		Item: c.item, Labels: c.list.IDs(), Namesakes: true,
		Units: map[string]commit.UnitNeed{c.item: {Scheduled: true}},
	}
}

func (c *addUnits) Apply(batch *sale.Batch) (err error) {
	c.tally, err = batch.AddUnits(c.item, c.list, c.dryRun)
	c.warnings = batch.OverlapsOf(c.item, c.list)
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

// AddUnitsOfItems puts the units of several items on sale, all or none. In a dry run it only counts.
func (a *Admin) AddUnitsOfItems(ctx context.Context, id string, lists []sale.ItemList, dryRun bool) (sale.Tally, error) {
	command := &addUnitsOfItems{lists: lists, dryRun: dryRun}
	if _, err := a.engine.Submit(ctx, id, command); err != nil {
		return sale.Tally{}, err
	}
	return command.tally, nil
}

type addUnitsOfItems struct {
	lists  []sale.ItemList
	dryRun bool

	tally sale.Tally
}

func (c *addUnitsOfItems) Needs() commit.Needs {
	needs := commit.Needs{AllLanes: true, OwnTransaction: true, Units: map[string]commit.UnitNeed{}}
	for _, list := range c.lists {
		needs.Rows += int64(len(list.Rows))
		needs.Units[list.ID] = commit.UnitNeed{Labels: list.IDs(), Scheduled: true}
	}
	return needs
}

func (c *addUnitsOfItems) Apply(batch *sale.Batch) (err error) {
	c.tally, err = batch.AddUnitsOfItems(c.lists, c.dryRun)
	return err
}
