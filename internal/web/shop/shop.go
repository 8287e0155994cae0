// Package shop makes the page that buyers see. It is the same bytes for everybody; its script does the
// rest through the API.
package shop

import (
	"bytes"
	"embed"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"dibs/internal/engine"
	"dibs/internal/i18n"
	"dibs/internal/i18n/money"
	"dibs/internal/sale"
	"dibs/internal/web"
	"dibs/internal/web/public"
)

//go:embed assets
var files embed.FS

func file(name string) []byte {
	data, err := files.ReadFile("assets/" + name)
	if err != nil {
		panic(err) // it is embedded
	}
	return data
}

// Site makes pages, which share its assets.
type Site struct {
	Assets        web.Assets
	script, style string
	templates     *template.Template
}

// NewSite bundles the assets.
func NewSite() *Site {
	// What is shown without the script is shown in both languages.
	words := template.FuncMap{"en": i18n.English.Text, "zh": i18n.Chinese.Text}
	s := &Site{
		Assets:    web.Assets{},
		templates: template.Must(template.New("").Funcs(words).ParseFS(files, "assets/*.html")),
	}
	s.style = s.Assets.Add("shop.css", slices.Concat([]byte(web.BaseStyle), file("shop.css")))
	s.script = s.Assets.Add("shop.js", slices.Concat(
		[]byte("(function () {\n'use strict'\nconst messages = "), scriptMessages(), []byte("\n"),
		file("basics.js"), file("buyer.js"), file("scene.js"), file("view.js"), []byte("})()\n"),
	))
	return s
}

// scriptMessages is the catalogs' area "shop" as a JavaScript object, by language and then by name.
func scriptMessages() []byte {
	data, _ := json.Marshal(map[i18n.Language]map[string]string{ // strings always encode
		i18n.English: i18n.English.ForScript("shop"),
		i18n.Chinese: i18n.Chinese.ForScript("shop"),
	})
	return data
}

// Place says where a page finds the rest, from where it is.
type Place struct {
	// API is the address under which /v1 is.
	API string `json:"api"`
	// StatusFile, unless it is empty, is read in place of the API's status and time.
	StatusFile string `json:"statusFile"`
}

// settings is what the script is given.
type settings struct {
	Place
	Sale   public.Sale `json:"sale"`
	Digits uint8       `json:"digits"`
}

// salePage is what sale.html is given.
type salePage struct {
	Script, Style, Policy string
	Description           template.HTML
	Settings              settings
}

// Page returns a sale's page, which expects the assets in a folder "assets" beside it.
func (s *Site) Page(view public.Sale, place Place) ([]byte, error) {
	description, err := render(view.Description)
	if err != nil {
		return nil, err
	}
	view.Description = "" // the page has it as HTML, so the script need not
	image := orEmpty(view.Image)
	if strings.HasPrefix(image, sale.PicturePath) {
		image = place.API + image
		view.Image = &image
	}
	var page bytes.Buffer
	err = s.templates.ExecuteTemplate(&page, "sale.html", salePage{
		Script:      s.script,
		Style:       s.style,
		Policy:      policy(place.API, image),
		Description: description,
		Settings:    settings{Place: place, Sale: view, Digits: money.Digits(orEmpty(view.Currency))},
	})
	return page.Bytes(), err
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

var plainHost = regexp.MustCompile(`^[\w.:\[\]-]+$`)

// policy lets a page reach only its own host, the API's, and the picture's. It is in the page, so a CDN serves it too.
func policy(api, image string) string {
	origin := func(address string) string {
		if u, err := url.Parse(address); err == nil && plainHost.MatchString(u.Host) {
			return " " + u.Scheme + "://" + u.Host
		}
		return ""
	}
	return "default-src 'none'; script-src 'self'; style-src 'self'; base-uri 'none'; form-action 'none'" +
		"; img-src 'self' data:" + origin(image) +
		"; connect-src 'self'" + origin(api)
}

// Routes serves every sale's page under /s/.
func Routes(mux *http.ServeMux, e *engine.Engine) {
	type edition struct {
		sale     sale.Key
		revision int64
	}
	site := NewSite()
	pages := web.NewMemo[edition](16 << 20)
	mux.Handle("GET /s/assets/{asset}", site.Assets)
	mux.HandleFunc("GET /s/{sale}/{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "../"+url.PathEscape(r.PathValue("sale")))
		w.WriteHeader(http.StatusPermanentRedirect)
	})
	mux.HandleFunc("GET /s/{sale}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		s, _, err := e.Status(r.Context(), strings.ToLower(r.PathValue("sale")))
		var page *web.Body
		if err == nil {
			page, err = pages.Get(r.Context(), edition{s.Key, s.Revision}, func() (*web.Body, error) {
				data, err := site.Page(public.SaleOf(s), Place{API: ".."})
				return web.NewBody(web.HTML, data), err
			})
		}
		if err != nil {
			site.sorry(w, sale.CodeOf(err) == sale.CodeNotFound)
			return
		}
		page.Serve(w, r, web.OneSecond)
	})
}

// sorry says, in both languages at once, that there is no such sale or that it cannot be shown just now.
func (s *Site) sorry(w http.ResponseWriter, missing bool) {
	w.Header().Set("Content-Type", web.HTML)
	w.Header().Set("Cache-Control", web.NoStore)
	if missing {
		w.WriteHeader(http.StatusNotFound)
	} else {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = s.templates.ExecuteTemplate(w, "sorry.html", struct {
		Style, Policy string
		Missing       bool
	}{s.style, policy("", ""), missing})
}
