package store

import (
	"context"

	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

// purgeRows bounds the rows that one transaction deletes.
const purgeRows = 500

// deleteSale deletes a sale, and leaves its long lists to Purge.
func deleteSale(s *sqldb.Session, sl *sale.Sale) error {
	key := sl.Key
	if err := blankNotes(s, sl.ID); err != nil {
		return err
	}
	for _, table := range []sqldb.Table{seedsTable, restocksTable, stockTable, lanesTable, itemsTable, salesTable} {
		if err := s.Exec(`DELETE FROM `+table.Name+` WHERE sale = ?`, int64(key)); err != nil {
			return err
		}
	}
	return s.Exec(`INSERT INTO dibs_deleted_sales (sale) VALUES (?)`, int64(key))
}

// Purge removes some of what deleted sales left, and says whether more remains.
func (st *Store) Purge(ctx context.Context) (more bool, err error) {
	keys, err := sqldb.Column[int64](st.db.Reader(ctx), `SELECT sale FROM dibs_deleted_sales LIMIT 1`)
	if err != nil || len(keys) == 0 {
		return false, err
	}
	return true, st.write(ctx, func(s *sqldb.Session) error { return purgeStep(s, keys[0]) })
}

// purgeStep deletes rows from the first table that has any of a sale's. When none has, it forgets the sale.
func purgeStep(s *sqldb.Session, key int64) error {
	if found, err := deleteSome[string](s, ordersTable, "id", key); found || err != nil {
		return err
	}
	if found, err := deleteSome[int64](s, unitsTable, "id", key); found || err != nil {
		return err
	}
	if found, err := deleteSome[string](s, rosterTable, "buyer", key); found || err != nil {
		return err
	}
	if found, err := deleteSomeEntries(s, key); found || err != nil {
		return err
	}
	return s.Exec(`DELETE FROM dibs_deleted_sales WHERE sale = ?`, key)
}

// deleteSomeEntries removes up to purgeRows of a sale's entries, as one range of numbers.
func deleteSomeEntries(s *sqldb.Session, key int64) (found bool, err error) {
	const query = `SELECT number` + fromEntriesAfter + `ORDER BY number LIMIT ?`
	numbers, err := sqldb.Column[int64](s, query, key, 0, purgeRows)
	if err != nil || len(numbers) == 0 {
		return false, err
	}
	first, last := numbers[0], numbers[len(numbers)-1]
	return true, s.Exec(`DELETE`+fromEntriesAfter+`AND number <= ?`, key, first-1, last)
}

// deleteSome removes up to purgeRows of a sale's rows by the last column of their key.
func deleteSome[T string | int64](
	s *sqldb.Session, table sqldb.Table, column string, key int64,
) (found bool, err error) {
	values, err := sqldb.Column[T](s, `SELECT `+column+` FROM `+table.Name+` WHERE sale = ? LIMIT ?`, key, purgeRows)
	if err != nil || len(values) == 0 {
		return false, err
	}
	where := ` WHERE `
	var args []any
	if keyHasSale := len(table.Key) > 1; keyHasSale {
		where += `sale = ? AND `
		args = append(args, key)
	}
	list, args := sqldb.InList(values, args...)
	return true, s.Exec(`DELETE FROM `+table.Name+where+column+` IN `+list, args...)
}
