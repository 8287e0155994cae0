// Package api serves the JSON API. Its handlers translate, and leave every rule to the engine.
package api

import (
	"crypto/sha256"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/account/signin"
	"dibs/internal/account/token"
	"dibs/internal/admin"
	"dibs/internal/beacon"
	"dibs/internal/cluster/health"
	"dibs/internal/engine"
	"dibs/internal/feed"
	"dibs/internal/feed/webhook"
	"dibs/internal/lists"
	"dibs/internal/mail"
	"dibs/internal/payment"
	"dibs/internal/sale"
	"dibs/internal/staff"
	"dibs/internal/web"
	"dibs/internal/web/shop"
	"dibs/internal/web/throttle"
)

// Options are what the API serves, and whom.
type Options struct {
	Engine   *engine.Engine
	Admin    *admin.Admin
	Feed     *feed.Feed
	Webhooks *webhook.Dispatcher
	Lists    *lists.Lists
	Tokens   *token.Verifier
	SignIn   *signin.Service
	Mail     *mail.Office
	Beacon   *beacon.Service
	Payments *payment.Service
	Site     *shop.Site
	AdminKey string
	// Origins are those whose pages may call the API.
	Origins []string
	// PublicURL is where buyers reach the pages; with none, where the request did.
	PublicURL string
	Proxies   throttle.Proxies
	Transfers web.Transfers
	// Limiter, unless it is nil, slows each buyer.
	Limiter *throttle.Limiter
	Parts   []*health.Part
	Journal *staff.Journal
	Metrics http.Handler
	// OnlyHealth leaves out every other route, for a worker.
	OnlyHealth bool
	Version    string
	Log        *slog.Logger
}

type server struct {
	engine   *engine.Engine
	admin    *admin.Admin
	feed     *feed.Feed
	webhooks *webhook.Dispatcher
	tokens   *token.Verifier
	signIn   *signin.Service
	mail     *mail.Office
	beacon   *beacon.Service
	payments *payment.Service
	origins  []string
	site     *shop.Site
	adminKey [sha256.Size]byte
	log      *slog.Logger

	lists     *lists.Lists
	transfers web.Transfers
	publicURL string
	proxies   throttle.Proxies
	limiter   *throttle.Limiter
	journal   *staff.Journal
	draws     web.Memo[sale.Key]
	documents web.Memo[documentKey]
	parts     []*health.Part

	unknownCodes throttle.UnknownCodes

	mux *http.ServeMux
	// served routes are validated and documented by huma; documented ones only documented.
	served, documented huma.API
}

// New adds the API to a mux, which may have pages, and returns the handler of them all.
func New(mux *http.ServeMux, opts Options) http.Handler {
	s := &server{
		engine:    opts.Engine,
		admin:     opts.Admin,
		feed:      opts.Feed,
		webhooks:  opts.Webhooks,
		tokens:    opts.Tokens,
		adminKey:  sha256.Sum256([]byte(opts.AdminKey)),
		log:       opts.Log,
		lists:     opts.Lists,
		transfers: opts.Transfers,
		publicURL: opts.PublicURL,
		proxies:   opts.Proxies,
		limiter:   opts.Limiter,
		parts:     opts.Parts,
		journal:   opts.Journal,
		draws:     web.NewMemo[sale.Key](256 << 20),
		documents: web.NewMemo[documentKey](8 << 20),
		signIn:    opts.SignIn,
		mail:      opts.Mail,
		beacon:    opts.Beacon,
		payments:  opts.Payments,
		origins:   opts.Origins,
		site:      opts.Site,
		mux:       mux,
	}
	s.unknownCodes = throttle.NewUnknownCodes()
	s.startSpec(opts.Version)
	s.healthRoutes()
	s.metricsRoute(opts.Metrics)
	if opts.OnlyHealth {
		s.refuseUnrouted(func(*http.Request) error { return sale.Refuse(sale.CodeUnavailable, "node.worker") })
		return s.mux
	}
	s.publicRoutes()
	s.buyerRoutes()
	s.saleRoutes()
	s.itemRoutes()
	s.orderRoutes()
	s.payRoutes()
	s.paymentRoutes()
	s.redeemRoutes()
	s.unitRoutes()
	s.rosterRoutes()
	s.signInRoutes()
	s.mailRoutes()
	s.lineRoutes()
	s.reportRoutes()
	s.eventRoutes()
	s.webhookRoutes()
	s.serveSpec()
	s.refuseUnrouted(func(r *http.Request) error {
		return sale.Refuse(sale.CodeNotFound, "request.noRoute", sale.Text("method", r.Method))
	})
	return allowOrigins(opts.Origins, s.mux)
}

func (s *server) metricsRoute(metrics http.Handler) {
	s.mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if err := s.checkAdminKey(r); err != nil {
			s.fail(w, r, err)
			return
		}
		w.Header().Set("Cache-Control", noStore)
		metrics.ServeHTTP(w, r)
	})
}
