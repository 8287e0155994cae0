package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"dibs/internal/ledger"
)

type dialect struct{}

func (dialect) Bind(query string) string { return query }

func (dialect) Find(lookup ledger.Lookup) (string, []any) {
	where, args := lookup.Where()
	return lookup.Table + where, args
}

func (dialect) Write(ctx context.Context, tx *sql.Tx, writes []ledger.Write) error {
	for _, w := range writes {
		// The driver starts a goroutine for each statement that can be cancelled.
		// The transaction's own context still bounds the whole.
		if err := write(context.WithoutCancel(ctx), tx, w); err != nil {
			return err
		}
	}
	return nil
}

// write runs one prepared statement for each row: there is no round trip to save.
func write(ctx context.Context, tx *sql.Tx, w ledger.Write) error {
	stmt, err := tx.PrepareContext(ctx, w.Insert()+"VALUES "+ledger.Placeholders(len(w.Columns))+w.OnConflict())
	if err != nil {
		return err
	}
	defer func() { _ = stmt.Close() }()
	for _, row := range w.Rows {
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
