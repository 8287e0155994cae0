package console

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"dibs/internal/sale"
)

const salesPerPage = 50

func salesPage(v *visit) error {
	states, err := v.Admin.Sales(v.ctx, v.Query("after"), salesPerPage+1)
	if err != nil {
		return err
	}
	next := ""
	if len(states) > salesPerPage {
		states, next = states[:salesPerPage], states[salesPerPage-1].Sale.ID
	}
	return show(v, "sales", "Sales", struct {
		States []sale.State
		Next   string
	}{states, next})
}

func newSalePage(v *visit) error {
	terms, original := sale.DefaultTerms(), v.Query("copy")
	terms.Audience = sale.AudienceRoster
	if v.Form != nil {
		original = v.Form.Get("copy")
	}
	if original != "" {
		state, err := v.Admin.Sale(v.ctx, original)
		if err != nil {
			return err
		}
		terms = state.Sale.Terms
	}
	v.initial = termsForm(&terms)
	for _, name := range timeFields {
		v.initial.Del(name)
	}
	return show(v, "new", "New sale", original)
}

func createSale(v *visit) error {
	s := sale.Sale{ID: strings.ToLower(typed(v.Form, "id")), Lanes: 1, Terms: sale.DefaultTerms(), Items: []sale.Item{{ID: "item-1"}}}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(termsForm(&s.Terms))), func(name string) bool { return !v.Form.Has(name) })
	err := v.takePicture()
	if err == nil {
		err = v.readTerms(&s.Terms, append(names, "image"))
	}
	if original := v.Form.Get("copy"); err == nil && original != "" {
		s.Items, err = v.copyItems(original, s.Currency)
	} else if err == nil {
		err = v.readItem(&s.Items[0], s.Currency, "item_title", "kind", "price", "stock")
	}
	if err == nil {
		_, err = v.Admin.CreateSale(v.ctx, s)
	}
	if errors.Is(err, sale.ErrSaleExists) {
		return sale.Invalid("id", "is taken")
	}
	v.r.SetPathValue("sale", s.ID)
	v.Form.Set("from", "/admin/sales/"+s.ID+"/lists?")
	if err = v.done(asItemField(err)); err != nil {
		v.Form.Set("from", "/admin?")
	}
	return err
}

// asItemField moves a refusal of the first item's field to the form's.
func asItemField(err error) error {
	refusal, ok := errors.AsType[*sale.Error](err)
	if !ok || !strings.HasPrefix(refusal.Field, "items[") {
		return err
	}
	_, name, _ := strings.Cut(refusal.Field, ".")
	return sale.Invalid(strings.Replace(name, "title", "item_title", 1), "%s", strings.TrimSuffix(strings.TrimPrefix(refusal.Error(), refusal.Field+" "), "."))
}

// copyItems leaves out lists of units, since a code must not be given twice.
func (v *visit) copyItems(id, currency string) (items []sale.Item, err error) {
	original, err := v.Admin.Sale(v.ctx, id)
	if err != nil {
		return nil, err
	}
	for _, item := range original.Sale.Items {
		if item.Price > 0 && !strings.EqualFold(currency, original.Sale.Currency) {
			return nil, errRepricing
		}
		if item.Columns = ""; item.Kind.Listed() {
			item.Total = 0
		}
		items = append(items, item)
	}
	return items, nil
}

var errRepricing = sale.Invalid("currency", "cannot change while an item has a price")

// offerTerms readies the forms that change a sale's terms.
func (v *visit) offerTerms(action string, names ...string) {
	v.initial = termsForm(&v.Sale.Terms)
	was := url.Values{}
	for name, values := range v.initial {
		if len(names) == 0 || slices.Contains(names, name) {
			was[name] = values
		}
	}
	v.initial.Set(action+" was", was.Encode())
}

func editPage(v *visit) error {
	v.offerTerms(v.At("/edit"))
	return show(v, "edit", "Settings", 0)
}

func editSale(v *visit) error {
	if err := v.takePicture(); err != nil {
		return err
	}
	var names []string
	err := v.revise(func(s sale.Sale) (_ sale.Terms, err error) {
		currency := s.Currency
		if names, err = v.changed(termsForm(&s.Terms)); err == nil {
			err = v.readTerms(&s.Terms, names)
		}
		if err == nil && !strings.EqualFold(s.Currency, currency) && slices.ContainsFunc(s.Items, func(item sale.Item) bool { return item.Price > 0 }) {
			err = errRepricing
		}
		return s.Terms, err
	})
	return v.done(err, names...)
}

// revise works out new terms from the sale as it stands, and again if somebody changes it before they are stored.
func (v *visit) revise(edit func(sale.Sale) (sale.Terms, error)) error {
	for range 5 {
		terms, err := edit(*v.Sale)
		if err != nil {
			return err
		}
		if stored, err := v.Admin.ReplaceTerms(v.ctx, v.Sale, terms); stored || err != nil {
			return err
		}
		state, err := v.Admin.Sale(v.ctx, v.Sale.ID)
		if err != nil {
			return err
		}
		v.State = state
	}
	return sale.ErrBusy
}

func deleteSale(v *visit) error {
	v.Journal.Flush() // as for erase
	err := v.Admin.DeleteSale(v.ctx, v.Sale.ID)
	if err == nil {
		v.Form.Del("from")
	}
	return v.done(err)
}

func erase(v *visit) error {
	v.Journal.Flush() // or a note that names a buyer could come after
	return v.done(v.Admin.Erase(v.r.Context(), v.Sale.ID))
}

func restock(v *visit) error {
	add, err := wholeNumber("add", v.Form.Get("add"))
	if err == nil {
		_, err = v.Admin.Restock(v.ctx, v.Sale.ID, sale.Restock{Item: v.Form.Get("item"), Add: add, Key: v.nonce()})
	}
	return v.done(err, v.Form.Get("item"), strconv.FormatInt(add, 10))
}

func addItem(v *visit) error {
	var item sale.Item
	for n := len(v.Sale.Items) + 1; item.ID == "" || v.Sale.ItemIndex(item.ID) >= 0; n++ {
		item.ID = "item-" + strconv.Itoa(n)
	}
	err := v.readItem(&item, v.Sale.Currency, "item_title", "kind", "price", "stock")
	if err == nil {
		_, err = v.Admin.AddItem(v.ctx, v.Sale.ID, item)
	}
	return v.done(err, item.ID)
}

func editItem(v *visit) error {
	index := v.Sale.ItemIndex(v.r.PathValue("item"))
	if index < 0 {
		return sale.ErrNoItem
	}
	edited := v.Sale.Items[index]
	names, err := v.changed(itemForm(edited, v.Sale.Currency))
	if err == nil {
		err = v.readItem(&edited, v.Sale.Currency, names...)
	}
	if err == nil {
		_, err = v.Admin.EditItem(v.ctx, v.Sale.ID, edited.ID, func(item *sale.Item) {
			if slices.Contains(names, "price") {
				item.Price = edited.Price
			}
			if slices.Contains(names, "item_title") {
				item.Title = edited.Title
			}
		})
	}
	return v.done(err, names...)
}
