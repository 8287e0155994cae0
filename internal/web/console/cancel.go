package console

import (
	"dibs/internal/sale"
)

func cancel(req *request) error {
	how := sale.Cancellation{Restock: req.Form.Get("restock") != "false"}
	if req.Form.Has("refund") {
		how.Refund = new(req.Form.Get("refund") == "true")
	}
	return req.change(func(id string) (sale.Order, error) {
		return req.Admin.CancelAsSeen(req.ctx, id, sale.Status(req.Form.Get("status")), how)
	})
}

// cancelSubject says what a cancel would do with the order, and with the buyer's money.
func cancelSubject(req *request) []sale.Value {
	order, _ := req.orderOfSale(req.r.PathValue("order")) // The action itself refuses one that is missing.
	who := req.who(order.Buyer)
	state, money := "", ""
	if order.Status.Live() {
		state = req.T("console.pay.askEnd", sale.Text("who", who), sale.Text("what", req.what(order)))
	}
	if req.Form.Get("restock") == "false" {
		state += " " + req.T("console.ask.staysWithheld")
	} else if req.Form.Has("restock") && req.Line().Waiting() > 0 {
		state += " " + req.T("console.ask.goesToLine", sale.Text("what", req.what(order)))
	}
	amount, buyer := sale.Text("amount", req.Price(order.Unrefunded())), sale.Text("buyer", who)
	switch {
	case order.Status == sale.StatusRefundDue:
		money = req.T("console.pay.askMarkRefunded", amount, buyer)
	case !req.Form.Has("refund"):
	case req.Form.Get("refund") != "true":
		money = req.T("console.pay.askKeep", amount, buyer)
	case isPaidByProvider(order):
		money = req.T("console.pay.askRefund", amount, buyer)
	default:
		money = req.T("console.pay.askOwe", amount, buyer)
	}
	return []sale.Value{sale.Text("state", state), sale.Text("money", money)}
}

func isPaidByProvider(order sale.Order) bool {
	first := order.FirstPayment()
	return first != nil && first.Provider != ""
}

// RefundChoice is the select beside the button that cancels a paid order, for templates.
func (req *request) RefundChoice(order foundOrder) field {
	f := req.Field("", "refund", "select", "console.pay.theirMoney")
	f.Options = []option{{"false", req.T("console.pay.noRefundListed")}, {"true", req.T("console.pay.refundListed")}}
	if isPaidByProvider(order.Order) {
		f.Options = []option{{"true", req.T("console.pay.goesBack")}, {"false", req.T("console.pay.isKept")}}
	}
	return f
}
