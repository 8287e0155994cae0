package ledger

import (
	"context"

	"dibs/internal/sale"
)

// purgeRows bounds the rows that one transaction deletes.
const purgeRows = 500

// bury deletes a sale, and leaves its long lists to Purge.
func (s *session) bury(sl *sale.Sale) error {
	key := sl.Key
	if err := s.blankNotes(sl.ID); err != nil {
		return err
	}
	for _, table := range []Table{seedsTable, restocksTable, stockTable, lanesTable, itemsTable, salesTable} {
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
		if found, err := deleteSome[string](s, ordersTable, "id", keys[0]); found || err != nil {
			return err
		}
		if found, err := deleteSome[int64](s, unitsTable, "id", keys[0]); found || err != nil {
			return err
		}
		if found, err := deleteSome[string](s, rosterTable, "buyer", keys[0]); found || err != nil {
			return err
		}
		numbers, err := collect(s, scanValue[int64], `SELECT number`+byNumber+`ORDER BY number LIMIT ?`, keys[0], 0, purgeRows)
		if err != nil {
			return err
		} else if len(numbers) > 0 {
			return s.exec(`DELETE`+byNumber+`AND number <= ?`, keys[0], numbers[0]-1, numbers[len(numbers)-1])
		}
		return s.exec(`DELETE FROM dibs_deleted_sales WHERE sale = ?`, keys[0])
	})
}

// deleteSome removes up to purgeRows of a sale's rows by the last column of their key.
func deleteSome[T string | int64](s *session, table Table, column string, key int64) (found bool, err error) {
	values, err := collect(s, scanValue[T], `SELECT `+column+` FROM `+table.Name+` WHERE sale = ? LIMIT ?`, key, purgeRows)
	if err != nil || len(values) == 0 {
		return false, err
	}
	where, args := ` WHERE `, []any(nil)
	if len(table.Key) > 1 {
		where, args = ` WHERE sale = ? AND `, []any{key}
	}
	list, args := among(values, args...)
	return true, s.exec(`DELETE FROM `+table.Name+where+column+` IN `+list, args...)
}
