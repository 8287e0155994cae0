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

	"dibs/internal/i18n"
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
func (req *request) sent(action string) bool { return req.Form != nil && action == req.r.URL.Path }

// Field describes an input of the form that goes to action. For a select, more are each
// value and the key of its label; for anything else, the key of a hint.
func (req *request) Field(action, name, kind string, label sale.MessageKey, more ...string) field {
	f := field{Name: name, Kind: kind, Label: req.T(label), Value: req.initial.Get(name)}
	if own, found := req.initial[action+" "+name]; found {
		f.Value = own[0]
	}
	if req.sent(action) && req.Form.Has(name) && kind != "password" {
		f.Value = req.Form.Get(name)
	}
	if req.sent(action) && req.Problem != nil && req.Problem.Field == name {
		f.Error = req.ProblemText()
	}
	if kind == "select" {
		for pair := range slices.Chunk(more, 2) {
			f.Options = append(f.Options, option{pair[0], req.T(sale.MessageKey(pair[1]))})
		}
	} else if len(more) > 0 {
		f.Hint = req.T(sale.MessageKey(more[0]))
	}
	for _, offset := range req.choices[name] {
		f.Options = append(f.Options, option{offset, "UTC" + offset})
	}
	return f
}

// WithHint gives the field a hint that is not a message.
func (f field) WithHint(hint string) field {
	f.Hint = hint
	return f
}

// Explained gives a select a hint.
func (req *request) Explained(f field, hint sale.MessageKey) field { return f.WithHint(req.T(hint)) }

// hidden is what every form carries.
type hidden struct{ Once, From, Was string }

// Hidden returns that for the form that goes to action.
func (req *request) Hidden(action string) hidden {
	if req.sent(action) {
		return hidden{req.nonce(), req.origin(), req.Form.Get("was")}
	}
	h := hidden{rand.Text(), req.origin(), req.initial.Get(action + " was")}
	if req.Form == nil {
		h.From = req.here() + "&"
	}
	return h
}

// here is this page's address, with what it is searching for.
func (req *request) here() string {
	query := req.r.URL.Query()
	query.Del("done")
	query.Del("lang")
	return req.r.URL.Path + "?" + query.Encode()
}

// OtherLanguage is this page in the other language.
func (req *request) OtherLanguage() string {
	other := i18n.Chinese
	if req.Lang == i18n.Chinese {
		other = i18n.English
	}
	if req.Form != nil {
		return req.origin() + "lang=" + string(other)
	}
	return req.here() + "&lang=" + string(other)
}

func (req *request) IsOwner() bool            { return req.User.Role == staff.Owner }
func (req *request) Query(name string) string { return req.r.URL.Query().Get(name) }
func (req *request) Path() string             { return req.r.URL.Path }
func (req *request) Script() string           { return req.script }
func (req *request) Style() string            { return req.style }
func (req *request) Origin() string           { return req.origin() }

// MayChange reports whether the user is an owner, and the sale can still change.
func (req *request) MayChange() bool { return req.IsOwner() && !req.Sale.Erased }

// At returns an address under the sale's.
func (req *request) At(parts ...string) string {
	return "/admin/sales/" + req.Sale.ID + strings.Join(parts, "")
}

// Link is the buyers' page.
func (req *request) Link() string { return req.baseURL() + "/s/" + req.Sale.ID }

func (req *request) baseURL() string { return web.BaseURL(req.PublicURL, req.Proxies, req.r) }

// Local reports whether links would work on this computer alone.
func (req *request) Local() bool {
	link, _ := url.Parse(req.Link())
	address, _ := netip.ParseAddr(link.Hostname())
	return link.Hostname() == "localhost" || address.IsLoopback() || address.IsUnspecified()
}

// Time writes a time with its zone, which is a sale's, or with nil UTC.
func (req *request) Time(s *sale.Sale, t time.Time) string {
	zone := time.UTC
	if s != nil {
		zone = s.Zone()
	}
	return t.In(zone).Format("2006-01-02 15:04:05 ") + zone.String()
}

// Price writes an amount of the sale's currency.
func (req *request) Price(minor int64) string {
	if minor == 0 {
		return req.T("console.free")
	}
	return req.Sale.Currency + " " + money.Format(minor, req.Sale.Currency)
}

// Phase names a sale's.
func (req *request) Phase(s *sale.Sale) string { return req.Word(string(s.Phase(req.Engine.Now()))) }

// ItemName is an item's title, or else its id.
func (req *request) ItemName(id string) string {
	if i := req.Sale.ItemIndex(id); i >= 0 {
		return cmp.Or(req.Sale.Items[i].Title, id)
	}
	return id
}

// Items lists the sale's, or only the counted ones, as a select for a form.
func (req *request) Items(action string, counted bool) field {
	f := req.Field(action, "item", "select", "console.item")
	for _, item := range req.Sale.Items {
		if !counted || !item.Kind.Listed() {
			f.Options = append(f.Options, option{item.ID, req.ItemName(item.ID)})
		}
	}
	return f
}

func wholeNumber(name, text string) (int64, error) {
	number, err := strconv.ParseInt(norm.NFKC.String(strings.TrimSpace(text)), 10, 64)
	if err != nil {
		return 0, sale.RefuseField(name, "field.wholeNumber")
	}
	return number, nil
}

// typed returns a field as it was meant.
func typed(form url.Values, name string) string {
	return strings.TrimSpace(strings.ReplaceAll(form.Get(name), "\r\n", "\n"))
}
