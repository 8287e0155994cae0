package staff

import (
	"context"
	"time"

	"dibs/internal/sale"
)

// A form that is sent again looks so often, and so many times, whether its first sending is over.
const repeatGap, repeatLooks = 100 * time.Millisecond, 100

var errUnknown = sale.Refuse(sale.CodeConflict, "staff.formInDoubt")

// Once acts on a form, unless that has been done. After an error the form can be sent again.
func (a *Accounts) Once(ctx context.Context, nonce string, act func() error) (repeat bool, err error) {
	mark := func(secret string) (bool, error) {
		return a.AddTicket(ctx, Ticket{Hash: hashOf(secret), Purpose: ForForm, Expires: a.now().Add(Life)}, a.now())
	}
	for range repeatLooks {
		if first, err := mark(nonce); err != nil {
			return false, err
		} else if first {
			// If the last write fails, a repeat is told that the outcome is unknown.
			if err = act(); err != nil {
				_ = a.End(ctx, nonce)
			} else {
				_, _ = mark("done " + nonce)
			}
			return false, err
		}
		if done, err := a.Ticket(ctx, hashOf("done "+nonce)); err != nil || done.Hash != "" {
			return err == nil, err
		}
		time.Sleep(repeatGap)
	}
	return false, errUnknown
}
