package store

import (
	"context"
	"errors"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sqldb"
	"dibs/internal/staff"
)

var (
	usersTable = sqldb.Table{
		Name: "dibs_users", Key: []string{"name"},
		Columns: []string{"name", "role", "hash"},
		Updates: []string{"role", "hash"},
	}
	ticketsTable = sqldb.Table{Name: "dibs_tickets", Columns: []string{"hash", "purpose", "name", "expires_at"}}
)

// Users lists the users by name.
func (st *Store) Users(ctx context.Context) ([]staff.User, error) {
	return sqldb.Collect(st.db.Reader(ctx), func(row sqldb.Scanner) (u staff.User, err error) {
		err = row.Scan(&u.Name, &u.Role, &u.Hash)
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
			found, err := sqldb.Column[string](s, `SELECT hash FROM dibs_tickets WHERE hash = ?`, ticket)
			if err != nil {
				return err
			}
			if len(found) == 0 {
				return staff.ErrTicket
			}
		}
		s.Write(usersTable, sqldb.Row{u.Name, string(u.Role), u.Hash})
		const endTickets = `DELETE FROM dibs_tickets WHERE name IN (?, '') AND purpose <> ?`
		return s.Exec(endTickets, u.Name, string(staff.ForForm))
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
	return st.exec(ctx, `DELETE FROM dibs_tickets WHERE hash = ?`, hash)
}
