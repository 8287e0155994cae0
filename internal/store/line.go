package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	// entryState lists the columns that change in an entry's life.
	entryState = []string{
		"id", "claim_key", "item", "quantity", "status", "reason", "joined", "left_at", "created_at", "ended_at",
		"choices", "dropped", "member_of", "priority",
	}
	entriesTable = sqldb.Table{
		Name: "dibs_entries", Key: []string{"lane", "sale", "number"},
		Columns: append([]string{"lane", "sale", "number", "buyer", "place", "position"}, entryState...),
	}
	entryColumns   = entriesTable.ColumnList()
	entriesByBuyer = sqldb.Lookup{Table: entriesTable.Name, Index: "dibs_entries_by_buyer", Column: "buyer"}
)

// fromEntriesAfter is the rest of a query for a sale's entries after a number.
const fromEntriesAfter = ` FROM dibs_entries WHERE lane = 0 AND sale = ? AND number > ? `

func entryRow(key sale.Key, e *sale.Entry) sqldb.Row {
	return sqldb.Row{
		int64(0), int64(key), e.Number, e.Buyer, sqldb.OrNull(e.Place), e.Position,
		e.ID, e.Key, int64(e.Item), e.Quantity, string(e.Status), string(e.Reason), e.Joined, e.Left,
		sqldb.Micros(e.CreatedAt), sqldb.Micros(e.EndedAt),
		sqldb.JSONList(e.Choices), int64(e.Dropped), string(e.Groups), e.Priority,
	}
}

func entryRows(key sale.Key, entries []*sale.Entry) (rows []sqldb.Row) {
	for _, e := range entries {
		rows = append(rows, entryRow(key, e))
	}
	return rows
}

func scanEntry(row sqldb.Scanner) (e sale.Entry, err error) {
	var place sql.NullInt64
	err = row.Scan(new(int64), new(int64), &e.Number, &e.Buyer, &place, &e.Position,
		&e.ID, &e.Key, &e.Item, &e.Quantity, &e.Status, &e.Reason, &e.Joined, &e.Left,
		sqldb.FromMicros(&e.CreatedAt), sqldb.FromMicros(&e.EndedAt),
		sqldb.FromJSON(&e.Choices), &e.Dropped, &e.Groups, &e.Priority)
	e.Place = place.Int64
	return e, err
}

// lineColumn is empty for a sale that has no line.
func lineColumn(line sale.Line) string {
	if line.Entries == 0 && !line.Drawn && line.Seal == nil {
		return ""
	}
	data, _ := json.Marshal(line) // it always encodes
	return string(data)
}

// readLine reads the line of a sale, which then has one lane.
func readLine(s *sqldb.Session, key sale.Key) (line sale.Line, err error) {
	err = s.Each(sqldb.ScanInto(sqldb.FromJSON(&line)), `SELECT line FROM dibs_lanes WHERE sale = ?`, int64(key))
	return line, err
}

// loadLine reads the entries that a batch needs. It adds to the scope the buyers and units of those that may be served.
func loadLine(s *sqldb.Session, state sale.State, now time.Time, scope *commit.Scope, loaded *sale.Loaded) (err error) {
	key := state.Sale.Key
	if scope.Draw && state.DrawIsDue(now) {
		loaded.Seed, loaded.DrawEntries, err = readDraw(s, key, state.Line().Entries)
		return err
	}
	if state.Line().Entries == 0 {
		return nil
	}
	loaded.Entries, err = entriesOf(s, key, scope.Buyers)
	if err != nil || !scope.Serve {
		return err
	}
	if state.Sale.Ranked {
		return loadStretch(s, state, now, scope, loaded)
	}
	for _, head := range state.Heads(now) {
		entries, err := sqldb.Collect(s, scanEntry, `SELECT `+entryColumns+` FROM dibs_entries
			WHERE status = 'waiting' AND item = ? AND quantity = ? AND sale = ? AND place > ? ORDER BY place LIMIT ?`,
			head.Item, head.Quantity, int64(key), head.After, head.Count)
		if err != nil {
			return err
		}
		scope.NeedUnits(state.Sale.ItemID(head.Item), commit.UnitNeed{Next: head.Quantity * int64(len(entries))})
		for _, e := range entries {
			scope.Buyers = append(scope.Buyers, e.Buyer)
		}
		loaded.Heads = append(loaded.Heads, entries...)
	}
	return nil
}

