package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	entryState   = []string{"id", "claim_key", "item", "quantity", "status", "reason", "joined", "left_at", "created_at", "ended_at"}
	entriesTable = sqldb.Table{
		Name: "dibs_entries", Key: []string{"lane", "sale", "number"},
		Columns: append([]string{"lane", "sale", "number", "buyer", "place", "position"}, entryState...),
	}
	entryColumns   = entriesTable.ColumnList()
	entriesByBuyer = sqldb.Lookup{Table: entriesTable.Name, Index: "dibs_entries_by_buyer", Column: "buyer"}
	seedsTable     = sqldb.Table{Name: "dibs_seeds", Columns: []string{"sale", "seed"}}
)

// byNumber is the rest of a query for a sale's entries after a number.
const byNumber = ` FROM dibs_entries WHERE lane = 0 AND sale = ? AND number > ? `

func entryRow(key sale.Key, e *sale.Entry) sqldb.Row {
	return sqldb.Row{
		int64(0), int64(key), e.Number, e.Buyer, sqldb.OrNull(e.Place), e.Position,
		e.ID, e.Key, int64(e.Item), e.Quantity, string(e.Status), string(e.Reason), e.Joined, e.Left, sqldb.Micros(e.CreatedAt), sqldb.Micros(e.EndedAt),
	}
}

func scanEntry(rows *sql.Rows) (e sale.Entry, err error) {
	var place sql.NullInt64
	err = rows.Scan(new(int64), new(int64), &e.Number, &e.Buyer, &place, &e.Position,
		&e.ID, &e.Key, &e.Item, &e.Quantity, &e.Status, &e.Reason, &e.Joined, &e.Left, sqldb.FromMicros(&e.CreatedAt), sqldb.FromMicros(&e.EndedAt))
	e.Place = place.Int64
	return e, err
}

// storedLine is a line as a column, which is empty for a sale that has none.
type storedLine sale.Line

func lineColumn(line sale.Line) string {
	if line.Entries == 0 && !line.Drawn {
		return ""
	}
	data, _ := json.Marshal(line) // it always encodes
	return string(data)
}

func (l *storedLine) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil || text.String == "" {
		return err
	}
	return json.Unmarshal([]byte(text.String), l)
}

// loadLine reads the entries that a batch needs. It adds to the scope the buyers and units of those that may be served.
func loadLine(s *sqldb.Session, state sale.State, now time.Time, scope *commit.Scope, loaded *sale.Loaded) (err error) {
	key := state.Sale.Key
	if scope.Draw && state.DrawIsDue(now) {
		if loaded.Seed, err = readSeed(s, key); err == nil {
			loaded.DrawEntries, err = readDrawEntries(s, key, state.Line().Entries)
		}
		return err
	}
	if state.Line().Entries == 0 {
		return nil
	}
	if loaded.Entries, err = entriesOf(s, key, scope.Buyers); err != nil || !scope.Serve {
		return err
	}
	for _, head := range state.Heads(now) {
		entries, err := sqldb.Collect(s, scanEntry, `SELECT `+entryColumns+` FROM dibs_entries
			WHERE status = 'waiting' AND item = ? AND quantity = ? AND sale = ? AND place > ? ORDER BY place LIMIT ?`,
			head.Item, head.Quantity, int64(key), head.After, head.Count)
		if err != nil {
			return err
		}
		item := state.Sale.ItemID(head.Item)
		scope.Units[item] = commit.UnitNeed{Labels: scope.Units[item].Labels, Next: scope.Units[item].Next + head.Quantity*int64(len(entries))}
		for _, e := range entries {
			scope.Buyers = append(scope.Buyers, e.Buyer)
		}
		loaded.Heads = append(loaded.Heads, entries...)
	}
	return nil
}

func entriesOf(s *sqldb.Session, key sale.Key, buyers []string) ([]sale.Entry, error) {
	entries, err := sqldb.Find(s, scanEntry, entryColumns, entriesByBuyer.In("sale", int64(key)), buyers)
	slices.SortFunc(entries, func(a, b sale.Entry) int { return int(a.Number - b.Number) })
	return entries, err
}

