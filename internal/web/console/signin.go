package console

import (
	"strings"
	"time"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

func signInPage(req *request) error { return show(req, "sign-in", "console.people.signIn", 0) }

func (req *request) begin(session string, err error) error {
	if err != nil {
		return err
	}
	req.setCookie(sessionCookie, session, staff.Life)
	if !req.returnToKeptForm() {
		req.redirect("/admin")
	}
	return nil
}

// checkingPassword runs something that checks a name's password, unless there have been too many wrong ones.
func (req *request) checkingPassword(name, field string, check func() (string, error)) (session string, err error) {
	address := req.Proxies.Client(req.r)
	key := address + " " + strings.ToLower(name)
	throttled := req.signIns.Take(key, req.Engine.Now()) > 0 || req.hashes.Take(address, req.Engine.Now()) > 0
	if throttled {
		return "", &sale.Error{Code: sale.CodeRateLimited, Field: field, Message: sale.NewMessage("staff.tooManyPasswords")}
	}
	if session, err = check(); err == nil {
		req.signIns.Return(key, req.Engine.Now())
	}
	return session, err
}

func signIn(req *request) error {
	return req.begin(req.checkingPassword(typed(req.Form, "name"), "password", func() (string, error) {
		return req.Accounts.SignIn(req.ctx, req.Form.Get("name"), req.Form.Get("password"))
	}))
}

func passwordPage(req *request) error {
	return show(req, "password", "console.people.changePassword", 0)
}

func changePassword(req *request) error {
	session, err := req.checkingPassword(req.User.Name, "current", func() (string, error) {
		return req.Accounts.ChangePassword(req.ctx, req.cookie(sessionCookie), req.Form.Get("current"), req.Form.Get("password"))
	})
	if err == nil {
		req.setCookie(sessionCookie, session, staff.Life)
	}
	return req.done(err)
}

func signOut(req *request) error {
	req.setCookie(sessionCookie, "", -time.Second)
	err := req.Accounts.End(req.ctx, req.cookie(sessionCookie))
	if err == nil {
		req.redirect(signInPath)
	}
	return err
}

func welcomePage(req *request) error {
	user, err := req.Accounts.Holder(req.ctx, staff.ForWelcome, req.Query("ticket"))
	if err != nil {
		return err
	}
	return show(req, "welcome", "console.people.welcomeToDibs", user.Name)
}

func welcome(req *request) error {
	req.Form.Set("from", req.here()+"&")
	return req.begin(req.Accounts.Welcome(req.ctx, req.Query("ticket"), req.Form.Get("name"), req.Form.Get("password")))
}

func enterDemo(req *request) error {
	user, err := req.Accounts.Holder(req.ctx, staff.ForDemo, req.Query("ticket"))
	if err != nil {
		return err
	}
	return req.begin(req.Accounts.Issue(req.ctx, staff.ForSession, user.Name))
}
