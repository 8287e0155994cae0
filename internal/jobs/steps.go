package jobs

import (
	"context"

	"dibs/internal/engine/commit"
)

type stepsLedger interface {
	// HashSomeMembers completes rows that an older version wrote, and says whether more may remain.
	HashSomeMembers(ctx context.Context) (more bool, err error)
	// Purge removes some of what deleted sales left, and says whether more remains.
	Purge(ctx context.Context) (more bool, err error)
}

// inSteps is work that is done in small transactions, so that claims get their turn in between.
type inSteps func(ctx context.Context) (more bool, err error)

func (step inSteps) Run(ctx context.Context) error {
	for {
		bounded, cancel := context.WithTimeout(ctx, commit.WriteTimeout)
		more, err := step(bounded)
		cancel()
		if err != nil || !more {
			return err
		}
	}
}
