package ledger

import (
	"context"
	"database/sql"
	"math"
	"time"

	"dibs/internal/feed/webhook"
)

var (
	webhooksTable = Table{Name: "dibs_webhooks", Columns: []string{"id", "url", "secret", "created_at", "tried_up_to"}}
	failuresTable = Table{
		Name: "dibs_webhook_failures", Key: []string{"webhook", "event"},
		Columns: []string{"webhook", "event", "attempts", "failing_since", "retry_at", "reason"},
		Updates: []string{"attempts", "failing_since", "retry_at", "reason"},
	}
)

// AddWebhook implements webhook.Store.
func (l *Ledger) AddWebhook(ctx context.Context, w webhook.Webhook, most int) error {
	return l.write(ctx, func(s *session) error {
		// Changing the ledger's one row keeps others from counting at the same time.
		if err := s.probe(); err != nil {
			return err
		}
		ids, err := collect(s, scanValue[string], `SELECT id FROM dibs_webhooks`)
		if err != nil {
			return err
		}
		if len(ids) >= most {
			return webhook.ErrTooMany
		}
		s.write(webhooksTable, Row{w.ID, w.URL, w.Secret, micros(w.CreatedAt), w.TriedUpTo})
		return nil
	})
}

// Webhooks implements webhook.Store.
func (l *Ledger) Webhooks(ctx context.Context) ([]webhook.Webhook, error) {
	return collect(l.reader(ctx), func(rows *sql.Rows) (w webhook.Webhook, err error) {
		err = rows.Scan(&w.ID, &w.URL, &w.Secret, (*instant)(&w.CreatedAt), &w.TriedUpTo, (*instant)(&w.RetryAt), &w.Holder, (*instant)(&w.HeldUntil))
		return w, err
	}, `SELECT `+webhooksTable.list()+`, 
		(SELECT retry_at FROM dibs_webhook_failures WHERE webhook = dibs_webhooks.id AND retry_at IS NOT NULL ORDER BY retry_at LIMIT 1), holder, held_until
		FROM dibs_webhooks ORDER BY id`)
}

// DeleteWebhook implements webhook.Store.
func (l *Ledger) DeleteWebhook(ctx context.Context, id string) error {
	if _, err := l.changeFailures(ctx, id, 0, math.MaxInt64, `DELETE FROM dibs_webhook_failures`); err != nil {
		return err
	}
	return l.write(ctx, func(s *session) error {
		if err := s.exec(`DELETE FROM dibs_webhooks WHERE id = ?`, id); err != nil {
			return err
		}
		return s.exec(`DELETE FROM dibs_webhook_failures WHERE webhook = ?`, id)
	})
}

// Resend implements webhook.Store.
func (l *Ledger) Resend(ctx context.Context, id string, event int64, now time.Time) (int, error) {
	after, last := int64(0), int64(math.MaxInt64)
	if event != 0 {
		after, last = event-1, event
	}
	return l.changeFailures(ctx, id, after, last, `UPDATE dibs_webhook_failures SET retry_at = ?, failing_since = ?`, micros(now), micros(now))
}

// changeFailures runs a statement on a webhook's failures above after and up to
// last. It takes small steps, so that claims get their turn.
func (l *Ledger) changeFailures(ctx context.Context, id string, after, last int64, statement string, args ...any) (changed int, err error) {
	for {
		events, err := collect(l.reader(ctx), scanValue[int64],
			`SELECT event FROM dibs_webhook_failures WHERE webhook = ? AND event > ? AND event <= ? ORDER BY event LIMIT ?`, id, after, last, purgeRows)
		if err != nil || len(events) == 0 {
			return changed, err
		}
		end := events[len(events)-1]
		err = l.write(ctx, func(s *session) error {
			return s.exec(statement+` WHERE webhook = ? AND event > ? AND event <= ?`, append(args, id, after, end)...)
		})
		if changed += len(events); err != nil || end == last {
			return changed, err
		}
		after = end
	}
}

// HoldWebhook implements webhook.Store.
func (l *Ledger) HoldWebhook(ctx context.Context, id, holder string, now, until time.Time) (triedUpTo int64, held bool, err error) {
	err = l.write(ctx, func(s *session) error {
		err := s.exec(`UPDATE dibs_webhooks SET holder = ?, held_until = ? WHERE id = ? AND (holder = ? OR held_until IS NULL OR held_until <= ?)`,
			holder, micros(until), id, holder, micros(now))
		if err != nil {
			return err
		}
		found, err := collect(s, scanValue[int64], `SELECT tried_up_to FROM dibs_webhooks WHERE id = ? AND holder = ?`, id, holder)
		if held = len(found) > 0; held {
			triedUpTo = found[0]
		}
		return err
	})
	return triedUpTo, held, err
}

// RecordRound implements webhook.Store.
func (l *Ledger) RecordRound(ctx context.Context, id, holder string, round webhook.Round) error {
	return l.write(ctx, func(s *session) error {
		// Only the holder may record, since another node is repeating a round that took too long.
		mine, err := collect(s, scanValue[string], `SELECT id FROM dibs_webhooks WHERE id = ? AND holder = ?`+s.forUpdate(), id, holder)
		if err != nil || len(mine) == 0 {
			return err
		}
		if err := s.exec(`UPDATE dibs_webhooks SET tried_up_to = ?, held_until = NULL WHERE id = ?`, round.TriedUpTo, id); err != nil {
			return err
		}
		if len(round.Mended) > 0 {
			list, args := among(round.Mended, id)
			if err := s.exec(`DELETE FROM dibs_webhook_failures WHERE webhook = ? AND event IN `+list, args...); err != nil {
				return err
			}
		}
		rows := make([]Row, len(round.Failed))
		for i, f := range round.Failed {
			rows[i] = Row{id, f.Event, f.Attempts, micros(f.Since), micros(f.RetryAt), f.Reason}
		}
		s.write(failuresTable, rows...)
		return nil
	})
}

// Failures implements webhook.Store.
func (l *Ledger) Failures(ctx context.Context, id string, after int64, limit int) ([]webhook.Failure, error) {
	return l.reader(ctx).failures(`event > ? ORDER BY event LIMIT ?`, id, after, limit)
}

// DueFailures implements webhook.Store.
func (l *Ledger) DueFailures(ctx context.Context, id string, now time.Time, limit int) ([]webhook.Failure, error) {
	return l.reader(ctx).failures(`retry_at <= ? ORDER BY retry_at LIMIT ?`, id, micros(now), limit)
}

func (s *session) failures(where string, args ...any) ([]webhook.Failure, error) {
	return collect(s, func(rows *sql.Rows) (f webhook.Failure, err error) {
		err = rows.Scan(new(string), &f.Event, &f.Attempts, (*instant)(&f.Since), (*instant)(&f.RetryAt), &f.Reason)
		return f, err
	}, `SELECT `+failuresTable.list()+` FROM dibs_webhook_failures WHERE webhook = ? AND `+where, args...)
}
