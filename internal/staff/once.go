package staff

import (
	"context"
	"time"

	"dibs/internal/sale"
)

// A form that is sent again polls until its first sending is over.
const (
	pollGap  = 100 * time.Millisecond
	maxPolls = 100
)

// ErrFormInDoubt answers a form whose first sending has no known outcome.
var ErrFormInDoubt = sale.Refuse(sale.CodeConflict, "staff.formInDoubt")

// Form is one filling-in of a form, however often it is sent.
type Form struct {
	Nonce string
	// Idempotent says that the ledger itself makes a second run of the form's action harmless.
	Idempotent bool
}

// These tickets say how a form's first sending ended.
func (f Form) doneMark() string  { return "done " + f.Nonce }
func (f Form) doubtMark() string { return "in doubt " + f.Nonce }

// Once acts on a form, unless that has been done on any node. After a refusal the form can be sent again.
// After a failure, which may have come after the commit, only an idempotent form can.
func (a *Accounts) Once(ctx context.Context, form Form, act func() error) (repeat bool, err error) {
	for range maxPolls {
		first, err := a.addTicket(ctx, form.Nonce, ForForm, "")
		if err != nil {
			return false, err
		}
		if first {
			return false, a.actAndMark(ctx, form, act)
		}
		if done, err := a.hasMark(ctx, form.doneMark()); done || err != nil {
			return done, err
		}
		inDoubt, err := a.hasMark(ctx, form.doubtMark())
		if err != nil {
			return false, err
		}
		if inDoubt {
			break
		}
		time.Sleep(pollGap)
	}
	if form.Idempotent {
		return false, a.actAndMark(ctx, form, act)
	}
	return false, ErrFormInDoubt
}

// actAndMark records how the action ended. If that write fails, the form stays in doubt, which is safe.
func (a *Accounts) actAndMark(ctx context.Context, form Form, act func() error) error {
	err := act()
	switch code := sale.CodeOf(err); {
	case err == nil:
		_, _ = a.addTicket(ctx, form.doneMark(), ForForm, "")
	case code == "" || code == sale.CodeUnavailable:
		_, _ = a.addTicket(ctx, form.doubtMark(), ForForm, "")
	default:
		_ = a.End(ctx, form.Nonce)
	}
	return err
}

func (a *Accounts) hasMark(ctx context.Context, mark string) (bool, error) {
	ticket, err := a.Ticket(ctx, hashOf(mark))
	return err == nil && ticket.Hash != "", err
}
