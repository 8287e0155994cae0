package console

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/internal/staff"
	"dibs/internal/web"
)

const (
	sessionCookie  = "dibs_session"
	languageCookie = "dibs_language"
	// actionTimeout bounds everything but files.
	actionTimeout = 50 * time.Second
)

// visit is one request. Templates see its exported parts.
type visit struct {
	*console
	ctx   context.Context
	w     http.ResponseWriter
	r     *http.Request
	route Route

	Lang string
	User staff.User
	// State is the sale that the address names.
	sale.State
	// Form has what was typed, and Problem what is wrong with it.
	Form    url.Values
	Problem *sale.Error
	// picture is the form's file, cut just past the size that is allowed.
	picture []byte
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
	header.Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
	ctx := r.Context()
	if r.Method == http.MethodPost {
		ctx = context.WithoutCancel(ctx) // a double click hangs up on the request that acts
	}
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	v := &visit{console: c, ctx: ctx, w: w, r: r, route: route, initial: url.Values{}, choices: map[string][]string{}}
	v.chooseLanguage()
	err := v.admit()
	if errors.Is(err, staff.ErrTicket) {
		v.redirect("/admin/sign-in")
		return
	}
	if err == nil {
		if err = v.act(); err != nil && route.back != nil {
			v.Problem = v.refusal(err)
			err = route.back(v)
		}
	}
	if err != nil {
		v.Problem = v.refusal(err)
		_ = show(v, "problem", "That did not work", 0)
	}
}

var errForbidden = sale.Errorf(sale.CodeForbidden, "Only an owner may do this.")

// admit checks who asks, and loads the sale and the form.
func (v *visit) admit() (err error) {
	if v.route.Needs != "" {
		if v.User, err = v.Accounts.Holder(v.ctx, staff.ForSession, v.cookie(sessionCookie)); err != nil {
			return err
		}
		if v.route.Needs == staff.Owner && !v.IsOwner() {
			return errForbidden
		}
	}
	if id := v.r.PathValue("sale"); id != "" {
		if v.State, err = v.Admin.Sale(v.ctx, id); err != nil {
			return err
		}
	}
	if v.r.Method != http.MethodPost {
		return nil
	}
	if v.User.Name != "" {
		web.AllowFile(v.w)
	}
	if v.route.back == nil {
		v.r.Body = http.MaxBytesReader(v.w, v.r.Body, sheet.MaxBytes+1<<20)
		return nil
	}
	return v.readForm()
}

// act runs the route. A destructive action asks first, and none runs twice for one form.
func (v *visit) act() error {
	if v.route.asks != "" && v.Form.Get("sure") == "" {
		return show(v, "ask", v.route.does, v.route.asks)
	}
	if v.route.does == "" || v.route.back == nil {
		return v.route.handle(v)
	}
	repeat, err := v.Accounts.Once(v.ctx, v.nonce(), func() error { return v.route.handle(v) })
	if repeat {
		v.redirect(v.origin() + "done=twice")
	}
	return err
}

func (v *visit) nonce() string {
	if nonce := v.Form.Get("once"); len(nonce) == len(rand.Text()) && sale.CheckKey(nonce) == nil {
		return nonce
	}
	v.Form.Set("once", rand.Text())
	return v.Form.Get("once")
}

// origin is the page that an action's form is on, ready for one more parameter.
func (v *visit) origin() string {
	if from := v.Form.Get("from"); strings.HasPrefix(from, "/admin") {
		return from
	}
	return "/admin?"
}

// note puts the route's action in the history.
func (v *visit) note(subject ...string) {
	v.Journal.Add(v.User.Name, v.route.does, v.r.PathValue("sale"), append(subject, v.r.PathValue("item"), v.r.PathValue("order"))...)
}

// done ends an action that had a result, and goes back to its page.
func (v *visit) done(err error, subject ...string) error {
	if err == nil {
		v.note(subject...)
		v.redirect(v.origin() + "done=yes")
	}
	return err
}

func (v *visit) redirect(to string) { http.Redirect(v.w, v.r, to, http.StatusSeeOther) } //nolint:gosec // always under /admin

func (v *visit) refusal(err error) *sale.Error {
	if refusal, ok := errors.AsType[*sale.Error](err); ok {
		return refusal
	}
	if v.Engine.Ready() == nil && v.r.Context().Err() == nil {
		v.Log.Error("request failed", "route", v.route.Pattern, "error", err)
	}
	return sale.ErrUnavailable
}

func (v *visit) cookie(name string) string {
	cookie, _ := v.r.Cookie(name)
	return cmp.Or(cookie, new(http.Cookie)).Value
}

func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // Secure wherever there is HTTPS
		Name: name, Value: value, Path: "/admin", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (v *visit) chooseLanguage() {
	asked := v.r.URL.Query().Get("lang")
	if v.Lang = "en"; strings.HasPrefix(cmp.Or(asked, v.cookie(languageCookie), v.r.Header.Get("Accept-Language")), "zh") {
		v.Lang = "zh"
	}
	if asked != "" {
		v.setCookie(languageCookie, v.Lang, 365*24*time.Hour)
	}
}

// show draws a page, whose template gets the visit as V and data as D.
func show[T any](v *visit, page, title string, data T) error {
	var out bytes.Buffer
	if err := render(v, &out, page, title, data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", web.HTML)
	if v.Problem != nil {
		v.w.WriteHeader(web.StatusOf(v.Problem.Code))
	}
	_, _ = v.w.Write(out.Bytes())
	return nil
}

func render[T any](v *visit, out *bytes.Buffer, page, title string, data T) error {
	return v.pages.ExecuteTemplate(out, page, struct {
		V     *visit
		Title string
		D     T
	}{v, v.T(title), data})
}
