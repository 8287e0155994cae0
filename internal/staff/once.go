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

var errFormInDoubt = sale.Refuse(sale.CodeConflict, "staff.formInDoubt")

// Once acts on a form, unless that has been done. After an error the form can be sent again.
func (a *Accounts) Once(ctx context.Context, nonce string, act func() error) (repeat bool, err error) {
	doneMark := "done " + nonce
	for range maxPolls {
		first, err := a.addTicket(ctx, nonce, ForForm, "")
		if err != nil {
			return false, err
		}
		if first {
			// If the write after act fails, a repeat is told that the outcome is unknown.
			if err := act(); err != nil {
				_ = a.End(ctx, nonce)
				return false, err
			}
			_, _ = a.addTicket(ctx, doneMark, ForForm, "")
			return false, nil
		}
		done, err := a.Ticket(ctx, hashOf(doneMark))
		if err != nil {
			return false, err
		}
		if done.Hash != "" {
			return true, nil
		}
		time.Sleep(pollGap)
	}
	return false, errFormInDoubt
}
