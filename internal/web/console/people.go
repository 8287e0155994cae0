package console

import (
	"math"
	"strconv"
	"strings"
	"time"

	"dibs/internal/sale"
	"dibs/internal/staff"
	"dibs/internal/web"
)

const notesPerPage = 100

func signInPage(v *visit) error { return show(v, "sign-in", "Sign in", 0) }

func (v *visit) begin(session string, err error) error {
	if err == nil {
		v.setCookie(sessionCookie, session, staff.Life)
		v.redirect("/admin")
	}
	return err
}

func signIn(v *visit) error {
	address := v.Proxies.Client(v.r)
	key := address + " " + strings.ToLower(typed(v.Form, "name"))
	if v.signIns.Take(key, v.Engine.Now()) > 0 || v.hashes.Take(address, v.Engine.Now()) > 0 {
		return &sale.Error{Code: sale.CodeRateLimited, Field: "password", Detail: "There were too many wrong passwords. Try again in a minute."}
	}
	session, err := v.Accounts.SignIn(v.ctx, v.Form.Get("name"), v.Form.Get("password"))
	if err == nil {
		v.signIns.Return(key, v.Engine.Now())
	}
	return v.begin(session, err)
}

func signOut(v *visit) error {
	v.setCookie(sessionCookie, "", -time.Second)
	err := v.Accounts.End(v.ctx, v.cookie(sessionCookie))
	if err == nil {
		v.redirect("/admin/sign-in")
	}
	return err
}

func welcomePage(v *visit) error {
	user, err := v.Accounts.Holder(v.ctx, staff.ForWelcome, v.Query("ticket"))
	if err != nil {
		return err
	}
	return show(v, "welcome", "Welcome to Dibs", user.Name)
}

func welcome(v *visit) error {
	v.Form.Set("from", v.here()+"&")
	return v.begin(v.Accounts.Welcome(v.ctx, v.Query("ticket"), v.Form.Get("name"), v.Form.Get("password")))
}

func enterDemo(v *visit) error {
	user, err := v.Accounts.Holder(v.ctx, staff.ForDemo, v.Query("ticket"))
	if err != nil {
		return err
	}
	return v.begin(v.Accounts.Issue(v.ctx, staff.ForSession, user.Name))
}

func peoplePage(v *visit) error {
	users, err := v.Accounts.Users(v.ctx)
	if err != nil {
		return err
	}
	return show(v, "people", "People", users)
}

func (v *visit) showInvitation(name, ticket string, err error) error {
	if err != nil {
		return err
	}
	v.note(name)
	return show(v, "invitation", "People", struct{ Name, Link string }{name, web.BaseURL(v.PublicURL, v.r) + staff.WelcomePath + ticket})
}

func invite(v *visit) error {
	role := map[bool]staff.Role{true: staff.Owner, false: staff.Staff}[v.Form.Get("role") == string(staff.Owner)]
	ticket, err := v.Accounts.Invite(v.ctx, v.Form.Get("name"), role)
	return v.showInvitation(typed(v.Form, "name"), ticket, err)
}

func resetPassword(v *visit) error {
	if strings.EqualFold(typed(v.Form, "person"), v.User.Name) {
		// It would end this session, so a link that got lost on its way would lock them out.
		return sale.Errorf(sale.CodeConflict, "Only another owner, or dibs reset-password on the server, can reset your password.")
	}
	ticket, err := v.Accounts.Reset(v.ctx, v.Form.Get("person"))
	return v.showInvitation(v.Form.Get("person"), ticket, err)
}

func removePerson(v *visit) error {
	name := v.Form.Get("person")
	if name == v.User.Name || sale.CheckBuyer("person", name) != nil {
		return sale.Errorf(sale.CodeConflict, "Only another owner can remove you.")
	}
	return v.done(v.Accounts.DeleteUser(v.ctx, name), name)
}

func historyPage(v *visit) error {
	before, err := strconv.ParseInt(v.Query("before"), 10, 64)
	if err != nil {
		before = math.MaxInt64
	}
	notes, err := v.Journal.Notes(v.ctx, before, notesPerPage)
	if err != nil {
		return err
	}
	if before = 0; len(notes) == notesPerPage {
		before = notes[notesPerPage-1].ID
	}
	return show(v, "history", "History", struct {
		Notes  []staff.Note
		Before int64
	}{notes, before})
}
