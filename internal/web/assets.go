package web

import (
	_ "embed"
	"net/http"
	"path"
	"strings"
)

// Assets are scripts and styles by the name of their file, which has their hash in it.
type Assets map[string]*Body

var assetTypes = map[string]string{
	".js":  "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8",
}

// Add returns the name for an asset, such as shop.1a2b.js for shop.js.
func (a Assets) Add(name string, data []byte) string {
	extension := path.Ext(name)
	body := NewBody(assetTypes[extension], data)
	name = strings.TrimSuffix(name, extension) + "." + body.Hash + extension
	a[name] = body
	return name
}

// ServeHTTP serves the asset that the path value "asset" names.
func (a Assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if body := a[r.PathValue("asset")]; body != nil {
		body.Serve(w, r, Forever)
		return
	}
	w.Header().Set("Cache-Control", NoStore)
	http.Error(w, "There is no such file.", http.StatusNotFound)
}

// BaseStyle is the look that all pages share.
//
//go:embed base.css
var BaseStyle string

// HTML is the type of a page.
const HTML = "text/html; charset=utf-8"
