package store

import (
	"context"
	"slices"
	"time"

	"dibs/internal/mail"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	// mailState lists the columns that change in a message's life.
	mailState = []string{
		"created_at", "status", "due_at", "attempts", "failing_since", "reason", "on_its_way", "repeats",
	}
	mailTable = sqldb.Table{
		Name: "dibs_mail", Key: []string{"sale", "id"},
		Columns: append([]string{"sale", "id", "kind", "priority", "buyer", "order_id", "address", "language"}, mailState...),
		Updates: mailState,
	}
	selectMail = `SELECT ` + mailTable.ColumnList() + ` FROM dibs_mail `
	mailByID   = sqldb.Lookup{Table: mailTable.Name, Index: "PRIMARY", Column: "id"}

	contactsTable = sqldb.Table{
		Name: "dibs_contacts", Key: []string{"sale", "buyer"},
		Columns: []string{"sale", "buyer", "address", "language"},
	}
	contactsByBuyer = sqldb.Lookup{Table: contactsTable.Name, Index: "PRIMARY", Column: "buyer"}
)

func mailRows(messages []mail.Message) []sqldb.Row {
	rows := make([]sqldb.Row, len(messages))
	for i, m := range messages {
		rows[i] = sqldb.Row{
			int64(m.Sale), m.ID, string(m.Kind), int64(m.Kind.Priority()), m.Buyer, m.Order, m.Address, string(m.Language),
			sqldb.Micros(m.CreatedAt), string(m.Status), sqldb.Micros(m.RetryAt),
			m.Attempts, sqldb.Micros(m.Since), m.Reason, m.OnItsWay, m.Repeats,
		}
	}
	return rows
}

func scanMessage(row sqldb.Scanner) (m mail.Message, err error) {
	err = row.Scan(&m.Sale, &m.ID, &m.Kind, new(int64), &m.Buyer, &m.Order, &m.Address, &m.Language,
		sqldb.FromMicros(&m.CreatedAt), &m.Status, sqldb.FromMicros(&m.RetryAt),
		&m.Attempts, sqldb.FromMicros(&m.Since), &m.Reason, &m.OnItsWay, &m.Repeats)
	return m, err
}

// writeMail needs the mailer locked.
func writeMail(s *sqldb.Session, messages []mail.Message) error {
	messages, err := ofKeptSales(s, messages, func(m mail.Message) sale.Key { return m.Sale })
	s.Write(mailTable, mailRows(messages)...)
	return err
}

// QueueMail stores messages of one sale, and counts them. One whose id is there already is left out,
// unless again is set and it is not waiting.
func (st *Store) QueueMail(ctx context.Context, messages []mail.Message, again bool) (queued int, err error) {
	if len(messages) == 0 {
		return 0, nil
	}
	ids := make([]string, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
	}
	err = st.write(ctx, func(s *sqldb.Session) error {
		if _, err := lockMailer(s); err != nil {
			return err
		}
		stored, err := sqldb.Find(s, scanMessage, mailTable.ColumnList(), mailByID.In("sale", int64(messages[0].Sale)), ids)
		if err != nil {
			return err
		}
		stays := map[string]bool{}
		for _, m := range stored {
			stays[m.ID] = m.Status == mail.Waiting || (!again && m.Status != mail.Dropped)
		}
		fresh := slices.DeleteFunc(slices.Clone(messages), func(m mail.Message) bool { return stays[m.ID] })
		queued = len(fresh)
		return writeMail(s, fresh)
	})
	return queued, err
}

// DueMail counts the messages of a priority that are due, up to a limit.
func (st *Store) DueMail(ctx context.Context, priority mail.Priority, now time.Time, limit int64) (int64, error) {
	return countDueMail(st.db.Reader(ctx), priority, now, limit)
}

func countDueMail(s *sqldb.Session, priority mail.Priority, now time.Time, limit int64) (count int64, err error) {
	const query = `SELECT COUNT(*) FROM (SELECT 1 AS one FROM dibs_mail WHERE priority = ? AND due_at <= ? LIMIT ?) due`
	err = s.Each(sqldb.ScanInto(&count), query, int64(priority), sqldb.Micros(now), limit)
	return count, err
}

