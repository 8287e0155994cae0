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

func (p purge) Run(ctx context.Context) error {
	for {
		step, cancel := context.WithTimeout(ctx, commit.WriteTimeout)
		more, err := p.ledger.Purge(step)
		cancel()
		if err != nil || !more {
			return err
		}
	}
}
