package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"dibs/internal/i18n"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/internal/staff"
	"dibs/internal/web"
)

const (
	sessionCookie  = "dibs_session"
	languageCookie = "dibs_language"
	signInPath     = "/admin/sign-in"
	// actionTimeout bounds everything but files.
	actionTimeout = 50 * time.Second
	contentPolicy = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; " +
		"frame-ancestors 'none'"
)

// request is one HTTP request to the console. Templates see its exported parts.
type request struct {
	*console
	ctx   context.Context
	w     http.ResponseWriter
	r     *http.Request
	route Route

	Lang i18n.Language
	User staff.User
	// State is the sale that the address names.
	sale.State
	// Form has what was typed, and Problems what is wrong with it. Problem is the first of those.
	Form     url.Values
	Problem  *sale.Error
	Problems []*sale.Error
	// Advice stands above a form that has come back, in place of the words that say that nothing was changed.
	Advice string
	// asked has the sentences that wait for a yes.
	asked []string
	// noted gathers what the history will say of the action.
	noted staff.Note
	// files has the form's pictures by field, each cut just past the size that is allowed.
	files map[string][]byte
	// initial has the values of a form that has not been sent.
	initial url.Values
	// choices has, by field, the offsets that a repeated time may have.
	choices map[string][]string
}

func (c *console) serve(route Route, w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", web.NoStore)
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", contentPolicy)
	ctx := r.Context()
	if r.Method == http.MethodPost {
		ctx = context.WithoutCancel(ctx) // a double click hangs up on the request that acts
	}
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	req := &request{
		console: c, ctx: ctx, w: w, r: r, route: route,
		initial: url.Values{}, choices: map[string][]string{},
	}
	req.chooseLanguage()
	err := req.admit()
	if errors.Is(err, staff.ErrTicket) {
		req.askToSignIn()
		return
	}
	if err == nil {
		err = req.answer()
	}
	if err != nil {
		req.refuse(err)
		_ = show(req, "problem", "console.thatDidNotWork", 0)
	}
}

// answer runs the route, and draws its question or its form if it does not go through.
func (req *request) answer() error {
	if req.route.back == nil {
		return req.route.handle(req)
	}
	if req.signedIn() && req.Form.Has("kept") {
		req.restoreKeptForm()
		return req.route.back(req)
	}
	if req.Form.Has("back") {
		return req.route.back(req)
	}
	err := req.act()
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errAsked):
		return showQuestion(req)
	}
	req.refuse(err)
	return req.route.back(req)
}

func (req *request) needRole(role staff.Role) error {
	switch {
	case req.User.Role.Includes(role):
		return nil
	case req.IsTill():
		return sale.Refuse(sale.CodeForbidden, "staff.tillOnly")
	}
	return sale.Refuse(sale.CodeForbidden, "staff.ownersOnly")
}

// admit checks who asks, and loads the sale and the form.
func (req *request) admit() (err error) {
	if req.route.Needs != anybody {
		req.User, err = req.Accounts.Holder(req.ctx, staff.ForSession, req.cookie(sessionCookie))
		if err != nil {
			return err
		}
		if err := req.needRole(req.route.Needs); err != nil {
			return err
		}
	}
	if id := req.r.PathValue("sale"); id != "" {
		req.State, err = req.Admin.Sale(req.ctx, id)
		if err != nil {
			return err
		}
	}
	if req.r.Method != http.MethodPost {
		return nil
	}
	if req.signedIn() {
		req.r.Body = req.Transfers.Receive(req.w, req.r)
	}
	if req.route.back == nil {
		req.r.Body = http.MaxBytesReader(req.w, req.r.Body, sheet.MaxBytes+1<<20)
		return nil
	}
	if req.signedIn() {
		return req.readForm(maxForm)
	}
	return req.readForm(maxAnonymous)
}

func (req *request) signedIn() bool { return req.User.Name != "" }

func (req *request) redirect(to string) {
	http.Redirect(req.w, req.r, to, http.StatusSeeOther) //nolint:gosec // always under /admin
}

// refuse gives the page all that an error has to say.
func (req *request) refuse(err error) {
	if req.Problems = sale.Refusals(err); len(req.Problems) == 0 {
		req.Problems = []*sale.Error{req.refusal(err)}
	}
	req.Problem = req.Problems[0]
}

func (req *request) refusal(err error) *sale.Error {
	if refusal, ok := errors.AsType[*sale.Error](err); ok {
		return refusal
	}
	if req.Engine.Ready() == nil && req.r.Context().Err() == nil {
		req.Log.Error("request failed", "route", req.route.Pattern, "error", err)
	}
	return sale.ErrUnavailable
}

func (req *request) cookie(name string) string {
	cookie, err := req.r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (req *request) setCookie(name, value string, life time.Duration) {
	http.SetCookie(req.w, &http.Cookie{ //nolint:gosec // Secure wherever there is HTTPS
		Name:     name,
		Value:    value,
		Path:     "/admin",
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   req.Proxies.IsHTTPS(req.r),
	})
}

func (req *request) chooseLanguage() {
	asked := req.r.URL.Query().Get("lang")
	req.Lang = i18n.Match(cmp.Or(asked, req.cookie(languageCookie), req.r.Header.Get("Accept-Language")))
	if asked != "" {
		req.setCookie(languageCookie, string(req.Lang), 365*24*time.Hour)
	}
}

// show draws a page, whose template gets the request as Request and data as Data.
func show[T any](req *request, page string, title sale.MessageKey, data T) error {
	var out bytes.Buffer
	if err := render(req, &out, page, title, data); err != nil {
		return err
	}
	req.w.Header().Set("Content-Type", web.HTML)
	if req.Problem != nil {
		req.w.WriteHeader(web.StatusOf(req.Problem.Code))
	}
	_, _ = req.w.Write(out.Bytes())
	return nil
}

func render[T any](req *request, out *bytes.Buffer, page string, title sale.MessageKey, data T) error {
	return req.pages.ExecuteTemplate(out, page, struct {
		Request *request
		Title   string
		Data    T
	}{req, req.T(title), data})
}
