package console

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"dibs/internal/sale"
)

const usualMinutesToPay = "15"

// Original is the id of the sale that a new one is copied from, if any.
func (req *request) Original() string {
	if req.Form != nil {
		return req.Form.Get("copy")
	}
	return req.Query("copy")
}

func newSalePage(req *request) error {
	model := sale.Sale{Terms: sale.DefaultTerms()}
	model.Audience = sale.AudienceRoster
	model.Notify = req.HasMail()
	model.MailLanguage = string(req.Lang)
	original := req.Original()
	if original != "" {
		state, err := req.Admin.Sale(req.ctx, original)
		if err != nil {
			return err
		}
		model.Terms = state.Sale.Terms // With no items, a payment outside Dibs has to be chosen again.
	}
	req.initial = termsForm(&model)
	for _, name := range timeFields {
		req.initial.Del(name)
	}
	req.initial.Set("hold_seconds", cmp.Or(req.initial.Get("hold_seconds"), usualMinutesToPay))
	if original == "" {
		req.initial.Set("sign_in", string(req.usualOpenWay()))
	}
	return show(req, "new", "console.sales.newSale", original)
}

func createSale(req *request) error {
	req.Form.Set("from", "/admin?")
	s, err := req.readNewSale()
	if _, missing := req.Admin.Sale(req.ctx, s.ID); missing == nil && err != nil {
		err = errors.Join(errTaken, err)
	}
	if err == nil {
		err = req.askAboutPast(nil, s)
	}
	if err == nil {
		_, err = req.Admin.CreateSale(req.ctx, s)
	}
	if errors.Is(err, sale.ErrSaleExists) {
		return errTaken
	}
	if err != nil {
		return moveFault(err, firstItemField)
	}
	req.r.SetPathValue("sale", s.ID) // The history needs it.
	req.Form.Set("from", "/admin/sales/"+s.ID+"/lists?")
	return req.done(nil)
}

var errTaken = sale.RefuseField("id", "field.taken")

// readNewSale reads the form of a new sale, which has either its first item or a sale to copy the items from.
// It joins all that is wrong.
func (req *request) readNewSale() (sale.Sale, error) {
	s := sale.Sale{ID: strings.ToLower(typed(req.Form, "id")), Lanes: 1, Terms: sale.DefaultTerms()}
	badPictures := req.takePictures()
	sent := slices.DeleteFunc(slices.Sorted(maps.Keys(termsForm(&s))), func(name string) bool { return !req.Form.Has(name) })
	badTerms := req.readTerms(&s.Terms, sent)
	var badItems error
	if original := req.Form.Get("copy"); original != "" {
		badItems = req.copyInto(&s, original)
	} else {
		s.Items = []sale.Item{{ID: itemIDPrefix + "1"}}
		badItems = req.readItem(&s.Items[0], s.Currency, newItemFields...)
	}
	badItems = eachRefusal(badItems, func(refusal *sale.Error) {
		if refusal.Message.Key == errNoCurrency.Message.Key {
			*refusal = *sale.RefuseField("currency", "field.chooseCurrency")
		}
	})
	badPayment := req.readPayment(&s)
	trial := s
	trial.Items = slices.Clone(s.Items)
	_, unsound := sale.New(trial)
	return s, errors.Join(badPictures, badTerms, badItems, badPayment, unsound)
}

// firstItemField returns the form's name for a field such as items[0].title.
func firstItemField(refused string) string {
	if _, name, _ := strings.Cut(refused, "."); strings.HasPrefix(refused, "items[") {
		return itemField(name)
	}
	return refused
}
