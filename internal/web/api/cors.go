package api

import (
	"net/http"
	"strings"

	"github.com/rs/cors"
)

const adminPrefix = "/v1/admin"

// allowOrigins lets pages from other origins call every route but the operator's, whose key belongs in no page.
func allowOrigins(origins []string, routes http.Handler) http.Handler {
	if len(origins) == 0 {
		return routes
	}
	shared := cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodDelete},
		AllowedHeaders: []string{"Authorization", "Content-Type", "Idempotency-Key", "If-None-Match", "Prefer"},
		ExposedHeaders: []string{"Allow", "ETag", "Location", "Retry-After"},
		MaxAge:         7200, // the most that Chromium allows; a preflight doubles a claim's cost
	}).Handler(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, adminPrefix) {
			routes.ServeHTTP(w, r)
		} else {
			shared.ServeHTTP(w, r)
		}
	})
}
