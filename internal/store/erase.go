package store

import (
	"context"
	"errors"

	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

// Erase removes the personal data of a sale that has been marked. It can be run again.
// Each order and entry gets its own id for a buyer. Events hold nothing personal.
func (st *Store) Erase(ctx context.Context, state sale.State) error {
	key := int64(state.Sale.Key)
	inSteps := func(statement string, lane int, last int64) (err error) {
		for after := int64(0); err == nil && after < last; after += sqldb.ChunkRows {
			err = st.write(ctx, func(s *sqldb.Session) error { return s.Exec(statement, lane, key, after, after+sqldb.ChunkRows) })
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
		err = st.write(ctx, func(s *sqldb.Session) (err error) {
			if more, err = deleteSome[string](s, rosterTable, "buyer", key); err != nil || more {
				return err
			}
			return blankNotes(s, state.Sale.ID)
		})
	}
	if err == nil {
		err = st.db.Scrub(ctx)
	}
	if errors.Is(err, sqldb.ErrStillRead) {
		return sale.Refuse(sale.CodeConflict, "sale.eraseBlocked")
	}
	return err
}

// blankNotes removes what the history says of a sale's buyers, with every other detail.
func blankNotes(s *sqldb.Session, saleID string) error {
	return s.Exec(`UPDATE dibs_notes SET subject = '' WHERE sale_id = ?`, saleID)
}
