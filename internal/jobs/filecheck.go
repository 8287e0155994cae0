package jobs

import (
	"context"
	"time"

	"dibs/internal/engine/readiness"
)

// A check reads the whole ledger, so it is bounded, and rare however many writes fail.
const (
	fileCheckTimeout = time.Minute
	fileCheckGap     = 10 * time.Minute
)

type fileLedger interface {
	// CheckFile reads every page of a SQLite ledger. Damage that it finds stops the selling.
	CheckFile(ctx context.Context) error
}

// fileCheck looks for damage after a transaction has failed, since that can also show as a row that is missing or wrong.
type fileCheck struct {
	health    *readiness.Monitor
	ledger    fileLedger
	checkedAt time.Time
}

func (c *fileCheck) Run(ctx context.Context) error {
	if time.Since(c.checkedAt) < fileCheckGap || !c.health.TakeSuspicion() {
		return nil
	}
	c.checkedAt = time.Now()
	ctx, cancel := context.WithTimeout(ctx, fileCheckTimeout)
	defer cancel()
	err := c.ledger.CheckFile(ctx)
	if readiness.DamageIn(err) != nil {
		c.health.NoteRead(err)
	}
	return err
}
