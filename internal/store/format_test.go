package store

import (
	"path/filepath"
	"testing"

	"dibs/internal/sale"
	"dibs/internal/sqldb"
	"dibs/internal/sqldb/sqlite"
	"dibs/test/rig"
)

// A write that has not read the format makes a query for it, which would cost every batch a round trip.
func TestLockingALaneReadsTheFormat(t *testing.T) {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"), sqldb.Options{})
	rig.Need(t, err)
	t.Cleanup(func() { _ = db.Close() })
	rig.Need(t, New(db).write(t.Context(), func(s *sqldb.Session) error {
		sl := &sale.Sale{Key: 1}
		writeLanes(s, sl, []sale.Lane{{}}, nil)
		var stored storedLanes
		err := s.Read(stored.queries(s, `sale = ?`, s.ForUpdate(), []any{int64(sl.Key)})...)
		if _, format := s.FormatColumn(); *format == 0 {
			t.Error("the format is still to be read")
		}
		return err
	}))
}