// loadStretch is the rest of loadLine for a ranked sale.
func loadStretch(s *sqldb.Session, state sale.State, now time.Time, scope *commit.Scope, loaded *sale.Loaded) error {
	after, found := state.StretchStart(now)
	if !found {
		return nil
	}
	entries, err := sqldb.Collect(s, scanEntry, `SELECT `+entryColumns+` FROM dibs_entries
		WHERE sale = ? AND place > ? AND choices IS NOT NULL AND status = 'waiting' ORDER BY place LIMIT ?`,
		int64(state.Sale.Key), after, sale.StretchLength)
	if err != nil {
		return err
	}
	var units map[int]int64
	loaded.Stretch, units = state.NewStretch(after, entries)
	for item, count := range units {
		scope.NeedUnits(state.Sale.ItemID(item), commit.UnitNeed{Next: count})
	}
	for _, e := range loaded.Stretch.Entries {
		if loaded.Stretch.Ready[e.Number] {
			scope.Buyers = append(scope.Buyers, e.Buyer)
		}
	}
	return nil
}

// entriesOf reads every entry of some buyers, oldest first.
func entriesOf(s *sqldb.Session, key sale.Key, buyers []string) ([]sale.Entry, error) {
	entries, err := sqldb.Find(s, scanEntry, entryColumns, entriesByBuyer.In("sale", int64(key)), buyers)
	slices.SortFunc(entries, func(a, b sale.Entry) int { return int(a.Number - b.Number) })
	return entries, err
}

func writeLine(s *sqldb.Session, key sale.Key, changes *sale.Changes) error {
	s.Write(entriesTable, entryRows(key, changes.NewEntries)...)
	s.Write(entriesTable.Updating(entryState...), entryRows(key, changes.UpdatedEntries)...)
	return writeDraw(s, key, changes.DrawEntries)
}

// Entries lists a sale's entries with numbers above after, as they are stored.
func (st *Store) Entries(ctx context.Context, key sale.Key, after int64, limit int) ([]sale.Entry, error) {
	query := `SELECT ` + entryColumns + fromEntriesAfter + `ORDER BY number LIMIT ?`
	return readWhole(ctx, st, key, listLine, func(s *sqldb.Session) ([]sale.Entry, error) {
		return sqldb.Collect(s, scanEntry, query, int64(key), after, limit)
	})
}

// Entrants lists the buyers of the entries with numbers above after and up to last.
func (st *Store) Entrants(ctx context.Context, key sale.Key, after, last int64) ([]string, error) {
	return readEntrantsBetween(st.db.Watcher(ctx), key, after, last)
}

// EntrantsForSearch is Entrants for the operator, whose reads must leave the watching connections to the node.
func (st *Store) EntrantsForSearch(ctx context.Context, key sale.Key, after, last int64) ([]string, error) {
	return readEntrantsBetween(st.db.Reader(ctx), key, after, last)
}

func readEntrantsBetween(s *sqldb.Session, key sale.Key, after, last int64) ([]string, error) {
	const query = `SELECT buyer` + fromEntriesAfter + `AND number <= ? ORDER BY number`
	return sqldb.Column[string](s, query, int64(key), after, last)
}

// DueLines lists the ids of the sales whose lines or releases need work before a time.
func (st *Store) DueLines(ctx context.Context, before time.Time, limit int) ([]string, error) {
	const query = `SELECT (SELECT id FROM dibs_sales WHERE dibs_sales.sale = dibs_lanes.sale) ` +
		`FROM dibs_lanes WHERE due_at < ? ORDER BY due_at LIMIT ?`
	return sqldb.Column[string](st.db.Watcher(ctx), query, sqldb.Micros(before), limit)
}
