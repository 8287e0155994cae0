// Package shop makes the page that buyers see. It is the same bytes for everybody; its script does the rest through the API.
package shop

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"dibs/internal/engine"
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
	s := &Site{Assets: web.Assets{}, templates: template.Must(template.ParseFS(files, "assets/*.html"))}
	s.style = s.Assets.Add("shop.css", slices.Concat([]byte(web.BaseStyle), file("shop.css")))
	s.script = s.Assets.Add("shop.js", slices.Concat(
		[]byte("(function () {\n'use strict'\nconst messages = {en: "), file("en.json"), []byte(", zh: "), file("zh.json"), []byte("}\n"),
		file("basics.js"), file("buyer.js"), file("scene.js"), file("view.js"), []byte("})()\n"),
	))
	return s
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

// Page returns a sale's page, which expects the assets in a folder "assets" beside it.
func (s *Site) Page(view public.Sale, place Place) ([]byte, error) {
	description, err := render(view.Description)
	if err != nil {
		return nil, err
	}
	if view.Description = ""; view.Image != nil && strings.HasPrefix(*view.Image, sale.PicturePath) {
		view.Image = new(place.API + *view.Image)
	}
	var page bytes.Buffer
	err = s.templates.ExecuteTemplate(&page, "sale.html", struct {
		Script, Style, Policy string
		Description           template.HTML
		Settings              settings
	}{s.script, s.style, policy(place.API, *cmp.Or(view.Image, new(""))), description, settings{place, view, money.Digits(*cmp.Or(view.Currency, new("")))}})
	return page.Bytes(), err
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
	return "default-src 'none'; script-src 'self'; style-src 'self'; base-uri 'none'; form-action 'none'; img-src 'self' data:" + origin(image) + "; connect-src 'self'" + origin(api)
}

// Routes serves every sale's page under /s/.
func Routes(mux *http.ServeMux, e *engine.Engine) {
	type edition struct {
		sale     sale.Key
		revision int64
	}
	site, pages := NewSite(), web.NewMemo[edition](16<<20)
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
