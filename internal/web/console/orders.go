package console

import (
	"strconv"
	"time"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

// orderOfSale reads an order, which must be this sale's.
func (req *request) orderOfSale(id string) (sale.Order, error) {
	order, err := req.Engine.Order(req.ctx, id)
	if err == nil && order.SaleID != req.Sale.ID {
		return sale.Order{}, sale.ErrNoOrder
	}
	return order, err
}

// change runs an action on the order in the address.
func (req *request) change(action func(id string) (sale.Order, error)) error {
	before, err := req.orderOfSale(req.r.PathValue("order"))
	if err != nil {
		return err
	}
	after, err := action(before.ID)
	if err != nil {
		return err
	}
	if after.Status != before.Status {
		req.noted.Changes = staff.StatusChange(before.Status, after.Status)
	}
	return req.doneWith(after)
}

// doneWith ends an action on an order, so that the next page can say what became of it.
func (req *request) doneWith(order sale.Order) error {
	req.noted.Buyer = order.Buyer
	req.Form.Set("from", req.origin()+"about="+order.ID+"&")
	return req.done(nil, req.what(order), "·", order.ID)
}

// Outcome tells templates what has become of the order or the orders that were just changed.
func (req *request) Outcome() string {
	if count, err := strconv.Atoi(req.Query("count")); err == nil {
		return req.T("console.find.extended", sale.Int("count", count))
	}
	if req.Sale == nil || req.IsTill() || req.Query("about") == "" {
		return ""
	}
	order, err := req.orderOfSale(req.Query("about"))
	if err != nil {
		return ""
	}
	who, what := sale.Text("who", req.who(order.Buyer)), sale.Text("what", req.what(order))
	switch order.Status {
	case sale.StatusRefundDue:
		return req.T("console.find.refundIsDue", who, what, sale.Text("amount", req.Price(order.Amount)))
	case sale.StatusHeld:
		return req.T("console.find.mustPayBy", who, what, sale.Text("time", req.Time(req.Sale, order.ExpiresAt)))
	default:
		return req.T("console.find.outcome", who, what, sale.Text("status", req.Word(string(order.Status))))
	}
}

// orderSubject names the order in the address. The action itself refuses one that is missing.
func orderSubject(req *request) []sale.Value {
	order, _ := req.orderOfSale(req.r.PathValue("order"))
	return []sale.Value{
		sale.Text("who", req.who(order.Buyer)), sale.Text("what", req.what(order)), sale.Text("amount", req.Price(order.Amount)),
	}
}

func confirm(req *request) error {
	return req.change(func(id string) (sale.Order, error) { return req.Admin.Confirm(req.ctx, id, sale.Confirmation{}) })
}

// extend moves the deadline of the order that the pressed button names, or with none of all that are unpaid.
func extend(req *request) error {
	until, err := req.readComingTime("expires_at")
	if err != nil {
		return err
	}
	if !req.Form.Has("order") {
		return req.extendAll(until)
	}
	order, err := req.orderOfSale(req.Form.Get("order"))
	if err != nil {
		return err
	}
	if until.Before(order.ExpiresAt) {
		return sale.RefuseField("expires_at", "field.afterDeadline", sale.Text("time", req.Time(req.Sale, order.ExpiresAt)))
	}
	req.noted.Changes = staff.DeadlineChange(order.ExpiresAt, until)
	if order, err = req.Admin.Extend(req.ctx, order.ID, until); err != nil {
		return err
	}
	return req.doneWith(order)
}

func (req *request) extendAll(until time.Time) error {
	question := req.T("console.ask.extendAll", sale.Text("sale", req.Sale.Title), sale.Text("time", req.Time(req.Sale, until)))
	if err := req.ask(question); err != nil {
		return err
	}
	count, err := req.Admin.ExtendAll(req.ctx, req.Sale, until)
	if count > 0 {
		req.noted.Changes = staff.DeadlineChange(time.Time{}, until)
		req.noteAs(staff.ActionExtendAllDeadlines, strconv.Itoa(count))
	}
	if err == nil {
		req.redirect(req.origin() + "done=yes&count=" + strconv.Itoa(count))
	}
	return err
}
