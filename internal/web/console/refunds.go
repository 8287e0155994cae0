package console

import (
	"slices"

	"dibs/internal/admin"
	"dibs/internal/sale"
)

// refundRow is a refund that needs the operator's eye.
type refundRow struct {
	Order    foundOrder
	Refund   sale.ShownRefund
	Provider sale.Provider
	Trouble  string
}

func refundsPage(req *request) error {
	open, err := req.refundRows(admin.OpenRefunds)
	if err != nil {
		return err
	}
	elsewhere, err := req.refundRows(admin.RefundedElsewhere)
	if err != nil {
		return err
	}
	// A late payment at the shop's own checkout is known only by its order.
	due, err := req.Admin.Orders(req.ctx, req.Sale, admin.OrderQuery{Status: sale.StatusRefundDue, Limit: rowsPerPage})
	if err != nil {
		return err
	}
	own, err := req.describe(slices.DeleteFunc(due, func(o sale.Order) bool { return o.FirstPayment() != nil }))
	if err != nil {
		return err
	}
	return show(req, "refunds", "console.pay.payments", struct {
		Own             []foundOrder
		Open, Elsewhere []refundRow
	}{own, open, elsewhere})
}

func (req *request) refundRows(filter admin.PaymentFilter) ([]refundRow, error) {
	payments, err := req.Admin.Payments(req.ctx, req.Sale, admin.PaymentQuery{Filter: filter, Limit: rowsPerPage})
	if err != nil {
		return nil, err
	}
	orders := make([]sale.Order, len(payments))
	for i, p := range payments {
		orders[i] = p.Order
	}
	described, err := req.describe(orders)
	rows := make([]refundRow, len(described))
	for i, order := range described {
		p := payments[i]
		rows[i] = refundRow{order, p.ShownRefund(), p.Provider, p.Trouble}
	}
	return rows, err
}

func retryRefund(req *request) error {
	return req.change(func(id string) (sale.Order, error) { return req.Admin.RetryRefund(req.ctx, id) })
}

func recordRefund(req *request) error {
	return req.change(func(id string) (sale.Order, error) {
		return req.Admin.RecordRefund(req.ctx, id, typed(req.Form, "ref"))
	})
}

var refundWords = map[sale.RefundStatus]sale.MessageKey{
	sale.RefundDue: "console.pay.due", sale.RefundSent: "console.pay.sent", sale.RefundDone: "console.pay.done",
	sale.RefundFailed: "console.pay.failed",
}

// RefundWord names a refund's status, for templates.
func (req *request) RefundWord(status sale.RefundStatus) string { return req.T(refundWords[status]) }
