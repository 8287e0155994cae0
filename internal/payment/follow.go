package payment

import (
	"context"
	"errors"

	"dibs/internal/sale"
	"dibs/internal/settings"
)

// step is one call about one payment.
type step struct {
	*Service
	provider *provider
	call     sale.Call
	order    sale.Order
	charge   Charge
}

// follow makes a call that is due, and stores what came of it. Its error is the ledger's.
func (s *Service) follow(ctx context.Context, p *provider, call sale.Call, id string) error {
	order, payment, err := s.find(ctx, id)
	if err != nil || !payment.IsDue(call, s.Engine.Now()) {
		return err
	}
	st := &step{s, p, call, order, Charge{Payment: *payment, Currency: order.Currency}}
	// Live keys cannot reach a payment from test mode, which has no money in it.
	if payment.IsTest && !p.IsTest() && call != sale.CallRefund {
		_, err := s.change(ctx, order, id, func(b *sale.Batch, o *sale.Order, p *sale.Payment) error {
			return b.RecordReport(o, p, sale.Report{Trade: sale.TradeClosed})
		})
		return err
	}
	switch call {
	case sale.CallQuery:
		return st.query(ctx)
	case sale.CallClose:
		return st.close(ctx)
	default:
		return st.refund(ctx)
	}
}

// ask makes a call to the provider.
func ask[T any](ctx context.Context, st *step, call func(context.Context, Charge) (T, error)) (T, error) {
	calling, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	result, err := call(calling, st.charge)
	if ctx.Err() == nil {
		st.noteCall(st.provider, err)
	}
	return result, err
}

func (st *step) record(ctx context.Context, rule func(*sale.Batch, *sale.Order, *sale.Payment)) error {
	_, err := st.change(ctx, st.order, st.charge.ID, func(b *sale.Batch, o *sale.Order, p *sale.Payment) error {
		rule(b, o, p)
		return nil
	})
	return err
}

func (st *step) recordTrouble(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return st.record(ctx, func(b *sale.Batch, o *sale.Order, p *sale.Payment) {
		b.RecordTrouble(o, p, st.call, settings.Reason(cause))
	})
}

func (st *step) query(ctx context.Context) error {
	report, err := ask(ctx, st, st.provider.Query)
	if err != nil {
		return st.recordTrouble(ctx, err)
	}
	_, err = st.change(ctx, st.order, st.charge.ID, func(b *sale.Batch, o *sale.Order, p *sale.Payment) error {
		return b.RecordReport(o, p, report)
	})
	if sale.CodeOf(err) == sale.CodeConflict {
		st.Log.Error("a provider's word on a payment does not fit it", "payment", st.charge.ID, "error", err)
		return st.recordTrouble(ctx, err)
	}
	return err
}

func (st *step) close(ctx context.Context) error {
	trade, err := ask(ctx, st, st.provider.Close)
	if err != nil {
		return st.recordTrouble(ctx, err)
	}
	return st.record(ctx, func(b *sale.Batch, o *sale.Order, p *sale.Payment) { b.RecordClose(o, p, trade) })
}

// refund first asks what became of the last request. It repeats one that never arrived under the same id, and makes a
// new one only after the last has surely failed.
func (st *step) refund(ctx context.Context) error {
	var last sale.RefundReport
	var err error
	if st.charge.RefundTry > 0 {
		if last, err = ask(ctx, st, st.provider.QueryRefund); err != nil {
			return st.recordTrouble(ctx, err)
		}
	}
	refund := st.charge.Refund
	neverArrived := refund.Status == sale.RefundSent && last.Status == ""
	needsNewRequest := refund.AwaitsRequest() && last.LeavesMoney()
	if needsNewRequest {
		if err := st.numberRefund(ctx); err != nil {
			return ignoreIfDealtWith(err)
		}
	}
	if neverArrived {
		// The operator may have taken the refund over while the provider was being asked.
		if _, now, err := st.find(ctx, st.charge.ID); err != nil || now.RefundByHand {
			return err
		}
	}
	if needsNewRequest || neverArrived {
		if last, err = ask(ctx, st, st.provider.Refund); err != nil {
			return st.recordTrouble(ctx, err)
		}
	}
	return st.record(ctx, func(b *sale.Batch, o *sale.Order, p *sale.Payment) { b.RecordRefund(o, p, st.charge.RefundTry, last) })
}

func (st *step) numberRefund(ctx context.Context) error {
	var numbered sale.Payment
	_, err := st.change(ctx, st.order, st.charge.ID, func(b *sale.Batch, o *sale.Order, p *sale.Payment) error {
		err := b.SendRefund(o, p, st.charge.RefundTry)
		numbered = *p
		return err
	})
	if err == nil {
		st.charge.Payment = numbered
	}
	return err
}

func ignoreIfDealtWith(err error) error {
	if errors.Is(err, sale.ErrNothingToSend) {
		return nil
	}
	return err
}
