package store

import (
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sqldb"
	"dibs/internal/staff"
)

var (
	usersTable    = sqldb.Table{Name: "dibs_users", Key: []string{"name"}, Columns: []string{"name", "role", "hash"}, Updates: []string{"role", "hash"}}
	ticketsTable  = sqldb.Table{Name: "dibs_tickets", Columns: []string{"hash", "purpose", "name", "expires_at"}}
	notesTable    = sqldb.Table{Name: "dibs_notes", Columns: []string{"noted_at", "actor", "action", "sale_id", "subject"}}
	picturesTable = sqldb.Table{Name: "dibs_pictures", Key: []string{"id"}, Columns: []string{"id", "data"}, Updates: []string{"data"}}
)

// Users lists the users by name.
func (st *Store) Users(ctx context.Context) ([]staff.User, error) {
	return sqldb.Collect(st.db.Reader(ctx), func(rows *sql.Rows) (u staff.User, err error) {
		err = rows.Scan(&u.Name, &u.Role, &u.Hash)
		return u, err
	}, `SELECT `+usersTable.ColumnList()+` FROM dibs_users ORDER BY name`)
}

// SaveUser adds or changes a user, and ends their tickets. With a ticket's hash, it
// needs that ticket and uses it up, or returns staff.ErrTicket.
func (st *Store) SaveUser(ctx context.Context, u staff.User, ticket string) error {
	return st.write(ctx, func(s *sqldb.Session) error {
		if err := lockLedger(s); err != nil { // one at a time, so that a link works once
			return err
		}
		if ticket != "" {
			if found, err := sqldb.Column[string](s, `SELECT hash FROM dibs_tickets WHERE hash = ?`, ticket); err != nil {
				return err
			} else if len(found) == 0 {
				return staff.ErrTicket
			}
		}
		s.Write(usersTable, sqldb.Row{u.Name, string(u.Role), u.Hash})
		return s.Exec(`DELETE FROM dibs_tickets WHERE name IN (?, '') AND purpose <> ?`, u.Name, string(staff.ForForm))
	})
}

// DeleteUser removes a user, and ends their tickets.
func (st *Store) DeleteUser(ctx context.Context, name string) error {
	return st.write(ctx, func(s *sqldb.Session) error {
		if err := s.Exec(`DELETE FROM dibs_users WHERE name = ?`, name); err != nil {
			return err
		}
		return s.Exec(`DELETE FROM dibs_tickets WHERE name = ?`, name)
	})
}

// AddTicket reports whether the ticket is new, and clears away those that have expired.
func (st *Store) AddTicket(ctx context.Context, t staff.Ticket, now time.Time) (bool, error) {
	err := st.write(ctx, func(s *sqldb.Session) error {
		s.Write(ticketsTable, sqldb.Row{t.Hash, string(t.Purpose), t.Name, sqldb.Micros(t.Expires)})
		return s.Exec(`DELETE FROM dibs_tickets WHERE expires_at < ?`, sqldb.Micros(now))
	})
	if errors.Is(err, commit.ErrRejected) {
		return false, nil
	}
	return err == nil, err
}

// Ticket returns the zero Ticket if there is none.
func (st *Store) Ticket(ctx context.Context, hash string) (t staff.Ticket, err error) {
	err = st.db.Reader(ctx).Each(sqldb.ScanInto(&t.Hash, &t.Purpose, &t.Name, sqldb.FromMicros(&t.Expires)),
		`SELECT `+ticketsTable.ColumnList()+` FROM dibs_tickets WHERE hash = ?`, hash)
	return t, err
}

// DeleteTicket ends a ticket.
func (st *Store) DeleteTicket(ctx context.Context, hash string) error {
	return st.write(ctx, func(s *sqldb.Session) error { return s.Exec(`DELETE FROM dibs_tickets WHERE hash = ?`, hash) })
}

// AddNotes adds to the history.
func (st *Store) AddNotes(ctx context.Context, notes []staff.Note) error {
	rows := make([]sqldb.Row, len(notes))
	for i, n := range notes {
		rows[i] = sqldb.Row{sqldb.Micros(n.At), n.Actor, n.Action, n.Sale, n.Subject}
	}
	return st.write(ctx, func(s *sqldb.Session) error { s.Write(notesTable, rows...); return nil })
}

// Notes lists those before an id, latest first.
func (st *Store) Notes(ctx context.Context, before int64, limit int) ([]staff.Note, error) {
	return sqldb.Collect(st.db.Reader(ctx), func(rows *sql.Rows) (n staff.Note, err error) {
		err = rows.Scan(&n.ID, sqldb.FromMicros(&n.At), &n.Actor, &n.Action, &n.Sale, &n.Subject)
		return n, err
	}, `SELECT id, `+notesTable.ColumnList()+` FROM dibs_notes WHERE id < ? ORDER BY id DESC LIMIT ?`, before, limit)
}

// AddPicture keeps a picture in the ledger, so that every node and every backup has it.
func (st *Store) AddPicture(ctx context.Context, id string, data []byte) error {
	return st.write(ctx, func(s *sqldb.Session) error {
		s.Write(picturesTable, sqldb.Row{id, base64.StdEncoding.EncodeToString(data)})
		return nil
	})
}

// Picture returns nil if there is none.
func (st *Store) Picture(ctx context.Context, id string) ([]byte, error) {
	found, err := sqldb.Column[string](st.db.Reader(ctx), `SELECT data FROM dibs_pictures WHERE id = ?`, id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(found[0])
}
