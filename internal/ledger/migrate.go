package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/pressly/goose/v3"
)

// MigrationsTable records which migrations a ledger has had.
const MigrationsTable = "dibs_migrations"

// Errors about a ledger's format.
var (
	ErrNewer = errors.New("it was written by a newer version of Dibs; run that version or a later one")
	ErrOlder = errors.New("it has not been upgraded to this version of Dibs; run dibs serve on it first")
)

// Migrate brings a database to this version's format. With readOnly it only checks.
func Migrate(ctx context.Context, migrations *goose.Provider, readOnly bool) error {
	stored, known, err := migrations.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case stored > known:
		return ErrNewer
	case stored == known:
		return nil
	case readOnly:
		return ErrOlder
	}
	if _, err := migrations.Up(ctx); err != nil {
		return fmt.Errorf("upgrading it: %w", err)
	}
	return nil
}
