package api

import (
	"net/http"
	"strings"
)

// IsShort reports whether a request is for a page or a route that crowds use, and whose answer is made whole in memory.
func IsShort(r *http.Request) bool {
	path := r.URL.Path
	if rest, ofSale := strings.CutPrefix(path, "/v1/sales/"); ofSale {
		return !strings.Contains(rest, "/draw") // A draw's record is a download.
	}
	return path == "/v1/time" || strings.HasPrefix(path, "/s/") || strings.HasPrefix(path, "/v1/orders/")
}
