package api

import (
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/segmentio/encoding/json"

	"dibs/internal/sale"
	"dibs/internal/web"
	"dibs/internal/web/public"
)

// SalePath is the input of a route under one sale.
type SalePath struct {
	Sale string `path:"sale"`
}

type clock struct {
	Now time.Time `json:"now"`
}

type condition struct {
	Status  string   `json:"status" enum:"ok"`
	Failing []string `json:"failing,omitempty" doc:"The parts that the node is selling without, such as redis."`
}

func forPublic(id, path, summary string) huma.Operation {
	return huma.Operation{OperationID: id, Method: http.MethodGet, Path: path, Summary: summary, Tags: []string{"Public"}}
}

func (s *server) publicRoutes() {
	readSale := forPublic("read-public-sale", "/v1/sales/{sale}", "Read a sale as buyers see it")
	readSale.Responses = map[string]*huma.Response{"304": {Description: "If-None-Match has the current ETag."}}
	direct[SalePath, body[public.Sale]](s, readSale, s.publicSale)
	direct[SalePath, body[public.Status]](s, forPublic("read-status", "/v1/sales/{sale}/status", "Read a sale's phase and what is left"), s.status)
	direct[struct{}, body[clock]](s, forPublic("read-time", "/v1/time", "Read the clock that sales go by"),
		func(w http.ResponseWriter, _ *http.Request) error {
			return sendJSON(w, http.StatusOK, jsonType, noStore, clock{public.Time(s.engine.Now())})
		})
}

func (s *server) healthRoutes() {
	direct[struct{}, body[condition]](s, forPublic("check-alive", "/healthz", "Check that the process lives"), s.healthy)
	direct[struct{}, body[condition]](s, forPublic("check-ready", "/readyz", "Check that the node can sell"),
		func(w http.ResponseWriter, r *http.Request) error {
			if err := s.engine.Ready(); err != nil {
				return err
			}
			return s.healthy(w, r)
		})
}

func (s *server) healthy(w http.ResponseWriter, _ *http.Request) error {
	view := condition{Status: "ok"}
	for _, part := range s.parts {
		if part.Failure() != nil {
			view.Failing = append(view.Failing, part.Name)
		}
	}
	return sendJSON(w, http.StatusOK, jsonType, noStore, view)
}

// edition names one of a sale's documents as it was at some point.
type edition struct {
	sale     sale.Key
	revision int64
	// These are zero for the sale itself.
	version int64
	phase   sale.Phase
}

func jsonBody[T any](value T) (*web.Body, error) {
	data, err := json.Marshal(value)
	return web.NewBody(jsonType, append(data, '\n')), err
}

func (s *server) publicSale(w http.ResponseWriter, r *http.Request) error {
	sl, _, err := s.engine.Status(r.Context(), r.PathValue("sale"))
	if err != nil {
		return err
	}
	document, err := s.documents.Get(r.Context(), edition{sale: sl.Key, revision: sl.Revision}, func() (*web.Body, error) { return jsonBody(public.SaleOf(sl)) })
	if err == nil {
		document.Serve(w, r, web.OneSecond)
	}
	return err
}

func (s *server) status(w http.ResponseWriter, r *http.Request) error {
	sl, counts, err := s.engine.Status(r.Context(), r.PathValue("sale"))
	if err != nil {
		return err
	}
	now := s.engine.Now()
	phase, keep := sl.Phase(now), web.OneSecond
	// Caches count in whole seconds, and none may show a phase after its end.
	if sl.Phase(now.Add(2*time.Second)) != phase {
		keep = "public, max-age=0"
	}
	document, err := s.documents.Get(r.Context(), edition{sl.Key, sl.Revision, counts.Version, phase}, func() (*web.Body, error) {
		return jsonBody(public.StatusOf(sl, counts, phase))
	})
	if err == nil {
		document.Serve(w, r, keep)
	}
	return err
}
