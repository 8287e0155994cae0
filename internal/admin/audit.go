package admin

import (
	"cmp"
	"context"
	"errors"
	"time"

	"dibs/internal/engine"
	"dibs/internal/engine/readiness"
	"dibs/internal/sale"
)

// fileCheckTimeout leaves an audit the time to recount its sale, however large the ledger is.
const fileCheckTimeout = 10 * time.Second

type auditLedger interface {
	// Audit recounts a sale as of one moment, and returns what is wrong.
	Audit(ctx context.Context, id string) (sale.AuditReport, error)
	// CheckFile reads every page of a SQLite ledger.
	CheckFile(ctx context.Context) error
}

// Audit checks the ledger's file and recounts a sale, and returns what is wrong.
func (a *Admin) Audit(ctx context.Context, id string) (sale.AuditReport, error) {
	if !sale.ValidID(id) {
		return sale.AuditReport{}, sale.ErrNoSale
	}
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	fileErr := a.checkFile(ctx)
	if damage := readiness.DamageIn(fileErr); damage != nil {
		a.engine.Health.NoteRead(fileErr)
		return sale.AuditReport{Problems: []string{damage.Error()}}, nil
	}
	report, err := a.ledger.Audit(ctx, id)
	if errors.Is(fileErr, context.DeadlineExceeded) {
		report.Warnings = append(report.Warnings, sale.NewMessage("node.fileNotChecked"))
		return report, err
	}
	return report, cmp.Or(err, fileErr)
}

func (a *Admin) checkFile(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fileCheckTimeout)
	defer cancel()
	return a.ledger.CheckFile(ctx)
}
