// Package shop makes the page that buyers see. It is the same bytes for everybody; its script does the
// rest through the API.
package shop

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/minify/v2"
	"github.com/tdewolff/minify/v2/css"
	"github.com/tdewolff/minify/v2/js"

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
	script, style asset
	templates     *template.Template
}

// asset is the script or the style, which a page either links to or has in it.
type asset struct {
	name, text string
	// source allows it in a page, by its hash.
	source string
}

// NewSite bundles the assets.
func NewSite() *Site {
	// What is shown without the script is shown in both languages.
	words := template.FuncMap{"en": i18n.English.Text, "zh": i18n.Chinese.Text}
	s := &Site{
		Assets:    web.Assets{},
		templates: template.Must(template.New("").Funcs(words).ParseFS(files, "assets/*.html")),
	}
	s.style = s.add("shop.css", new(css.Minifier), []byte(web.BaseStyle), file("shop.css"))
	// Old web views know no later syntax than this.
	s.script = s.add("shop.js", &js.Minifier{Version: 2017},
		[]byte("(function () {\n'use strict'\nconst messages = "), scriptMessages(), []byte("\n"),
		file("basics.js"), file("buyer.js"), file("scene.js"), file("view.js"), []byte("})()\n"),
	)
	return s
}

func (s *Site) add(name string, minifier minify.Minifier, parts ...[]byte) asset {
	var small bytes.Buffer
	if err := minifier.Minify(minify.New(), &small, bytes.NewReader(slices.Concat(parts...)), nil); err != nil {
		panic(err) // it is embedded
	}
	sum := sha256.Sum256(small.Bytes())
	return asset{
		name:   s.Assets.Add(name, small.Bytes()),
		text:   small.String(),
		source: "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
	}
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
	// Whole puts the script and the style in the page, which saves a node two requests for each buyer.
	Whole bool `json:"-"`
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
	// A page that is whole has these in place of the names.
	ScriptText  template.JS
	StyleText   template.CSS
	Description template.HTML
	Settings    settings
}

// Page returns a sale's page. Unless that is whole, it expects the assets in a folder "assets" beside it.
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
	content := salePage{
		Script:      s.script.name,
		Style:       s.style.name,
		Policy:      policy(ownFiles, ownFiles, place.API, image),
		Description: description,
		Settings:    settings{Place: place, Sale: view, Digits: money.Digits(orEmpty(view.Currency))},
	}
	if place.Whole {
		content.ScriptText = template.JS(s.script.text) //nolint:gosec // It is embedded.
		content.StyleText = template.CSS(s.style.text)  //nolint:gosec // It is embedded.
		content.Policy = policy(s.script.source, s.style.source, place.API, image)
	}
	var page bytes.Buffer
	err = s.templates.ExecuteTemplate(&page, "sale.html", content)
	return page.Bytes(), err
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

var plainHost = regexp.MustCompile(`^[\w.:\[\]-]+$`)

// ownFiles is the source of the assets that a page links to.
const ownFiles = "'self'"

// policy lets a page reach only its own host, the API's, and the picture's. It is in the page, so a CDN serves it too.
func policy(script, style, api, image string) string {
	origin := func(address string) string {
		if u, err := url.Parse(address); err == nil && plainHost.MatchString(u.Host) {
			return " " + u.Scheme + "://" + u.Host
		}
		return ""
	}
	return "default-src 'none'; script-src " + script + "; style-src " + style + "; base-uri 'none'; form-action 'none'" +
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
		if address, changed := repairLink(path.Base(r.URL.EscapedPath())); changed {
			w.Header().Set("Cache-Control", web.NoStore)
			w.Header().Set("Location", address)
			w.WriteHeader(http.StatusFound)
			return
		}
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		s, _, err := e.Status(r.Context(), strings.ToLower(r.PathValue("sale")))
		var page *web.Body
		if err == nil {
			page, err = pages.Get(r.Context(), edition{s.Key, s.Revision}, func() (*web.Body, error) {
				data, err := site.Page(public.SaleOf(s), Place{API: "..", Whole: true})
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
	}{s.style.name, policy(ownFiles, ownFiles, "", ""), missing})
}
