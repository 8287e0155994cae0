package admin

import (
	"context"
	"slices"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// AssignAll makes the orders of a file, all or none. faults are those that its reader found, which are reported
// together with the ledger's. In a dry run it only counts.
func (a *Admin) AssignAll(
	ctx context.Context, id string, all []sale.Assignment, faults []sale.RowFault, dryRun bool,
) (sale.Tally, error) {
	if len(all) > sale.MaxAssignments {
		return sale.Tally{}, sale.Refuse(sale.CodeTooLarge, "file.tooManyAssignments", sale.Int("most", sale.MaxAssignments))
	}
	for i := range all {
		all[i].ID = commit.NewOrderID(a.engine.Now())
	}
	command := &assignAll{all: all, faults: faults, dryRun: dryRun}
	if _, err := a.engine.Submit(ctx, id, command); err != nil {
		return sale.Tally{}, err
	}
	return command.tally, nil
}

type assignAll struct {
	all    []sale.Assignment
	faults []sale.RowFault
	dryRun bool

	tally sale.Tally
}

// Needs states no Rows, since a long write can make no orders.
func (c *assignAll) Needs() commit.Needs {
	needs := commit.Needs{AllLanes: true, OwnTransaction: true, Units: map[string]commit.UnitNeed{}}
	for _, a := range c.all {
		needs.Buyers = append(needs.Buyers, a.Buyer)
		need := commit.UnitNeed{Next: min(a.Quantity, sale.MaxUnitsPerOrder)}
		if a.Unit != "" {
			need.Labels = []string{a.Unit}
		}
		needs.Units[a.Item] = needs.Units[a.Item].With(need)
	}
	slices.Sort(needs.Buyers)
	needs.Buyers = slices.Compact(needs.Buyers)
	return needs
}

func (c *assignAll) Apply(batch *sale.Batch) (err error) {
	c.tally, err = batch.AssignAll(c.all, c.faults, c.dryRun)
	return err
}
