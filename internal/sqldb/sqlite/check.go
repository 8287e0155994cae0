package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"dibs/internal/sqldb"
)

// check uses a new connection, since an old one would answer from its cache and not from the file.
func (at paths) check(ctx context.Context, depth sqldb.Depth) error {
	db := connect(at.main, inspectSettings())
	defer func() { _ = db.Close() }()
	return checkIntegrity(ctx, db, depth)
}

// checkIntegrity returns the first fault in a database as sqldb.ErrDamaged.
func checkIntegrity(ctx context.Context, db *sql.DB, depth sqldb.Depth) error {
	pragma := `PRAGMA quick_check(1)`
	if depth == sqldb.EveryIndex {
		pragma = `PRAGMA integrity_check(1)`
	}
	var verdict string
	err := db.QueryRowContext(ctx, pragma).Scan(&verdict)
	switch {
	case ctx.Err() != nil:
		return ctx.Err() // A check that was interrupted proves nothing.
	case err != nil:
		return asDamage(err)
	case verdict == "ok":
		return nil
	}
	verdict = strings.TrimPrefix(verdict, "*** in database main ***\n")
	return fmt.Errorf("%w: %s", sqldb.ErrDamaged, strings.ReplaceAll(verdict, "\n", "; "))
}

// asDamage marks the errors by which SQLite says that a file is not as it left it. Others stay as they are.
func asDamage(err error) error {
	code := codeOf(err)
	damaged := code&0xff == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || code == codes.SQLITE_IOERR_SHORT_READ
	if !damaged || errors.Is(err, sqldb.ErrDamaged) {
		return err
	}
	return fmt.Errorf("%w: %w", sqldb.ErrDamaged, err)
}

// codeOf returns SQLite's extended result code, or 0 for any other error.
func codeOf(err error) int {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code()
	}
	return 0
}
