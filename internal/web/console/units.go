package console

import (
	"cmp"
	"errors"
	"strconv"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

func swap(req *request) error {
	s := sale.Swap{From: req.Form.Get("label"), To: typed(req.Form, "to"), Restock: req.Form.Get("restock") != "false"}
	order, err := req.orderOfSale(req.r.PathValue("order"))
	if err == nil {
		err = req.checkSwap(order, s)
	}
	if err != nil {
		return err
	}
	req.noted.Changes = staff.SwapChange(order, s)
	return req.change(func(id string) (sale.Order, error) { return req.Admin.Swap(req.ctx, id, s) })
}

// checkSwap asks before a withheld unit is given out, and before the old one goes to somebody who is waiting.
func (req *request) checkSwap(order sale.Order, s sale.Swap) error {
	if err := sale.CheckLabel("to", s.To); err != nil || !req.isNumbered(order.Item) {
		return err
	}
	item := req.ItemName(order.Item)
	units, err := req.Admin.UnitsByLabel(req.ctx, req.Sale, req.Sale.ItemIndex(order.Item), []string{s.To})
	if err != nil {
		return err
	}
	if len(units) == 0 {
		return sale.RefuseField("to", "field.unitOfItem", sale.Text("item", item))
	}
	var questions []string
	if units[0].State() == sale.UnitRetired {
		questions = append(questions,
			req.T("console.ask.withheld", sale.Text("what", item+" "+s.To), sale.Text("who", req.who(order.Buyer))))
	}
	if s.Restock && units[0].Owner == "" && req.Line().Waiting() > 0 {
		questions = append(questions, req.T("console.ask.goesToLine", sale.Text("what", item+" "+cmp.Or(s.From, string(order.Units)))))
	}
	return req.ask(questions...)
}

func withhold(req *request) error {
	label, isRetired := req.Form.Get("label"), req.Form.Get("retired") == "true"
	item, err := req.itemInPath()
	if err = errors.Join(err, sale.CheckLabel("label", label)); err != nil {
		return err
	}
	if item.Kind == sale.KindCodes {
		err = req.needRole(staff.Owner)
	}
	if err == nil {
		_, _, err = req.Admin.Retire(req.ctx, req.Sale.ID, item.ID, label, isRetired)
	}
	req.noted.Changes = staff.RetirementChange(isRetired)
	return req.done(err, req.Sale.PublicLabel(item.ID, label))
}

func makeCodes(req *request) error {
	count, err := wholeNumber("count", req.Form.Get("count"))
	if err == nil {
		more := sale.Restock{Item: req.r.PathValue("item"), Add: count, Key: req.nonce()}
		_, err = req.Admin.MakeCodes(req.r.Context(), req.Sale.ID, more)
	}
	return req.done(err, strconv.FormatInt(count, 10))
}
