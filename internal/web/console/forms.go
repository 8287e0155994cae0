package console

import (
	"cmp"
	"crypto/rand"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"dibs/internal/i18n/money"
	"dibs/internal/sale"
	"dibs/internal/staff"
	"dibs/internal/web"
)

// The exported methods in this file are for templates.

// field is one input of a form.
type field struct {
	Name, Kind, Label, Hint, Value, Error string
	Options                               []option
}

type option struct{ Value, Label string }

// sent reports whether the form that goes to an address is the one that has come back.
func (v *visit) sent(action string) bool { return v.Form != nil && action == v.r.URL.Path }

// Field describes an input of the form that goes to action. For a select, more are each
// value and its label; for anything else, a hint.
func (v *visit) Field(action, name, kind, label string, more ...string) field {
	f := field{Name: name, Kind: kind, Label: v.T(label), Value: v.initial.Get(name)}
	if own, found := v.initial[action+" "+name]; found {
		f.Value = own[0]
	}
	if v.sent(action) && v.Form.Has(name) && kind != "password" {
		f.Value = v.Form.Get(name)
	}
	if v.sent(action) && v.Problem != nil && v.Problem.Field == name {
		f.Error = v.ProblemText()
	}
	if kind == "select" {
		for pair := range slices.Chunk(more, 2) {
			f.Options = append(f.Options, option{pair[0], v.T(pair[1])})
		}
	} else if len(more) > 0 {
		f.Hint = v.T(more[0])
	}
	for _, offset := range v.choices[name] {
		f.Options = append(f.Options, option{offset, "UTC" + offset})
	}
	return f
}

// ProblemText is the problem in the page's language. One about a field loses the name that the API has for it.
func (v *visit) ProblemText() string {
	text := v.Problem.Error()
	if rest, found := strings.CutPrefix(text, v.Problem.Field+" "); found && v.Problem.Field != "" {
		text = "This " + rest
	}
	return v.T(plainWords.Replace(text))
}

var plainWords = strings.NewReplacer("entry_opens_at", "the opening of entry", "opens_at", "the opening")

// hidden is what every form carries.
type hidden struct{ Once, From, Was string }

// Hidden returns that for the form that goes to action.
func (v *visit) Hidden(action string) hidden {
	if v.sent(action) {
		return hidden{v.nonce(), v.origin(), v.Form.Get("was")}
	}
	h := hidden{rand.Text(), v.origin(), v.initial.Get(action + " was")}
	if v.Form == nil {
		h.From = v.here() + "&"
	}
	return h
}

// here is this page's address, with what it is searching for.
func (v *visit) here() string {
	query := v.r.URL.Query()
	query.Del("done")
	query.Del("lang")
	return v.r.URL.Path + "?" + query.Encode()
}

// OtherLanguage is this page in the other language.
func (v *visit) OtherLanguage() string {
	return map[bool]string{true: v.here() + "&", false: v.origin()}[v.Form == nil] + "lang=" + map[string]string{"en": "zh", "zh": "en"}[v.Lang]
}

func (v *visit) IsOwner() bool            { return v.User.Role == staff.Owner }
func (v *visit) Query(name string) string { return v.r.URL.Query().Get(name) }
func (v *visit) Path() string             { return v.r.URL.Path }
func (v *visit) Script() string           { return v.script }
func (v *visit) Style() string            { return v.style }
func (v *visit) Origin() string           { return v.origin() }

// At returns an address under the sale's.
func (v *visit) At(parts ...string) string {
	return "/admin/sales/" + v.Sale.ID + strings.Join(parts, "")
}

// Link is the buyers' page.
func (v *visit) Link() string { return web.BaseURL(v.PublicURL, v.r) + "/s/" + v.Sale.ID }

// Local reports whether links would work on this computer alone.
func (v *visit) Local() bool {
	link, _ := url.Parse(v.Link())
	address, _ := netip.ParseAddr(link.Hostname())
	return link.Hostname() == "localhost" || address.IsLoopback() || address.IsUnspecified()
}

// Time writes a time with its zone, which is a sale's, or with nil UTC.
func (v *visit) Time(s *sale.Sale, t time.Time) string {
	zone := time.UTC
	if s != nil {
		zone = s.Zone()
	}
	return t.In(zone).Format("2006-01-02 15:04:05 ") + zone.String()
}

// Price writes an amount of the sale's currency.
func (v *visit) Price(minor int64) string {
	if minor == 0 {
		return v.T("Free")
	}
	return v.Sale.Currency + " " + money.Format(minor, v.Sale.Currency)
}

// Phase names a sale's.
func (v *visit) Phase(s *sale.Sale) string { return v.Word(string(s.Phase(v.Engine.Now()))) }

// Word puts one of the API's states in plain words.
func (v *visit) Word(state string) string {
	return v.T(cmp.Or(map[string]string{
		"upcoming": "Not open yet", "entry": "Taking entries", "open": "Open", "paused": "Paused", "closed": "Closed",
		"held": "Waiting for payment", "confirmed": "Confirmed", "expired": "Not paid in time", "cancelled": "Cancelled", "refund_due": "Refund due",
		"available": "Available", "owned": "Taken", "retired": "Withheld", "owner": "Owner", "staff": "Staff",
	}[state], state))
}

// ItemName is an item's title, or else its id.
func (v *visit) ItemName(id string) string {
	if i := v.Sale.ItemIndex(id); i >= 0 {
		return cmp.Or(v.Sale.Items[i].Title, id)
	}
	return id
}

// Items lists the sale's, or only the counted ones, as a select for a form.
func (v *visit) Items(action string, counted bool) field {
	f := v.Field(action, "item", "select", "Item")
	for _, item := range v.Sale.Items {
		if !counted || !item.Kind.Listed() {
			f.Options = append(f.Options, option{item.ID, v.ItemName(item.ID)})
		}
	}
	return f
}

func wholeNumber(name, text string) (int64, error) {
	number, err := strconv.ParseInt(norm.NFKC.String(strings.TrimSpace(text)), 10, 64)
	if err != nil {
		return 0, sale.Invalid(name, "must be a whole number")
	}
	return number, nil
}

// typed returns a field as it was meant.
func typed(form url.Values, name string) string {
	return strings.TrimSpace(strings.ReplaceAll(form.Get(name), "\r\n", "\n"))
}
