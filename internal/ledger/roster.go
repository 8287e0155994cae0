package ledger

import (
	"context"
	"database/sql"
	"slices"

	"dibs/internal/admin"
	"dibs/internal/sale"
)

var rosterTable = Table{
	Name: "dibs_roster", Key: []string{"sale", "buyer"},
	Columns: []string{"sale", "buyer", "name", "code", "stamp", "renewed"}, Updates: []string{"name", "code", "stamp", "renewed"},
}

func scanMember(rows *sql.Rows) (m sale.Member, err error) {
	err = rows.Scan(new(int64), &m.Buyer, &m.Name, &m.Code, &m.CodeID, &m.Renewed)
	return m, err
}

func (s *session) members(key sale.Key, buyers []string) (map[string]sale.Member, error) {
	found, err := find(s, scanMember, rosterTable.list(), Lookup{Table: rosterTable.Name, Index: "PRIMARY", Column: "buyer"}.in("sale", int64(key)), buyers)
	members := make(map[string]sale.Member, len(found))
	for _, m := range found {
		members[m.Buyer] = m
	}
	return members, err
}

func (s *session) writeRoster(key sale.Key, changes *sale.Changes) error {
	for some := range slices.Chunk(changes.Members, chunkRows) {
		rows := make([]Row, len(some))
		for i, m := range some {
			rows[i] = Row{int64(key), m.Buyer, m.Name, m.Code, m.CodeID, m.Renewed}
		}
		s.write(rosterTable, rows...)
		if err := s.flushFull(len(some)); err != nil {
			return err
		}
	}
	if changes.RemovedMember == "" {
		return nil
	}
	return s.exec(`DELETE FROM dibs_roster WHERE sale = ? AND buyer = ?`, int64(key), changes.RemovedMember)
}

// Members implements engine.Ledger.
func (l *Ledger) Members(ctx context.Context, key sale.Key, buyers []string) (map[string]sale.Member, error) {
	return l.reader(ctx).members(key, buyers)
}

// Roster implements engine.Ledger.
func (l *Ledger) Roster(ctx context.Context, key sale.Key, page admin.TextPage) ([]sale.Member, error) {
	where, from := condition(page, "buyer")
	return collect(l.reader(ctx), scanMember,
		`SELECT `+rosterTable.list()+` FROM dibs_roster WHERE sale = ? AND `+where+` ORDER BY buyer LIMIT ?`, int64(key), from, page.Limit)
}

// condition returns SQL for a page of a list in the order of a column, and its parameter.
func condition(page admin.TextPage, column string) (string, string) {
	if page.Only != "" && page.Only > page.After {
		return column + ` = ?`, page.Only
	} else if page.Only != "" {
		return column + ` = ?`, ""
	}
	return column + ` > ?`, page.After
}