// MailCounts sums up a sale's messages.
func (st *Store) MailCounts(ctx context.Context, key sale.Key) (counts mail.Counts, err error) {
	const inOutbox = `SELECT status, COUNT(*), SUM(repeats) FROM dibs_mail WHERE sale = ? GROUP BY status`
	const inFeed = `SELECT COALESCE(SUM(CASE WHEN last_number - size < queued_up_to THEN last_number - queued_up_to ` +
		`ELSE size END), 0) FROM dibs_mailer, dibs_events ` +
		`WHERE notify = ? AND (last_number > queued_up_to OR last_number IS NULL)`
	byStatus := map[mail.Status]*int64{
		mail.Sent: &counts.Sent, mail.Waiting: &counts.Waiting, mail.Failed: &counts.Failed, mail.Dropped: &counts.Dropped,
	}
	add := func(row sqldb.Scanner) error {
		var status mail.Status
		var count, repeats int64
		if err := row.Scan(&status, &count, &repeats); err != nil {
			return err
		}
		*byStatus[status] += count
		counts.Repeats += repeats
		return nil
	}
	err = st.db.ReaderSnapshot(ctx, func(s *sqldb.Session) error {
		counts = mail.Counts{}
		if err := s.Each(sqldb.ScanInto(&counts.Waiting), inFeed, int64(key)); err != nil {
			return err
		}
		return s.Each(add, inOutbox, int64(key))
	})
	return counts, err
}

// FailedMail lists some of a sale's messages that were given up.
func (st *Store) FailedMail(ctx context.Context, key sale.Key, limit int) ([]mail.Message, error) {
	query := selectMail + `WHERE sale = ? AND status = 'failed' ORDER BY id LIMIT ?`
	return sqldb.Collect(st.db.Reader(ctx), scanMessage, query, int64(key), limit)
}

// MailTo lists the latest of a buyer's messages.
func (st *Store) MailTo(ctx context.Context, key sale.Key, buyer string, limit int) ([]mail.Message, error) {
	// The sum keeps planners from walking all of the sale's mail.
	query := selectMail + `WHERE buyer = ? AND sale + 0 = ? ORDER BY created_at DESC LIMIT ?`
	return sqldb.Collect(st.db.Reader(ctx), scanMessage, query, buyer, int64(key), limit)
}

// InvitedCount counts the buyers who have been mailed a personal link.
func (st *Store) InvitedCount(ctx context.Context, key sale.Key) (count int64, err error) {
	const query = `SELECT COUNT(DISTINCT buyer) FROM dibs_mail WHERE sale = ? AND kind = 'invitation' AND status = 'sent'`
	err = st.db.Reader(ctx).Each(sqldb.ScanInto(&count), query, int64(key))
	return count, err
}

// RetryMail makes a sale's failed messages due, apart from codes, and counts them.
func (st *Store) RetryMail(ctx context.Context, key sale.Key, now time.Time) (count int, err error) {
	const next = `SELECT id FROM dibs_mail WHERE sale = ? AND id > ? AND status = 'failed' AND kind <> 'code' ` +
		`ORDER BY id LIMIT ?`
	const retry = `UPDATE dibs_mail SET status = 'waiting', attempts = 0, due_at = ? ` +
		`WHERE sale = ? AND status = 'failed' AND id IN `
	for after := ""; ; {
		ids, err := sqldb.Column[string](st.db.Reader(ctx), next, int64(key), after, purgeRows)
		if err != nil || len(ids) == 0 {
			return count, err
		}
		list, args := sqldb.InList(ids, sqldb.Micros(now), int64(key))
		if err := st.exec(ctx, retry+list, args...); err != nil {
			return count, err
		}
		count += len(ids)
		after = ids[len(ids)-1]
	}
}

// Contacts reads what sign-ins have told of some buyers.
func (st *Store) Contacts(ctx context.Context, key sale.Key, buyers []string) (map[string]mail.Contact, error) {
	contacts := map[string]mail.Contact{}
	visit := func(row sqldb.Scanner) error {
		var c mail.Contact
		err := row.Scan(&c.Sale, &c.Buyer, &c.Address, &c.Language)
		contacts[c.Buyer] = c
		return err
	}
	s := st.db.Reader(ctx)
	lookup := contactsByBuyer.In("sale", int64(key))
	return contacts, s.Read(sqldb.FindQueries(s, visit, contactsTable.ColumnList(), lookup, buyers)...)
}
