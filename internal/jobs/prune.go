package jobs

import (
	"context"
	"errors"
	"time"
)

const (
	// pruneGap is the time between looks for what is too old.
	pruneGap = time.Minute
	// pictureGrace is how long a picture is kept once no sale has it.
	pictureGrace = 24 * time.Hour
	// pictureTime bounds one look at the pictures. The next goes on with those that are left.
	pictureTime = time.Minute
)

type pruneLedger interface {
	// PruneEvents and PruneNotes delete some rows from before a time, and say whether more may remain.
	PruneEvents(ctx context.Context, before time.Time) (more bool, err error)
	PruneNotes(ctx context.Context, before time.Time) (more bool, err error)
	// PrunePictures notes which pictures no sale has now, and deletes those that none has had since before a time.
	PrunePictures(ctx context.Context, now, before time.Time) error
}

// Retention says how long the ledger keeps what only grows. Zero means for ever.
type Retention struct{ Events, History time.Duration }

// prune deletes old events, old history and unused pictures.
type prune struct {
	ledger pruneLedger
	keep   Retention
	now    func() time.Time
	// due is by the ledger's clock, as the ages are.
	due time.Time
}

func (p *prune) Run(ctx context.Context) error {
	now := p.now()
	if now.Before(p.due) {
		return nil
	}
	p.due = now.Add(pruneGap)
	return errors.Join(
		p.prunePictures(ctx, now),
		pruneOlder(ctx, now, p.keep.History, p.ledger.PruneNotes),
		pruneOlder(ctx, now, p.keep.Events, p.ledger.PruneEvents),
	)
}

func (p *prune) prunePictures(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, pictureTime)
	defer cancel()
	return p.ledger.PrunePictures(ctx, now, now.Add(-pictureGrace))
}

func pruneOlder(
	ctx context.Context, now time.Time, keep time.Duration, step func(context.Context, time.Time) (bool, error),
) error {
	if keep == 0 {
		return nil
	}
	return inSteps(func(ctx context.Context) (bool, error) { return step(ctx, now.Add(-keep)) }).Run(ctx)
}
