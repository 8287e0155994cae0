package web

import (
	"net/http"
	"strings"

	"dibs/internal/web/throttle"
)

// BaseURL is where buyers reach a node: the address that it was given, or else the one that a request came to.
func BaseURL(given string, proxies throttle.Proxies, r *http.Request) string {
	switch {
	case given != "":
		return given
	case proxies.IsHTTPS(r):
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// SameOrigin refuses forms that were sent from another origin. For a browser that sends no Sec-Fetch-Site, the
// standard library compares only hosts, which would let a page that came over plain HTTP post to HTTPS.
func SameOrigin(proxies throttle.Proxies, next http.Handler) http.Handler {
	sameHost := http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fromPlainPage := r.Method == http.MethodPost && strings.HasPrefix(r.Header.Get("Origin"), "http://")
		if fromPlainPage && proxies.IsHTTPS(r) {
			http.Error(w, "This form came from a page on plain HTTP. Open it with https://.", http.StatusForbidden)
			return
		}
		sameHost.ServeHTTP(w, r)
	})
}
