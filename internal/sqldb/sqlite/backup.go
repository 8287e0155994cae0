package sqlite

import (
	"context"
	"dibs/internal/sqldb"
	"errors"
	"net/url"
	"time"
)

// Copy writes the ledger at path, as of one moment, to a new file. Its node may be selling meanwhile.
func Copy(ctx context.Context, path, to string) error {
	at, err := locate(path)
	if err != nil {
		return err
	}
	if err := at.inspect(ctx); err != nil {
		return err
	}
	db := connect(path, url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(5000)"}})
	_, err = db.ExecContext(ctx, `VACUUM INTO ?`, to)
	return errors.Join(asDamage(err), db.Close())
}

// eventsSince is more events than a ledger can have had after a backup of it.
const eventsSince = 1_000_000_000

// Revive checks a copy, and readies it to take its ledger's place. Its next events get
// higher numbers than any that were lost, so no reader takes them for repeats.
// The clock keeps that so when one copy is restored twice.
func Revive(ctx context.Context, path string) (err error) {
	db := connect(path, url.Values{"mode": {"rw"}})
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := checkIntegrity(ctx, db, sqldb.EveryIndex); err != nil {
		return err
	}
	const skipAhead = `UPDATE dibs_ledger SET last_event = MAX(last_event + ?, ?)`
	_, err = db.ExecContext(ctx, skipAhead, eventsSince, time.Now().UnixMicro())
	return err
}
