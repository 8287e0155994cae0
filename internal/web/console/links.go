package console

import (
	"net/netip"
	"net/url"
	"strings"

	"dibs/internal/i18n"
	"dibs/internal/sale"
	"dibs/internal/settings"
	"dibs/internal/web"
)

// At returns an address under the sale's.
func (req *request) At(parts ...string) string {
	return "/admin/sales/" + req.Sale.ID + strings.Join(parts, "")
}

// Link is the buyers' page.
func (req *request) Link() string { return sale.PageURL(req.baseURL(), req.Sale.ID) }

func (req *request) baseURL() string { return web.BaseURL(req.PublicURL, req.Proxies, req.r) }

// Local reports whether links would work on this computer alone.
func (req *request) Local() bool { return isLocal(req.Link()) }

func isLocal(site string) bool {
	link, err := url.Parse(site)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(link.Hostname())
	return settings.IsLoopback(link.Hostname()) || address.IsUnspecified()
}

// Param is in the page's address or, when a form has come back, in the address of the page that it was on.
func (req *request) Param(name string) string {
	return strings.TrimSpace(req.pageAddress().Query().Get(name))
}

func (req *request) pageAddress() *url.URL {
	if req.Form == nil {
		return req.r.URL
	}
	if from, err := url.Parse(req.origin()); err == nil {
		return from
	}
	return &url.URL{}
}

// With is this page's address with another value for one parameter.
func (req *request) With(name, value string) string {
	address := req.pageAddress()
	query := lasting(address.Query())
	query.Set(name, value)
	return address.Path + "?" + query.Encode()
}

// lasting leaves out the parameters that count only once.
func lasting(query url.Values) url.Values {
	for _, name := range []string{"done", "about", "count", "lang"} {
		query.Del(name)
	}
	return query
}

// here is this page's address, with what it is searching for.
func (req *request) here() string { return req.r.URL.Path + "?" + lasting(req.r.URL.Query()).Encode() }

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
