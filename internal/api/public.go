package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/sale"
)

// SalePath is the input of a route under one sale.
type SalePath struct {
	Sale string `path:"sale"`
}

type status struct {
	Phase    sale.Phase   `json:"phase" enum:"upcoming,open,paused,closed"`
	OpensAt  time.Time    `json:"opens_at"`
	ClosesAt *time.Time   `json:"closes_at"`
	Notice   *string      `json:"notice"`
	Items    []itemStatus `json:"items" nullable:"false"`
}

type itemStatus struct {
	ID        string `json:"id"`
	Available int64  `json:"available"`
	MayReturn bool   `json:"may_return" doc:"Units are held, and may come back."`
	Serving   int64  `json:"serving" doc:"The last position served; 0 for a sale with no line."`
}

type clock struct {
	Now time.Time `json:"now"`
}

type condition struct {
	Status  string   `json:"status" enum:"ok"`
	Failing []string `json:"failing,omitempty" doc:"The parts that the node is selling without, such as redis."`
}

func public(id, path, summary string) huma.Operation {
	return huma.Operation{OperationID: id, Method: http.MethodGet, Path: path, Summary: summary, Tags: []string{"Public"}}
}

func (s *server) publicRoutes() {
	readSale := public("read-public-sale", "/v1/sales/{sale}", "Read a sale as buyers see it")
	readSale.Responses = map[string]*huma.Response{"304": {Description: "If-None-Match has the current ETag."}}
	direct[SalePath, body[publicSale]](s, readSale, s.publicSale)
	direct[SalePath, body[status]](s, public("read-status", "/v1/sales/{sale}/status", "Read a sale's phase and what is left"), s.status)
	direct[struct{}, body[clock]](s, public("read-time", "/v1/time", "Read the clock that sales go by"),
		func(w http.ResponseWriter, _ *http.Request) error {
			return sendJSON(w, http.StatusOK, jsonType, noStore, clock{shown(s.engine.Now())})
		})
}

func (s *server) healthRoutes() {
	direct[struct{}, body[condition]](s, public("check-alive", "/healthz", "Check that the process lives"), s.healthy)
	direct[struct{}, body[condition]](s, public("check-ready", "/readyz", "Check that the node can sell"),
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

func (s *server) publicSale(w http.ResponseWriter, r *http.Request) error {
	sl, _, err := s.engine.Status(r.Context(), r.PathValue("sale"))
	if err != nil {
		return err
	}
	data, err := json.Marshal(publicSale{saleFacts(sl), views(sl.Items, viewPublicItem)})
	if err != nil {
		return err
	}
	sum := sha256.Sum256(data)
	tag := fmt.Sprintf(`"%x"`, sum[:12])
	w.Header().Set("Etag", tag)
	if strings.Contains(r.Header.Get("If-None-Match"), tag) {
		send(w, http.StatusNotModified, jsonType, oneSecond, nil)
	} else {
		send(w, http.StatusOK, jsonType, oneSecond, append(data, '\n'))
	}
	return nil
}

func (s *server) status(w http.ResponseWriter, r *http.Request) error {
	sl, counts, err := s.engine.Status(r.Context(), r.PathValue("sale"))
	if err != nil {
		return err
	}
	view := status{Phase: sl.Phase(s.engine.Now()), OpensAt: sl.OpensAt, ClosesAt: timeOrNull(sl.ClosesAt), Notice: orNull(sl.Notice)}
	for _, item := range counts.Items {
		view.Items = append(view.Items, itemStatus{ID: item.ID, Available: item.Available, MayReturn: item.Held > 0})
	}
	return sendJSON(w, http.StatusOK, jsonType, oneSecond, view)
}
