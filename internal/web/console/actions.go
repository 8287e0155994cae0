package console

import (
	"crypto/rand"
	"strings"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

// act runs the route. A destructive action asks first, and none runs twice for one form.
func (req *request) act() error {
	if err := req.checkZone(); err != nil {
		return err
	}
	if err := req.askRoutesQuestion(); err != nil {
		return err
	}
	if req.route.does == "" {
		return req.route.handle(req)
	}
	form := staff.Form{Nonce: req.nonce(), Idempotent: req.route.isIdempotent}
	repeat, err := req.Accounts.Once(req.ctx, form, func() error { return req.route.handle(req) })
	if repeat {
		req.redirect(req.origin() + "done=twice")
	}
	if sale.CodeOf(err) == sale.CodeKeyReused { // The form took effect unheard, and has been altered since.
		return staff.ErrFormInDoubt
	}
	return err
}

func (req *request) nonce() string {
	if nonce := req.Form.Get("once"); len(nonce) == len(rand.Text()) && sale.CheckKey(nonce) == nil {
		return nonce
	}
	req.Form.Set("once", rand.Text())
	return req.Form.Get("once")
}

// origin is the page that an action's form is on, ready for one more parameter.
func (req *request) origin() string {
	if from := req.Form.Get("from"); strings.HasPrefix(from, "/admin") {
		return from
	}
	return "/admin?"
}

// note puts the route's action in the history.
func (req *request) note(subject ...string) { req.noteAs(req.route.does, subject...) }

func (req *request) noteAs(action string, subject ...string) {
	if item := req.r.PathValue("item"); item != "" {
		subject = append([]string{req.ItemName(item)}, subject...)
	}
	note := req.noted
	note.Actor, note.Action = req.User.Name, action
	note.Sale, note.Subject = req.r.PathValue("sale"), strings.Join(subject, " ")
	req.Journal.Add(note)
}

// doneIfChanged is done for an edit, which leaves no note if it changed nothing.
func (req *request) doneIfChanged(err error, subject ...string) error {
	if err == nil && len(req.noted.Changes) == 0 {
		req.redirect(req.origin() + "done=yes")
		return nil
	}
	return req.done(err, subject...)
}

// done ends an action that had a result, and goes back to its page.
func (req *request) done(err error, subject ...string) error {
	if err == nil {
		req.note(subject...)
		req.redirect(req.origin() + "done=yes")
	}
	return err
}
