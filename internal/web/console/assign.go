package console

import (
	"errors"
	"maps"
	"slices"

	"dibs/internal/sale"
)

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
