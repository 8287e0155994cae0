package console

import (
	"cmp"
	"slices"
	"strings"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

func peoplePage(req *request) error {
	users, err := req.Accounts.Users(req.ctx)
	if err != nil {
		return err
	}
	return show(req, "people", "console.people", users)
}

func (req *request) showInvitation(name, ticket string, err error) error {
	if err != nil {
		return err
	}
	req.note(name)
	link := req.baseURL() + staff.WelcomePath + ticket
	return show(req, "invitation", "console.people", struct{ Name, Link string }{name, link})
}

func invite(req *request) error {
	role := staff.Role(cmp.Or(req.Form.Get("role"), string(staff.Staff)))
	if !slices.Contains(staff.Roles, role) {
		return sale.RefuseField("role", "field.required")
	}
	ticket, err := req.Accounts.Invite(req.ctx, req.Form.Get("name"), role)
	return req.showInvitation(typed(req.Form, "name"), ticket, err)
}

func resetPassword(req *request) error {
	if strings.EqualFold(typed(req.Form, "person"), req.User.Name) {
		// It would end this session, so a link that got lost on its way would lock them out.
		return sale.Refuse(sale.CodeConflict, "staff.ownPassword")
	}
	ticket, err := req.Accounts.Reset(req.ctx, req.Form.Get("person"))
	return req.showInvitation(req.Form.Get("person"), ticket, err)
}

func removePerson(req *request) error {
	name := req.Form.Get("person")
	if name == req.User.Name || sale.CheckBuyer("person", name) != nil {
		return sale.Refuse(sale.CodeConflict, "staff.ownRemoval")
	}
	return req.done(req.Accounts.DeleteUser(req.ctx, name), name)
}
