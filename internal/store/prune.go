package store

import (
	"context"
	"math"
	"slices"
	"time"

	"dibs/internal/sqldb"
)

// pruneEventRows bounds the rows of events that one transaction deletes. Each may hold a whole batch.
const pruneEventRows = 50

const selectPrunedUpTo = `SELECT pruned_up_to FROM dibs_feed`

// PrunedUpTo returns the number of the last event that was pruned, or 0.
func (st *Store) PrunedUpTo(ctx context.Context) (number int64, err error) {
	err = st.db.Reader(ctx).Each(sqldb.ScanInto(&number), selectPrunedUpTo)
	return number, err
}

// lockPruning keeps others from pruning events until the transaction ends.
func lockPruning(s *sqldb.Session) (prunedUpTo int64, err error) {
	err = s.Each(sqldb.ScanInto(&prunedUpTo), selectPrunedUpTo+s.ForUpdate())
	return prunedUpTo, err
}

// PruneEvents deletes some of the events from before a time, oldest first, and says whether more may remain.
// It stops at the first that an enabled webhook is still to be sent.
func (st *Store) PruneEvents(ctx context.Context, before time.Time) (more bool, err error) {
	// This first look spares the writer when there is nothing to do.
	last, err := lastPrunableEvent(st.db.Reader(ctx), before)
	if err != nil || last == 0 {
		return false, err
	}
	return true, st.write(ctx, func(s *sqldb.Session) error { return pruneSomeEvents(s, before) })
}

func pruneSomeEvents(s *sqldb.Session, before time.Time) error {
	if _, err := lockPruning(s); err != nil {
		return err
	}
	last, err := lastPrunableEvent(s, before)
	if err != nil || last == 0 {
		return err
	}
	// The failures go first, so that none outlasts its event.
	if found, err := deleteSomeFailures(s, last); found || err != nil {
		return err
	}
	if err := s.Exec(`DELETE FROM dibs_events WHERE last_number > 0 AND last_number <= ?`, last); err != nil {
		return err
	}
	return s.Exec(`UPDATE dibs_feed SET pruned_up_to = ?`, last)
}

// lastPrunableEvent returns the number at which the next step ends, or 0.
func lastPrunableEvent(s *sqldb.Session, before time.Time) (int64, error) {
	const query = `SELECT last_number, happened_at FROM dibs_events WHERE last_number > 0 AND last_number <= ? ` +
		`ORDER BY last_number LIMIT ?`
	sentUpTo, err := sentToEveryWebhook(s)
	if err != nil {
		return 0, err
	}
	last, err := lastOfOldRows(s, before, query, sentUpTo, pruneEventRows)
	if err != nil || last == 0 {
		return 0, err
	}
	settled, err := lastBeforeRetries(s, last)
	if err != nil || settled == last {
		return settled, err
	}
	return lastOfOldRows(s, before, query, settled, pruneEventRows) // A row goes whole, or not at all.
}

// lastBeforeRetries lowers a number until no event up to it waits for another attempt at an enabled webhook.
func lastBeforeRetries(s *sqldb.Session, last int64) (int64, error) {
	const query = `SELECT (SELECT COALESCE(MIN(event) - 1, ?) FROM dibs_webhook_failures ` +
		`WHERE webhook = dibs_webhooks.id AND event <= ? AND retry_at IS NOT NULL) ` +
		`FROM dibs_webhooks WHERE ` + isEnabled
	bounds, err := sqldb.Column[int64](s, query, last, last)
	return slices.Min(append(bounds, last)), err
}

// sentToEveryWebhook returns the lowest cursor of an enabled webhook.
func sentToEveryWebhook(s *sqldb.Session) (int64, error) {
	cursors, err := sqldb.Column[int64](s, `SELECT tried_up_to FROM dibs_webhooks WHERE `+isEnabled)
	return slices.Min(append(cursors, math.MaxInt64)), err
}

// deleteSomeFailures removes up to purgeRows of one webhook's failures, with events up to last.
func deleteSomeFailures(s *sqldb.Session, last int64) (found bool, err error) {
	const upTo = ` FROM dibs_webhook_failures WHERE webhook = ? AND event <= ?`
	ids, err := sqldb.Column[string](s, `SELECT id FROM dibs_webhooks`)
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		events, err := sqldb.Column[int64](s, `SELECT event`+upTo+` ORDER BY event LIMIT ?`, id, last, purgeRows)
		if err != nil {
			return false, err
		}
		if len(events) > 0 {
			return true, s.Exec(`DELETE`+upTo, id, slices.Max(events))
		}
	}
	return false, nil
}

// PruneNotes deletes some of the history from before a time, oldest first, and says whether more may remain.
func (st *Store) PruneNotes(ctx context.Context, before time.Time) (more bool, err error) {
	const query = `SELECT id, noted_at FROM dibs_notes ORDER BY id LIMIT ?`
	last, err := lastOfOldRows(st.db.Reader(ctx), before, query, purgeRows)
	if err != nil || last == 0 {
		return false, err
	}
	return true, st.exec(ctx, `DELETE FROM dibs_notes WHERE id <= ? AND noted_at < ?`, last, sqldb.Micros(before))
}

// lastOfOldRows reads keys and times, and returns the key that precedes the first row which is not old, or 0.
// Going by the key needs no index on the time, which every write would pay for.
func lastOfOldRows(s *sqldb.Session, before time.Time, query string, args ...any) (last int64, err error) {
	allOld := true
	err = s.Each(func(row sqldb.Scanner) error {
		var key int64
		var at time.Time
		err := row.Scan(&key, sqldb.FromMicros(&at))
		allOld = allOld && at.Before(before)
		if allOld {
			last = key
		}
		return err
	}, query, args...)
	return last, err
}