func readSeed(s *sqldb.Session, key sale.Key) (seed sale.Seed, err error) {
	stored, err := sqldb.Column[string](s, `SELECT seed FROM dibs_seeds WHERE sale = ?`, int64(key))
	if err == nil && (len(stored) != 1 || len(stored[0]) != hex.EncodedLen(len(seed))) {
		return seed, errors.New("the sale's seed is damaged")
	} else if err == nil {
		_, err = hex.Decode(seed[:], []byte(stored[0]))
	}
	return seed, err
}

// readDrawEntries reads the entries up to a number. One that was withdrawn after the draw had a position by then.
func readDrawEntries(s *sqldb.Session, key sale.Key, last int64) ([]sale.DrawEntry, error) {
	lots := make([]sale.DrawEntry, 0, last)
	err := s.Each(func(rows *sql.Rows) error {
		var lot sale.DrawEntry
		err := rows.Scan(&lot.Number, &lot.Quantity, &lot.Item, &lot.Withdrawn, &lot.Place)
		lots = append(lots, lot)
		return err
	}, `SELECT number, quantity, item, status = 'withdrawn' AND position = 0, COALESCE(place, 0)`+byNumber+`AND number <= ? ORDER BY number`, int64(key), 0, last)
	return lots, err
}

func writeLine(s *sqldb.Session, key sale.Key, changes *sale.Changes) error {
	rowsOf := func(entries []*sale.Entry) (rows []sqldb.Row) {
		for _, e := range entries {
			rows = append(rows, entryRow(key, e))
		}
		return rows
	}
	s.Write(entriesTable, rowsOf(changes.NewEntries)...)
	s.Write(entriesTable.Updating(entryState...), rowsOf(changes.UpdatedEntries)...)
	for lots := range slices.Chunk(changes.DrawEntries, sqldb.ChunkRows) {
		rows := make([]sqldb.Row, len(lots))
		for i, lot := range lots {
			// The row exists, so only its place and position are written.
			rows[i] = entryRow(key, &sale.Entry{Number: lot.Number, Quantity: lot.Quantity, Place: lot.Place, Position: lot.Position})
		}
		s.Write(entriesTable.Updating("place", "position"), rows...)
		if err := s.FlushIfFull(len(rows)); err != nil {
			return err
		}
	}
	return nil
}

// Entries lists a sale's entries with numbers above after, as they are stored.
func (st *Store) Entries(ctx context.Context, key sale.Key, after int64, limit int) ([]sale.Entry, error) {
	return sqldb.Collect(st.db.Reader(ctx), scanEntry, `SELECT `+entryColumns+byNumber+`ORDER BY number LIMIT ?`, int64(key), after, limit)
}

// Entrants lists the buyers of the entries with numbers above after and up to last.
func (st *Store) Entrants(ctx context.Context, key sale.Key, after, last int64) ([]string, error) {
	return sqldb.Column[string](st.db.Watcher(ctx), `SELECT buyer`+byNumber+`AND number <= ? ORDER BY number`, int64(key), after, last)
}

// Drawn reads a sale's seed, and its first entries.
func (st *Store) Drawn(ctx context.Context, key sale.Key, entrants int64) (sale.Seed, []sale.DrawEntry, error) {
	end, err := st.db.BeginLongRead(ctx)
	if err != nil {
		return sale.Seed{}, nil, err
	}
	defer end()
	seed, err := readSeed(st.db.Reader(ctx), key)
	if err != nil {
		return seed, nil, err
	}
	lots, err := readDrawEntries(st.db.Reader(ctx), key, entrants)
	return seed, lots, err
}

// DueLines lists the ids of the sales whose lines need work before a time.
func (st *Store) DueLines(ctx context.Context, before time.Time, limit int) ([]string, error) {
	return sqldb.Column[string](st.db.Watcher(ctx),
		`SELECT (SELECT id FROM dibs_sales WHERE dibs_sales.sale = dibs_lanes.sale) FROM dibs_lanes WHERE due_at < ? ORDER BY due_at LIMIT ?`, sqldb.Micros(before), limit)
}

// auditLine goes through a sale's entries.
func auditLine(s *sqldb.Session, key sale.Key, audit *sale.Audit) error {
	seed, err := readSeed(s, key)
	if err != nil {
		return err
	}
	err = s.Each(func(rows *sql.Rows) error {
		e, err := scanEntry(rows)
		audit.CountEntry(e)
		return err
	}, `SELECT `+entryColumns+byNumber+`ORDER BY number`, int64(key), 0)
	audit.CheckLine(seed)
	return err
}
