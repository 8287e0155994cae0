package console

import (
	"encoding/json"
	"slices"
	"strings"

	"dibs/internal/i18n/money"
	"dibs/internal/sale"
)

// commonCurrencies lead the list. The browser names the others.
var commonCurrencies = []struct {
	code string
	name sale.MessageKey
}{
	{"CNY", "console.currency.cny"},
	{"USD", "console.currency.usd"},
	{"EUR", "console.currency.eur"},
	{"GBP", "console.currency.gbp"},
	{"JPY", "console.currency.jpy"},
	{"HKD", "console.currency.hkd"},
	{"TWD", "console.currency.twd"},
	{"KRW", "console.currency.krw"},
	{"SGD", "console.currency.sgd"},
	{"AUD", "console.currency.aud"},
	{"CAD", "console.currency.cad"},
	{"INR", "console.currency.inr"},
}

// Currencies is the select of a sale's currency, for templates. It has the stored one, even if that is withdrawn.
func (req *request) Currencies(action string) field {
	f := req.Field(action, "currency", "select", "console.sales.currency")
	f.Options = []option{{"", req.T("console.currency.none")}}
	for _, common := range commonCurrencies {
		f.Options = append(f.Options, option{common.code, common.code + " · " + req.T(common.name)})
	}
	for _, code := range append(money.Codes(), req.initial.Get("currency")) {
		if !slices.ContainsFunc(f.Options, func(o option) bool { return o.Value == code }) {
			f.Options = append(f.Options, option{code, code})
		}
	}
	return f
}

// parseCurrency accepts a currency that is in use, or none.
func parseCurrency(text string) (string, error) {
	code := strings.ToUpper(text)
	if code != "" && !slices.Contains(money.Codes(), code) {
		return "", sale.RefuseField("currency", "field.chooseCurrency")
	}
	return code, nil
}

// reprices reports whether a currency would make a sale's prices mean other amounts.
func reprices(s *sale.Sale, currency string) bool { return hasPrice(s.Items) && s.Currency != currency }

// checkFormCurrency refuses a price that was typed for a currency that the sale no longer has.
func (req *request) checkFormCurrency() error {
	if req.Form.Has("currency") && req.Form.Get("currency") != req.Sale.Currency {
		return sale.Refuse(sale.CodeConflict, "console.currency.changed", sale.Text("currency", req.Sale.Currency))
	}
	return nil
}

// pricePreview reads a price as saving it would, so that a form can show it as the buyer page will.
func pricePreview(req *request) error {
	currency := req.Query("currency")
	minor, err := parsePrice(req.Query("price"), currency)
	if err != nil {
		return err
	}
	req.w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(req.w).Encode(struct {
		Minor  int64
		Digits uint8
	}{minor, money.Digits(currency)})
	return nil
}
