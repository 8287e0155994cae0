// Package mail tells buyers by e-mail: sign-in codes, invitations, and what became of their claims.
//
// Everything goes through an outbox in the ledger, which one node at a time sends. So mail survives a crash, and no
// claim waits for it.
package mail

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"time"

	"dibs/internal/sale"
	"dibs/internal/settings"
)

// storeTimeout bounds each use of the ledger.
const storeTimeout = 30 * time.Second

// Ledger is what mail needs of the database. Each file declares its own part.
type Ledger interface {
	noticeLedger
	senderLedger
	inviteLedger
	factsLedger
	// Mailer reads the state of sending.
	Mailer(ctx context.Context) (Mailer, error)
	// MailCounts sums up a sale's messages.
	MailCounts(ctx context.Context, key sale.Key) (Counts, error)
	// FailedMail lists some of a sale's messages that were given up.
	FailedMail(ctx context.Context, key sale.Key, limit int) ([]Message, error)
	// MailTo lists the latest of a buyer's messages.
	MailTo(ctx context.Context, key sale.Key, buyer string, limit int) ([]Message, error)
	// InvitedCount counts the buyers who have been mailed a personal link.
	InvitedCount(ctx context.Context, key sale.Key) (int64, error)
	// RetryMail makes a sale's failed messages due, apart from codes, and counts them.
	RetryMail(ctx context.Context, key sale.Key, now time.Time) (int, error)
}

// Mailer is the state of sending, which all nodes share.
type Mailer struct {
	// QueuedUpTo is the last event whose messages are in the outbox.
	QueuedUpTo int64
	// Holder is the node that has the lease to send, until HeldUntil.
	Holder    string
	HeldUntil time.Time
	// PacedAt is the time that the messages so far have used up, at the rate.
	PacedAt time.Time
	// Failure is what was wrong with the server at FailedAt, or empty while it works. Explanation words it.
	Failure  string
	FailedAt time.Time
	// NextDue is when the first waiting message is due, or zero if none waits.
	NextDue time.Time
}

// Delay returns how long the first message that is due has waited.
func (m Mailer) Delay(now time.Time) time.Duration {
	if m.NextDue.IsZero() {
		return 0
	}
	return max(0, now.Sub(m.NextDue))
}

// Secrets makes the code and the link of a sign-in, and reports whether they still work.
type Secrets func(s *sale.Sale, m Message, member sale.Member, now time.Time) (code, fragment string, works bool)

// Options are an office's surroundings.
type Options struct {
	Ledger     Ledger
	Connection *Connection
	Secrets    Secrets
	// Links lead to PublicURL, or else to the settings' Site, or else to NodeURL.
	PublicURL, NodeURL string
	// Print, unless it is nil, gets every message in place of a server.
	Print io.Writer
	// Now is the ledger's clock.
	Now func() time.Time
	Log *slog.Logger
}

// Office has mail's use cases. Its Notices and its Sender are jobs.
type Office struct{ Options }

// ErrNotSetUp refuses what needs a mail server.
var ErrNotSetUp = sale.Refuse(sale.CodeConflict, "mail.notSetUp")

// Site returns the address that links begin with.
func (o *Office) Site() string {
	current, _ := o.Connection.Get()
	return cmp.Or(o.PublicURL, current.Site, o.NodeURL)
}

// State reads the state of sending.
func (o *Office) State(ctx context.Context) (Mailer, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return o.Ledger.Mailer(ctx)
}

// Counts sums up a sale's messages.
func (o *Office) Counts(ctx context.Context, s *sale.Sale) (Counts, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return o.Ledger.MailCounts(ctx, s.Key)
}

// Failures lists some of a sale's messages that were given up.
func (o *Office) Failures(ctx context.Context, s *sale.Sale, limit int) ([]Message, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return o.Ledger.FailedMail(ctx, s.Key, limit)
}

// MessagesTo lists the latest of a buyer's messages.
func (o *Office) MessagesTo(ctx context.Context, s *sale.Sale, buyer string, limit int) ([]Message, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return o.Ledger.MailTo(ctx, s.Key, buyer, limit)
}

// InvitedCount counts the buyers who have been mailed a personal link.
func (o *Office) InvitedCount(ctx context.Context, s *sale.Sale) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return o.Ledger.InvitedCount(ctx, s.Key)
}

// Resend gives a sale's failed messages another day of attempts, and counts them.
func (o *Office) Resend(ctx context.Context, s *sale.Sale) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return o.Ledger.RetryMail(ctx, s.Key, o.Now())
}

// Test sends one message past the outbox, and says in plain words what went wrong.
func (o *Office) Test(ctx context.Context, letter Letter) error {
	current, ready := o.Connection.Get()
	if !ready {
		return settings.ErrUnset
	}
	server, err := o.dial(ctx, current)
	if err != nil {
		return explain(err)
	}
	defer server.close()
	if _, err := server.send(letter); err != nil {
		return explain(err)
	}
	return nil
}
