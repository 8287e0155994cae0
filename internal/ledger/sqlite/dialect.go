package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"dibs/internal/ledger"
)

type dialect struct{}

// Write runs one prepared statement for each row: there is no round trip to save.
func (dialect) Write(ctx context.Context, tx *sql.Tx, table ledger.Table, rows []ledger.Row) error {
	//nolint:gosec // the names are constants
	query := "INSERT INTO " + table.Name + " (" + strings.Join(table.Columns, ", ") + ") VALUES (?" + strings.Repeat(", ?", len(table.Columns)-1) + ")"
	for i, column := range table.Updates {
		if i == 0 {
			query += " ON CONFLICT (" + strings.Join(table.Key, ", ") + ") DO UPDATE SET "
		} else {
			query += ", "
		}
		query += column + " = excluded." + column
	}
	// The driver starts a goroutine for each statement that can be cancelled.
	// The transaction's own context still bounds the whole.
	ctx = context.WithoutCancel(ctx)
	stmt, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() { _ = stmt.Close() }()
	for _, row := range rows {
		if _, err := stmt.ExecContext(ctx, row...); err != nil {
			return err
		}
	}
	return nil
}

func (dialect) Classify(err error) ledger.Fault {
	cause, ok := errors.AsType[*sqlite.Error](err)
	switch {
	case !ok:
		return ledger.FaultOther
	case cause.Code() == codes.SQLITE_CONSTRAINT_UNIQUE, cause.Code() == codes.SQLITE_CONSTRAINT_PRIMARYKEY:
		return ledger.FaultDuplicate
	case cause.Code()&0xff == codes.SQLITE_CONSTRAINT:
		return ledger.FaultConstraint
	default:
		return ledger.FaultOther
	}
}
