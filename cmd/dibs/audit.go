package main

import (
	"context"
	"errors"
	"fmt"

	"dibs/internal/app"
	"dibs/internal/sale"
)

type auditCommand struct {
	Sale string `arg:"" optional:"" help:"The sale to audit; all of them by default."`
	app.Storage
}

func (c *auditCommand) Run(ctx context.Context) error {
	ledger, err := c.ReadLedger(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = ledger.Close() }()
	if err := ledger.CheckFileAndIndexes(ctx); err != nil {
		return err
	}
	ids := []string{c.Sale}
	if c.Sale == "" {
		ids, err = ledger.SaleIDs(ctx)
		if err != nil {
			return err
		}
		if len(ids) == 0 {
			fmt.Println("The ledger has no sales.")
		}
	}
	var found error
	for _, id := range ids {
		report, err := ledger.Audit(ctx, id)
		switch {
		case errors.Is(err, sale.ErrNoSale) && c.Sale == "": // It was deleted meanwhile.
		case errors.Is(err, sale.ErrBusy):
			found = errFound
			fmt.Printf("%s: NOT AUDITED\n  An upload or a draw is half stored. A running node finishes it.\n", id)
		case err != nil:
			return fmt.Errorf("%q: %w", id, err)
		case len(report.Problems) == 0:
			fmt.Printf("%s: ok\n", id)
		default:
			found = errFound
			fmt.Printf("%s: WRONG\n", id)
			for _, problem := range report.Problems {
				fmt.Printf("  %s\n", problem)
			}
		}
		for _, warning := range report.Warnings {
			fmt.Printf("  warning: %s\n", warning)
		}
	}
	return found
}
