package api

import (
	"net/http"
	"strings"

	"dibs/internal/sale"
)

// anyPath is the pattern that gets what no route matches. It also keeps the mux from answering 405 in plain text.
const anyPath = "/"

var routedMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}

// refuseUnrouted answers 405 on a path that has routes for other methods, and with unknownPath on any other.
func (s *server) refuseUnrouted(unknownPath func(*http.Request) error) {
	s.mux.HandleFunc(anyPath, func(w http.ResponseWriter, r *http.Request) {
		allowed := strings.Join(s.methodsAt(r), ", ")
		if allowed == "" {
			s.fail(w, r, unknownPath(r))
			return
		}
		w.Header().Set("Allow", allowed)
		s.fail(w, r, newProblem(http.StatusMethodNotAllowed, sale.Refuse(sale.CodeNotFound, "request.wrongMethod",
			sale.Text("method", r.Method), sale.Text("allowed", allowed))))
	})
}

// methodsAt lists the methods that have a route at a request's path.
func (s *server) methodsAt(r *http.Request) []string {
	var methods []string
	for _, method := range routedMethods {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); pattern != anyPath {
			methods = append(methods, method)
		}
	}
	return methods
}
