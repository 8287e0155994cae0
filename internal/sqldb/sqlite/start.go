package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"dibs/internal/sqldb"
)

// Why a folder that has had a ledger has none.
var (
	errMissing = errors.New("it is missing from a folder that has had one" + adviceOnLoss)
	errEmpty   = errors.New("it is empty, so its sales and orders have been lost" + adviceOnLoss)
)

const (
	adviceOnLoss = "; put it back, or bring a backup into an empty folder with dibs restore; " +
		"to begin again with no sales, choose an empty folder with --data"
	adviceOnDamage = "; keep a copy of its folder, and bring a backup into an empty one with dibs restore"
)

// prepare leaves a ledger that may be written to: a new one in an unused folder, or else the one that is there.
func (at paths) prepare(ctx context.Context) error {
	if unused := !exists(at.main) && !exists(at.log) && !exists(at.usedMark); unused {
		if err := at.create(ctx); err != nil {
			return err
		}
	}
	if err := at.inspect(ctx); err != nil {
		return err
	}
	if exists(at.damageMark) {
		if err := at.check(ctx, sqldb.EveryIndex); err != nil {
			return withAdvice(err)
		}
		if err := os.Remove(at.damageMark); err != nil {
			return err
		}
	}
	return at.markUsed()
}

// create sets a ledger up under another name, and then renames it.
// So a first start that is killed leaves no ledger or a whole one, and an empty one always means a loss.
func (at paths) create(ctx context.Context) error {
	draft := at.main + ".new"
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// It is for its owner alone, and SQLite gives its other files the same mode.
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	settings := url.Values{"mode": {"rw"}, "_pragma": {"journal_mode(MEMORY)", "synchronous(FULL)", "fullfsync(1)"}}
	if err := steps.Run(ctx, connect(draft, settings), false); err != nil {
		return err
	}
	// The change of mode is made here too, since a read-only connection could not roll back half of one.
	db := connect(draft, settings)
	_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, at.main); err != nil {
		return err
	}
	folder := filepath.Dir(at.main)
	syncFolder(folder)
	syncFolder(filepath.Dir(folder)) // The folder may be new as well.
	return nil
}

// inspect refuses a ledger that is missing, empty or cut short. It changes neither the file nor its log.
func (at paths) inspect(ctx context.Context) error {
	info, err := os.Stat(at.main)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errMissing
	case err != nil:
		return err
	case info.Size() == 0:
		return errEmpty // SQLite would delete the log of an empty file.
	}
	db := connect(at.main, inspectSettings())
	defer func() { _ = db.Close() }()
	var tables int
	err = db.QueryRowContext(ctx, `SELECT COUNT(*) FROM sqlite_schema WHERE name = 'dibs_ledger'`).Scan(&tables)
	if err == nil && tables == 0 {
		return errEmpty
	}
	if err == nil {
		err = at.checkLength(ctx, db, info.Size())
	}
	return withAdvice(asDamage(err))
}

// checkLength looks for the cuts that SQLite overlooks: one in the last page, and any while there is a log.
func (at paths) checkLength(ctx context.Context, db *sql.DB, size int64) error {
	var pageSize, pages int64
	err := db.QueryRowContext(ctx, `SELECT * FROM pragma_page_size, pragma_page_count`).Scan(&pageSize, &pages)
	if err != nil {
		return err
	}
	if endsInMidPage := size%pageSize != 0; endsInMidPage {
		// A crash in a checkpoint can do that too, but then the log still has the page.
		logged, err := pagesLoggedSince(at.log, logPosition{}, int(pageSize))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !logged[pageNumber(size/pageSize+1)] { //nolint:gosec // SQLite's page numbers have 32 bits.
			return fmt.Errorf("%w: it has been cut short", sqldb.ErrDamaged)
		}
	}
	// A page beyond the end of the file reads as zeros, unless the log has it. So can a free page.
	for page := size/pageSize + 1; page <= pages; page++ {
		const query = `SELECT data = zeroblob(length(data)) FROM sqlite_dbpage WHERE pgno = ?`
		var blank bool
		if err := db.QueryRowContext(ctx, query, page).Scan(&blank); err != nil {
			return err
		}
		if blank {
			return checkIntegrity(ctx, db, sqldb.EveryPage)
		}
	}
	return nil
}

func withAdvice(err error) error {
	if errors.Is(err, sqldb.ErrDamaged) {
		return fmt.Errorf("%w%s", err, adviceOnDamage)
	}
	return err
}
