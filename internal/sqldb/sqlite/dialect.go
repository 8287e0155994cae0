package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"dibs/internal/sqldb"
)

type dialect struct{}

func (dialect) QueriesAtOnce() int { return 1 }

func (dialect) Find(lookup sqldb.Lookup) (string, []any) {
	// Repeating a value up to a round count leaves few different statements to prepare.
	for len(lookup.Values) > 1 && len(lookup.Values)%16 != 0 {
		lookup.Values = append(lookup.Values, lookup.Values[0])
	}
	where, args := lookup.Where()
	// The planner would rather walk all rows that share the first columns of the table's key than use another index.
	hasOtherIndex := lookup.Index != "" && lookup.Index != "PRIMARY"
	if hasOtherIndex && lookup.Within != "" {
		return lookup.Table + " INDEXED BY " + lookup.Index + where, args
	}
	return lookup.Table + where, args
}

func (dialect) Write(ctx context.Context, tx *sql.Tx, writes []sqldb.Write) error {
	for _, w := range writes {
		// The driver starts a goroutine for each statement that can be cancelled.
		// The transaction's own context still bounds the whole.
		if err := write(context.WithoutCancel(ctx), tx, w); err != nil {
			return err
		}
	}
	return nil
}

func (dialect) Classify(err error) sqldb.Fault {
	cause, ok := errors.AsType[*sqlite.Error](err)
	switch {
	case !ok:
		return sqldb.FaultOther
	case cause.Code() == codes.SQLITE_CONSTRAINT_UNIQUE, cause.Code() == codes.SQLITE_CONSTRAINT_PRIMARYKEY:
		return sqldb.FaultDuplicate
	case cause.Code()&0xff == codes.SQLITE_CONSTRAINT:
		return sqldb.FaultConstraint
	default:
		return sqldb.FaultOther
	}
}
