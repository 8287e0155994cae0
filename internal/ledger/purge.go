package ledger

import (
	"context"

	"dibs/internal/sale"
)

// purgeRows bounds the orders that one transaction deletes.
const purgeRows = 500

// bury deletes a sale, and leaves its orders, which may be very many, to Purge.
func (s *session) bury(key sale.Key) error {
	for _, table := range []Table{restocksTable, stockTable, lanesTable, itemsTable, salesTable} {
		if err := s.exec(`DELETE FROM `+table.Name+` WHERE sale = ?`, int64(key)); err != nil {
			return err
		}
	}
	return s.exec(`INSERT INTO dibs_deleted_sales (sale) VALUES (?)`, int64(key))
}

// Purge implements engine.Ledger.
func (l *Ledger) Purge(ctx context.Context) (more bool, err error) {
	keys, err := collect(l.reader(ctx), scanValue[int64], `SELECT sale FROM dibs_deleted_sales LIMIT 1`)
	if err != nil || len(keys) == 0 {
		return false, err
	}
	return true, l.write(ctx, func(s *session) error {
		ids, err := collect(s, scanValue[string], `SELECT id FROM dibs_orders WHERE sale = ? LIMIT ?`, keys[0], purgeRows)
		if err != nil {
			return err
		}
		if len(ids) == 0 {
			return s.exec(`DELETE FROM dibs_deleted_sales WHERE sale = ?`, keys[0])
		}
		list, args := among(ids)
		return s.exec(`DELETE FROM dibs_orders WHERE id IN `+list, args...)
	})
}
