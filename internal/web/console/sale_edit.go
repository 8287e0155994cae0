package console

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

// offerTerms readies the forms that change a sale's terms.
func (req *request) offerTerms(action string, names ...string) {
	current := termsForm(req.Sale)
	maps.Copy(req.initial, current)
	was := url.Values{}
	for name, values := range current {
		if len(names) == 0 || slices.Contains(names, name) {
			was[name] = values
		}
	}
	req.initial.Set(action+" was", was.Encode())
}

func editPage(req *request) error {
	req.offerTerms(req.At("/edit"))
	return show(req, "edit", "console.settings", 0)
}

func editSale(req *request) error {
	badPictures := req.takePictures()
	err := req.revise(func(s sale.Sale) (sale.Terms, error) {
		if err := errors.Join(badPictures, req.readEdits(&s)); err != nil {
			return s.Terms, err
		}
		return s.Terms, req.askAboutPast(&req.Sale.Terms, s)
	})
	return req.doneIfChanged(eachRefusal(err, asTermsField))
}

// readEdits applies what the form changes, and joins all that is wrong.
func (req *request) readEdits(s *sale.Sale) error {
	names, conflicts := req.changed(termsForm(s))
	faults := []error{conflicts, req.readTerms(&s.Terms, names)}
	if slices.Contains(names, "payment") || slices.Contains(names, "hold_seconds") {
		faults = append(faults, req.readPayment(s))
	}
	// With orders, clearing the prices would not help, and the ledger says so.
	if reprices(req.Sale, s.Currency) && !req.HasOrders() {
		faults = append(faults, sale.RefuseField("currency", "field.currencyFixed", sale.Text("currency", req.Sale.Currency)))
	}
	return errors.Join(append(faults, s.Check(s.Lanes))...)
}

// asTermsField moves a refusal that comes of a group or a slot to the choice in the form that clashes with it.
func asTermsField(refusal *sale.Error) {
	switch key := refusal.Message.Key; {
	case key == "field.notInDraw":
		refusal.Field, refusal.Message = "mode", sale.NewMessage("console.groups.earlyInDraw")
	case key == "field.slotInDraw":
		refusal.Field = "mode"
	case key == "field.slotInRankedLine":
		refusal.Field = "ranked"
	case strings.HasPrefix(refusal.Field, "groups["):
		refusal.Field, refusal.Message = "mode", sale.NewMessage("console.groups.firstWithoutDraw")
	}
}

// revise works out new terms from the sale as it stands, and again if somebody changes it before they are stored.
func (req *request) revise(edit func(sale.Sale) (sale.Terms, error)) error {
	for range 5 {
		terms, err := edit(*req.Sale)
		if err != nil {
			return err
		}
		req.noted.Changes = staff.TermChanges(&req.Sale.Terms, &terms)
		if stored, err := req.Admin.ReplaceTerms(req.ctx, req.Sale, terms); stored || err != nil {
			return err
		}
		state, err := req.Admin.Sale(req.ctx, req.Sale.ID)
		if err != nil {
			return err
		}
		req.State = state
	}
	return sale.ErrBusy
}

func deleteSale(req *request) error {
	err := req.Admin.DeleteSale(req.ctx, req.Sale.ID)
	if err == nil {
		req.Form.Del("from")
	}
	return req.done(err)
}

func erase(req *request) error {
	return req.done(req.Admin.Erase(req.r.Context(), req.Sale.ID))
}
