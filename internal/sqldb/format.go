package sqldb

import (
	"errors"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// ErrNewer says that a later version has migrated the ledger, whose rules this one may not know.
var ErrNewer = errors.New("it was written by a newer version of Dibs; run that version or a later one")

// formatSQL is the number of the last migration. A transaction that has read it holds a shared lock
// on the table until it ends, so a migration that locks the table waits for every write in the old format.
const formatSQL = `COALESCE((SELECT version_id FROM dibs_migrations ORDER BY id DESC LIMIT 1), 0)`

// LastMigration returns the highest number in the folder "migrations".
func LastMigration(files fs.FS) (last int64) {
	names, _ := fs.Glob(files, "migrations/*.sql") // The pattern is well formed.
	for _, name := range names {
		number, _ := goose.NumericComponent(name) // Migrations.Run refuses a name without one.
		last = max(last, number)
	}
	return last
}

// FormatColumn returns SQL to add to a query's columns, and the target to scan it into.
// A write must read the format before it commits, and this spares it a query for that alone.
func (s *Session) FormatColumn() (column string, target *int64) {
	if !s.fenced {
		return `0`, new(int64)
	}
	return formatSQL, &s.format
}

// fence makes a write fail if the ledger's format is newer than this version's.
func fence(run func(*Session) error) func(*Session) error {
	return func(s *Session) error {
		s.fenced = true
		if err := run(s); err != nil {
			return err
		}
		if s.format == 0 {
			if err := s.Each(ScanInto(&s.format), `SELECT `+formatSQL); err != nil {
				return err
			}
		}
		return s.checkFormat()
	}
}

func (s *Session) checkFormat() error {
	if s.format > s.backend.Format {
		return ErrNewer
	}
	return nil
}
