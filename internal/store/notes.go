package store

import (
	"context"

	"dibs/internal/sqldb"
	"dibs/internal/staff"
)

var notesTable = sqldb.Table{Name: "dibs_notes", Columns: []string{"noted_at", "actor", "action", "sale_id", "subject"}}

// AddNotes adds to the history.
func (st *Store) AddNotes(ctx context.Context, notes []staff.Note) error {
	rows := make([]sqldb.Row, len(notes))
	for i, n := range notes {
		rows[i] = sqldb.Row{sqldb.Micros(n.At), n.Actor, n.Action, n.Sale, n.Subject}
	}
	return st.write(ctx, func(s *sqldb.Session) error {
		s.Write(notesTable, rows...)
		return nil
	})
}

// Notes lists those before an id, latest first.
func (st *Store) Notes(ctx context.Context, before int64, limit int) ([]staff.Note, error) {
	return sqldb.Collect(st.db.Reader(ctx), func(row sqldb.Scanner) (n staff.Note, err error) {
		err = row.Scan(&n.ID, sqldb.FromMicros(&n.At), &n.Actor, &n.Action, &n.Sale, &n.Subject)
		return n, err
	}, `SELECT id, `+notesTable.ColumnList()+` FROM dibs_notes WHERE id < ? ORDER BY id DESC LIMIT ?`, before, limit)
}

// blankNotes removes what the history says of a sale's buyers, with every other detail.
func blankNotes(s *sqldb.Session, saleID string) error {
	return s.Exec(`UPDATE dibs_notes SET subject = '' WHERE sale_id = ?`, saleID)
}
