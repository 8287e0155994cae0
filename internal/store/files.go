package store

import (
	"context"
	"errors"
	"fmt"

	"dibs/internal/engine/readiness"
	"dibs/internal/sqldb"
)

// CheckFile reads every page of a SQLite ledger. It returns readiness.ErrDamaged or ErrGone if that is what it finds.
func (st *Store) CheckFile(ctx context.Context) error { return st.checkFile(ctx, sqldb.EveryPage) }

// CheckFileAndIndexes also compares each index with its table, which takes several times as long.
func (st *Store) CheckFileAndIndexes(ctx context.Context) error {
	return st.checkFile(ctx, sqldb.EveryIndex)
}

func (st *Store) checkFile(ctx context.Context, depth sqldb.Depth) error {
	end, err := st.db.BeginLongRead(ctx)
	if err != nil {
		return err
	}
	defer end()
	return nameDamage(st.db.Files().Check(ctx, depth))
}

// nameDamage adds to damage the refusal that says what to do about it. Other errors stay as they are.
func nameDamage(err error) error {
	switch {
	case errors.Is(err, sqldb.ErrDamaged):
		return fmt.Errorf("%w (%w)", readiness.ErrDamaged, err)
	case errors.Is(err, sqldb.ErrGone):
		return fmt.Errorf("%w (%w)", readiness.ErrGone, err)
	default:
		return err
	}
}
