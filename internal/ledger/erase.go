package ledger

import (
	"context"

	"dibs/internal/sale"
)

// Erase implements engine.Ledger. Each order and entry gets its own id for a buyer. Events hold nothing personal.
func (l *Ledger) Erase(ctx context.Context, state sale.State) error {
	key := int64(state.Sale.Key)
	inSteps := func(statement string, lane int, last int64) (err error) {
		for after := int64(0); err == nil && after < last; after += chunkRows {
			err = l.write(ctx, func(s *session) error { return s.exec(statement, lane, key, after, after+chunkRows) })
		}
		return err
	}
	for _, lane := range state.Lanes {
		err := inSteps(`UPDATE dibs_orders SET buyer = id, claim_key = NULL, payment_ref = '' WHERE lane = ? AND sale = ? AND serial > ? AND serial <= ?`, lane.Number, lane.Serial)
		if err != nil {
			return err
		}
	}
	err := inSteps(`UPDATE dibs_entries SET buyer = id, claim_key = '' WHERE lane = ? AND sale = ? AND number > ? AND number <= ?`, 0, state.Line().Entries)
	for more := true; err == nil && more; {
		err = l.write(ctx, func(s *session) (err error) {
			if more, err = deleteSome[string](s, rosterTable, "buyer", key); err != nil || more {
				return err
			}
			return s.blankNotes(state.Sale.ID)
		})
	}
	if err == nil && l.db.Scrub != nil {
		err = l.db.Scrub(ctx, l.db.Writer.DB)
	}
	return err
}

// blankNotes removes what the history says of a sale's buyers, with every other detail.
func (s *session) blankNotes(saleID string) error {
	return s.exec(`UPDATE dibs_notes SET subject = '' WHERE sale_id = ?`, saleID)
}
