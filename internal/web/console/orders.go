package console

import (
	"cmp"
	"errors"
	"maps"
	"slices"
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
		req.noted.Changes = []staff.Change{{Field: "status", From: string(before.Status), To: string(after.Status)}}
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

// AssignableItems is the select of those that the user may assign, for templates.
func (req *request) AssignableItems(action string) field {
	f := req.Items(action, false)
	isPriced := func(o option) bool { return req.Sale.Items[req.Sale.ItemIndex(o.Value)].Price > 0 }
	if !req.IsOwner() {
		f.Options = slices.DeleteFunc(f.Options, isPriced)
	}
	return f
}

func assign(req *request) error {
	quantity, badQuantity := wholeNumber("quantity", req.Form.Get("quantity"))
	var noBuyer error
	if typed(req.Form, "buyer") == "" {
		noBuyer = sale.RefuseField("buyer", "field.required")
	}
	if err := errors.Join(noBuyer, badQuantity); err != nil {
		return err
	}
	buyer, member, err := req.buyerMeantBy(typed(req.Form, "buyer"))
	if err != nil {
		return err
	}
	wanted := sale.Request{
		Identity: sale.Identity{Buyer: buyer},
		Item:     req.Form.Get("item"),
		Quantity: quantity,
		Unit:     typed(req.Form, "unit"),
		Key:      req.nonce(),
	}
	if err := req.checkAssignment(wanted, member); err != nil {
		return err
	}
	outcome, err := req.Admin.Assign(req.ctx, req.Sale.ID, wanted)
	if err != nil {
		return err
	}
	req.Form.Set("from", req.PersonPage(buyer)+"&")
	return req.doneWith(outcome.Order)
}

// checkAssignment keeps priced items to owners, and asks where a slip would give something to the wrong person.
func (req *request) checkAssignment(wanted sale.Request, member sale.Member) error {
	if err := wanted.Check(); err != nil {
		return err
	}
	var item sale.Item
	if index, err := req.Sale.PickItem(wanted.Item); err == nil { // The assignment itself refuses any other.
		item = req.Sale.Items[index]
	}
	if item.Price > 0 && !req.IsOwner() {
		return sale.Refuse(sale.CodeForbidden, "console.find.pricedForOwners")
	}
	var doubts []string
	if req.Sale.Audience == sale.AudienceRoster && member.Buyer == "" {
		doubts = append(doubts, req.T("console.ask.notOnList", sale.Text("buyer", wanted.Buyer)))
		doubts = append(doubts, req.suggestions(wanted.Buyer)...)
	}
	if item.Price > 0 {
		doubts = append(doubts, req.T("console.ask.noMoney", sale.Text("price", req.Price(item.Price))))
	}
	if item.ID == "" || (len(doubts) == 0 && member.Buyer == "") {
		return nil
	}
	what := req.what(sale.Order{Item: item.ID, Quantity: wanted.Quantity, Units: sale.Cells(wanted.Unit)})
	question := req.T("console.ask.assign", sale.Text("what", what), sale.Text("who", withName(wanted.Buyer, member.Name)))
	return req.ask(append(doubts, question)...)
}

// suggestions names the people on the roster whom a text may have meant.
func (req *request) suggestions(text string) (sentences []string) {
	const most = 3
	buyers, _, _ := req.Admin.BuyersLike(req.ctx, req.State, text, most) // The question stands without them.
	members, _ := req.Admin.Members(req.ctx, req.Sale, buyers)
	for _, buyer := range slices.Sorted(maps.Keys(members)) {
		sentences = append(sentences, req.T("console.ask.didYouMean", sale.Text("who", withName(buyer, members[buyer].Name))))
	}
	return sentences
}

func swap(req *request) error {
	s := sale.Swap{From: req.Form.Get("label"), To: typed(req.Form, "to"), Restock: req.Form.Get("restock") != "false"}
	order, err := req.orderOfSale(req.r.PathValue("order"))
	if err == nil {
		err = req.checkSwap(order, s)
	}
	if err != nil {
		return err
	}
	req.noted.Changes = []staff.Change{{Field: "unit", From: cmp.Or(s.From, string(order.Units)), To: s.To}}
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

func confirm(req *request) error {
	return req.change(func(id string) (sale.Order, error) { return req.Admin.Confirm(req.ctx, id, sale.Confirmation{}) })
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
	req.noted.Changes = []staff.Change{{Field: "retired", From: strconv.FormatBool(!isRetired), To: strconv.FormatBool(isRetired)}}
	return req.done(err, req.Sale.PublicLabel(item.ID, label))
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
