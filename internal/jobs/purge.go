package jobs

import (
	"context"

	"dibs/internal/engine/commit"
)

type purgeLedger interface {
	// Purge removes some of what deleted sales left, and says whether more remains.
	Purge(ctx context.Context) (more bool, err error)
}

// purge clears away deleted sales in small transactions, so that claims get their turn in between.
type purge struct{ ledger purgeLedger }

func (p purge) Run(ctx context.Context) error { return inSteps(ctx, p.ledger.Purge) }

// inSteps repeats a small transaction for as long as it says that more remains.
func inSteps(ctx context.Context, step func(context.Context) (more bool, err error)) error {
	for {
		limited, cancel := context.WithTimeout(ctx, commit.WriteTimeout)
		more, err := step(limited)
		cancel()
		if err != nil || !more {
			return err
		}
	}
}
