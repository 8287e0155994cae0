package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"dibs/internal/sqldb"
	"dibs/internal/staff"
)

// SetUpLink returns a link that makes the first owner, or "" if there are users already.
func (n *Node) SetUpLink(ctx context.Context) (string, error) {
	users, err := n.accounts.Users(ctx)
	if err != nil || len(users) > 0 {
		return "", err
	}
	ticket, err := n.accounts.Issue(ctx, staff.ForWelcome, "")
	return cmp.Or(n.publicURL, n.URL) + staff.WelcomePath + ticket, err
}

// DemoLink makes an owner with no password, and returns a link that signs them in.
func (n *Node) DemoLink(ctx context.Context) (string, error) {
	if _, err := n.accounts.Invite(ctx, "demo", staff.Owner); err != nil {
		return "", err
	}
	ticket, err := n.accounts.Issue(ctx, staff.ForDemo, "demo")
	return n.URL + "/admin/enter?ticket=" + ticket, err
}

// ResetPassword returns the ticket with which a user chooses a new one. It works beside a running node.
func (st Storage) ResetPassword(ctx context.Context, name string) (string, error) {
	if !st.HasLedger() {
		return "", st.errNoLedger()
	}
	quiet := slog.New(slog.DiscardHandler)
	ledger, err := st.OpenLedger(ctx, sqldb.Options{Log: quiet})
	if err != nil {
		return "", err
	}
	defer func() { _ = ledger.Close() }()
	ticket, err := staff.NewAccounts(ledger, time.Now).Reset(ctx, name)
	if err != nil {
		users, _ := ledger.Users(ctx)
		names := make([]string, len(users))
		for i, u := range users {
			names[i] = u.Name
		}
		return "", fmt.Errorf("%w The names are %q", err, names)
	}
	journal := staff.NewJournal(ledger, time.Now, quiet)
	journal.Add(staff.Note{Actor: "dibs reset-password", Action: staff.ActionResetPassword, Subject: name})
	journal.Close()
	return ticket, nil
}
