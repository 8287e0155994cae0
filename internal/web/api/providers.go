package api

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/account/signin"
	"dibs/internal/sale"
	"dibs/internal/web"
	"dibs/internal/web/shop"
)

// The routes in this file are visited by a browser, so a refusal is a page.

// browserCookie has the secret that ties a sign-in at a provider to the browser that began it.
const browserCookie = "dibs_sign_in"

type providerInput struct {
	SalePath
	Language string `query:"language" doc:"That of the buyer's mail, en or zh; by default as in Accept-Language."`
}

type redirection struct {
	Location string `header:"Location" example:"https://shop.example/s/spring-drop"`
}

func (s *server) providerRoutes(way sale.Way) {
	name := string(way)
	begin := forVisitor(http.MethodGet, "/sign-in/"+name, "sign-in-"+name, "Send a browser to the provider")
	direct[providerInput, redirection](s, redirecting(begin), func(w http.ResponseWriter, r *http.Request) error {
		return s.explainInPage(w, r, r.PathValue("sale"), s.beginTrip(w, r, way))
	})
	finish := op(http.MethodGet, signin.CallbackPath(way), "finish-"+name,
		"Take a browser back from the provider, and send it to /s/{sale}#token=…")
	finish.Tags = begin.Tags
	direct[struct{}, redirection](s, redirecting(finish), func(w http.ResponseWriter, r *http.Request) error {
		saleID := signin.ReadState(signin.StateIn(r.URL.Query())).SaleID
		return s.explainInPage(w, r, saleID, s.finishTrip(w, r, way, saleID))
	})
}

func redirecting(operation huma.Operation) huma.Operation {
	operation.DefaultStatus = http.StatusSeeOther
	operation.Description = "A refusal is a page that says what to do, unless the request accepts JSON."
	return operation
}

func (s *server) baseURL(r *http.Request) string { return web.BaseURL(s.publicURL, s.proxies, r) }

func (s *server) visitOf(r *http.Request, way sale.Way) signin.Visit {
	visit := signin.Visit{Way: way, Callback: s.baseURL(r) + signin.CallbackPath(way)}
	if cookie, err := r.Cookie(browserCookie); err == nil {
		visit.Browser = cookie.Value
	}
	return visit
}

func (s *server) beginTrip(w http.ResponseWriter, r *http.Request, way sale.Way) error {
	query := r.URL.Query()
	language := languageOf(r, query.Get("language"))
	moved := query.Has("moved")
	query.Del("language")
	query.Del("moved")
	if len(query) > 0 {
		return sale.Refuse(sale.CodeInvalid, "signin.onlyToSale")
	}
	// The browser comes back to the public address, so its cookie must be set there. A proxy may hide that it is.
	if public, _ := url.Parse(s.publicURL); public.Host != "" && !strings.EqualFold(public.Host, r.Host) && !moved {
		redirect(w, s.publicURL+r.URL.EscapedPath()+"?moved&language="+string(language))
		return nil
	}
	visit := s.visitOf(r, way)
	visit.Browser = cmp.Or(visit.Browser, rand.Text()) // Tabs share the secret, so that each can finish.
	address, err := s.signIn.Begin(r.Context(), r.PathValue("sale"), visit, language)
	if err != nil {
		return err
	}
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // It is Secure wherever there is HTTPS.
		Name: browserCookie, Value: visit.Browser, Path: "/", MaxAge: int(signin.TripLife.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.proxies.IsHTTPS(r),
	})
	redirect(w, address)
	return nil
}

func (s *server) finishTrip(w http.ResponseWriter, r *http.Request, way sale.Way, saleID string) error {
	token, err := s.signIn.Finish(r.Context(), s.visitOf(r, way), r.URL.Query())
	if err == nil {
		redirect(w, sale.PageURL(s.publicURL, saleID)+"#token="+token)
	}
	return err
}

func redirect(w http.ResponseWriter, address string) {
	w.Header().Set("Cache-Control", noStore)
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusSeeOther)
}

// acceptsJSON tells a program from a browser, which gets a page in place of a problem.
func acceptsJSON(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "json") }

// explainInPage shows a refusal with a link back to the sale. A program that asks for no page gets the problem.
func (s *server) explainInPage(w http.ResponseWriter, r *http.Request, saleID string, err error) error {
	if err == nil || acceptsJSON(r) {
		return err
	}
	refusal, isRefusal := errors.AsType[*sale.Error](err)
	if !isRefusal {
		refusal = sale.ErrUnavailable
	}
	trouble := shop.Trouble{Status: s.problemOf(r.Context(), r.Pattern, err).Status, Advice: refusal.Message}
	if sale.ValidID(saleID) && refusal.Code != sale.CodeNotFound {
		trouble.Back = sale.PageURL(s.publicURL, saleID)
	}
	s.site.SignInFailed(w, trouble)
	return nil
}
