package ledger

import (
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/staff"
)

var (
	usersTable    = Table{Name: "dibs_users", Key: []string{"name"}, Columns: []string{"name", "role", "hash"}, Updates: []string{"role", "hash"}}
	ticketsTable  = Table{Name: "dibs_tickets", Columns: []string{"hash", "purpose", "name", "expires_at"}}
	notesTable    = Table{Name: "dibs_notes", Columns: []string{"noted_at", "actor", "action", "sale_id", "subject"}}
	picturesTable = Table{Name: "dibs_pictures", Key: []string{"id"}, Columns: []string{"id", "data"}, Updates: []string{"data"}}
)

// Users implements staff.Store.
func (l *Ledger) Users(ctx context.Context) ([]staff.User, error) {
	return collect(l.reader(ctx), func(rows *sql.Rows) (u staff.User, err error) {
		err = rows.Scan(&u.Name, &u.Role, &u.Hash)
		return u, err
	}, `SELECT `+usersTable.list()+` FROM dibs_users ORDER BY name`)
}

// SaveUser implements staff.Store.
func (l *Ledger) SaveUser(ctx context.Context, u staff.User, ticket string) error {
	return l.write(ctx, func(s *session) error {
		if err := s.probe(); err != nil { // one at a time, so that a link works once
			return err
		}
		if ticket != "" {
			if found, err := collect(s, scanValue[string], `SELECT hash FROM dibs_tickets WHERE hash = ?`, ticket); err != nil {
				return err
			} else if len(found) == 0 {
				return staff.ErrTicket
			}
		}
		s.write(usersTable, Row{u.Name, string(u.Role), u.Hash})
		return s.exec(`DELETE FROM dibs_tickets WHERE name IN (?, '') AND purpose <> ?`, u.Name, string(staff.ForForm))
	})
}

// DeleteUser implements staff.Store.
func (l *Ledger) DeleteUser(ctx context.Context, name string) error {
	return l.write(ctx, func(s *session) error {
		if err := s.exec(`DELETE FROM dibs_users WHERE name = ?`, name); err != nil {
			return err
		}
		return s.exec(`DELETE FROM dibs_tickets WHERE name = ?`, name)
	})
}

// AddTicket implements staff.Store.
func (l *Ledger) AddTicket(ctx context.Context, t staff.Ticket, now time.Time) (bool, error) {
	err := l.write(ctx, func(s *session) error {
		s.write(ticketsTable, Row{t.Hash, string(t.Purpose), t.Name, micros(t.Expires)})
		return s.exec(`DELETE FROM dibs_tickets WHERE expires_at < ?`, micros(now))
	})
	if errors.Is(err, commit.ErrRejected) {
		return false, nil
	}
	return err == nil, err
}

// Ticket implements staff.Store.
func (l *Ledger) Ticket(ctx context.Context, hash string) (t staff.Ticket, err error) {
	err = l.reader(ctx).each(func(rows *sql.Rows) error { return rows.Scan(&t.Hash, &t.Purpose, &t.Name, (*instant)(&t.Expires)) },
		`SELECT `+ticketsTable.list()+` FROM dibs_tickets WHERE hash = ?`, hash)
	return t, err
}

// DeleteTicket implements staff.Store.
func (l *Ledger) DeleteTicket(ctx context.Context, hash string) error {
	return l.write(ctx, func(s *session) error { return s.exec(`DELETE FROM dibs_tickets WHERE hash = ?`, hash) })
}

// AddNotes implements staff.NoteStore.
func (l *Ledger) AddNotes(ctx context.Context, notes []staff.Note) error {
	rows := make([]Row, len(notes))
	for i, n := range notes {
		rows[i] = Row{micros(n.At), n.Actor, n.Action, n.Sale, n.Subject}
	}
	return l.write(ctx, func(s *session) error { s.write(notesTable, rows...); return nil })
}

// Notes implements staff.NoteStore.
func (l *Ledger) Notes(ctx context.Context, before int64, limit int) ([]staff.Note, error) {
	return collect(l.reader(ctx), func(rows *sql.Rows) (n staff.Note, err error) {
		err = rows.Scan(&n.ID, (*instant)(&n.At), &n.Actor, &n.Action, &n.Sale, &n.Subject)
		return n, err
	}, `SELECT id, `+notesTable.list()+` FROM dibs_notes WHERE id < ? ORDER BY id DESC LIMIT ?`, before, limit)
}

// AddPicture keeps a picture in the ledger, so that every node and every backup has it.
func (l *Ledger) AddPicture(ctx context.Context, id string, data []byte) error {
	return l.write(ctx, func(s *session) error {
		s.write(picturesTable, Row{id, base64.StdEncoding.EncodeToString(data)})
		return nil
	})
}

// Picture returns nil if there is none.
func (l *Ledger) Picture(ctx context.Context, id string) ([]byte, error) {
	found, err := collect(l.reader(ctx), scanValue[string], `SELECT data FROM dibs_pictures WHERE id = ?`, id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(found[0])
}
