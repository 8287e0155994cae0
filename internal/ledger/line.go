package ledger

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
)

var (
	entryState   = []string{"id", "claim_key", "item", "quantity", "status", "reason", "joined", "left_at", "created_at", "ended_at"}
	entriesTable = Table{
		Name: "dibs_entries", Key: []string{"lane", "sale", "number"},
		Columns: append([]string{"lane", "sale", "number", "buyer", "place", "position"}, entryState...),
	}
	entryColumns   = entriesTable.list()
	entriesByBuyer = Lookup{Table: entriesTable.Name, Index: "dibs_entries_by_buyer", Column: "buyer"}
	seedsTable     = Table{Name: "dibs_seeds", Columns: []string{"sale", "seed"}}
)

// byNumber is the rest of a query for a sale's entries after a number.
const byNumber = ` FROM dibs_entries WHERE lane = 0 AND sale = ? AND number > ? `

func entryRow(key sale.Key, e *sale.Entry) Row {
	return Row{
		int64(0), int64(key), e.Number, e.Buyer, orNull(e.Place), e.Position,
		e.ID, e.Key, int64(e.Item), e.Quantity, string(e.Status), string(e.Reason), e.Joined, e.Left, micros(e.CreatedAt), micros(e.EndedAt),
	}
}

func scanEntry(rows *sql.Rows) (e sale.Entry, err error) {
	var place sql.NullInt64
	err = rows.Scan(new(int64), new(int64), &e.Number, &e.Buyer, &place, &e.Position,
		&e.ID, &e.Key, &e.Item, &e.Quantity, &e.Status, &e.Reason, &e.Joined, &e.Left, (*instant)(&e.CreatedAt), (*instant)(&e.EndedAt))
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
func (s *session) loadLine(state sale.State, now time.Time, scope *commit.Scope, loaded *sale.Loaded) (err error) {
	key := state.Sale.Key
	if scope.Draw && state.DrawIsDue(now) {
		if loaded.Seed, err = s.seed(key); err == nil {
			loaded.DrawEntries, err = s.lots(key, state.Line().Entries)
		}
		return err
	}
	if state.Line().Entries == 0 {
		return nil
	}
	if loaded.Entries, err = s.entriesOf(key, scope.Buyers); err != nil || !scope.Serve {
		return err
	}
	for _, head := range state.Heads(now) {
		entries, err := collect(s, scanEntry, `SELECT `+entryColumns+` FROM dibs_entries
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

func (s *session) entriesOf(key sale.Key, buyers []string) ([]sale.Entry, error) {
	entries, err := find(s, scanEntry, entryColumns, entriesByBuyer.in("sale", int64(key)), buyers)
	slices.SortFunc(entries, func(a, b sale.Entry) int { return int(a.Number - b.Number) })
	return entries, err
}

func (s *session) seed(key sale.Key) (seed sale.Seed, err error) {
	stored, err := collect(s, scanValue[string], `SELECT seed FROM dibs_seeds WHERE sale = ?`, int64(key))
	if err == nil && (len(stored) != 1 || len(stored[0]) != hex.EncodedLen(len(seed))) {
		return seed, errors.New("the sale's seed is damaged")
	} else if err == nil {
		_, err = hex.Decode(seed[:], []byte(stored[0]))
	}
	return seed, err
}

// lots reads the entries up to a number. One that was withdrawn after the draw had a position by then.
func (s *session) lots(key sale.Key, last int64) ([]sale.DrawEntry, error) {
	lots := make([]sale.DrawEntry, 0, last)
	err := s.each(func(rows *sql.Rows) error {
		var lot sale.DrawEntry
		err := rows.Scan(&lot.Number, &lot.Quantity, &lot.Item, &lot.Withdrawn, &lot.Place)
		lots = append(lots, lot)
		return err
	}, `SELECT number, quantity, item, status = 'withdrawn' AND position = 0, COALESCE(place, 0)`+byNumber+`AND number <= ? ORDER BY number`, int64(key), 0, last)
	return lots, err
}

func (s *session) writeLine(key sale.Key, changes *sale.Changes) error {
	rowsOf := func(entries []*sale.Entry) (rows []Row) {
		for _, e := range entries {
			rows = append(rows, entryRow(key, e))
		}
		return rows
	}
	s.write(entriesTable, rowsOf(changes.NewEntries)...)
	s.write(entriesTable.updating(entryState...), rowsOf(changes.UpdatedEntries)...)
	for lots := range slices.Chunk(changes.DrawEntries, chunkRows) {
		rows := make([]Row, len(lots))
		for i, lot := range lots {
			// The row exists, so only its place and position are written.
			rows[i] = entryRow(key, &sale.Entry{Number: lot.Number, Quantity: lot.Quantity, Place: lot.Place, Position: lot.Position})
		}
		s.write(entriesTable.updating("place", "position"), rows...)
		if err := s.flushFull(len(rows)); err != nil {
			return err
		}
	}
	return nil
}

// Entries implements engine.Ledger.
func (l *Ledger) Entries(ctx context.Context, key sale.Key, after int64, limit int) ([]sale.Entry, error) {
	return collect(l.reader(ctx), scanEntry, `SELECT `+entryColumns+byNumber+`ORDER BY number LIMIT ?`, int64(key), after, limit)
}

// Entrants implements engine.Ledger.
func (l *Ledger) Entrants(ctx context.Context, key sale.Key, after, last int64) ([]string, error) {
	return collect(l.watcher(ctx), scanValue[string], `SELECT buyer`+byNumber+`AND number <= ? ORDER BY number`, int64(key), after, last)
}

// Drawn implements engine.Ledger.
func (l *Ledger) Drawn(ctx context.Context, key sale.Key, entrants int64) (sale.Seed, []sale.DrawEntry, error) {
	end, err := l.beginLong(ctx)
	if err != nil {
		return sale.Seed{}, nil, err
	}
	defer end()
	seed, err := l.reader(ctx).seed(key)
	if err != nil {
		return seed, nil, err
	}
	lots, err := l.reader(ctx).lots(key, entrants)
	return seed, lots, err
}

// DueLines implements engine.Ledger.
func (l *Ledger) DueLines(ctx context.Context, before time.Time, limit int) ([]string, error) {
	return collect(l.watcher(ctx), scanValue[string],
		`SELECT (SELECT id FROM dibs_sales WHERE dibs_sales.sale = dibs_lanes.sale) FROM dibs_lanes WHERE due_at < ? ORDER BY due_at LIMIT ?`, micros(before), limit)
}

// auditLine goes through a sale's entries.
func (s *session) auditLine(key sale.Key, audit *sale.Audit) error {
	seed, err := s.seed(key)
	if err != nil {
		return err
	}
	err = s.each(func(rows *sql.Rows) error {
		e, err := scanEntry(rows)
		audit.CountEntry(e)
		return err
	}, `SELECT `+entryColumns+byNumber+`ORDER BY number`, int64(key), 0)
	audit.CheckLine(seed)
	return err
}
