package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"dibs/internal/tools/client"
	"dibs/test/faults/check"
	"dibs/test/rig/cashier"
)

// settleOutside lets the nodes finish their refunds and their mail, and then takes the evidence from the services.
func (r *run) settleOutside(ctx context.Context) error {
	for _, c := range r.outside.cashiers {
		c.Set(func(rules *cashier.Rules) { rules.Fault = nil })
	}
	r.outside.notifications.Wait()
	if err := patiently(ctx, func() error { return r.paymentsAreOver(ctx) }); err != nil {
		return err
	}
	if err := r.readBooks(); err != nil {
		return err
	}
	for _, s := range r.sales {
		if err := patiently(ctx, func() error { return r.readMailCounts(ctx, s) }); err != nil {
			return err
		}
	}
	return r.readInbox(ctx)
}

// paymentsAreOver holds once the ledger knows of all the money that was taken, and has no refund to make or to follow.
func (r *run) paymentsAreOver(ctx context.Context) error {
	taken := len(cashier.ReadBooks(r.outside.cashiers...).All())
	var known, refunding int
	const query = `SELECT COUNT(*), COUNT(refund_at) FROM dibs_payments WHERE status = 'paid' AND provider <> ''`
	if err := r.db.QueryRowContext(ctx, query).Scan(&known, &refunding); err != nil {
		return err
	}
	if known != taken || refunding > 0 {
		return fmt.Errorf("the providers took %d payments; the ledger has %d, and is refunding %d", taken, known, refunding)
	}
	return nil
}

// readBooks gives each sale the part that concerns its orders.
func (r *run) readBooks() error {
	books := cashier.ReadBooks(r.outside.cashiers...)
	if len(books.Payments) == 0 {
		return errors.New("nobody paid at a provider, so the run says nothing about money")
	}
	moneyOf := map[string]*check.Money{}
	for _, s := range r.sales {
		for _, c := range s.Calls {
			if c.Kind == check.Checkout {
				moneyOf[c.Target] = s.Money
			}
		}
	}
	for _, order := range books.Orders() {
		money := moneyOf[order]
		if money == nil {
			return fmt.Errorf("the providers' books have order %s, which nobody checked out", order)
		}
		money.Payments[order] = books.Payments[order]
		money.ExcessRefunds[order] = books.ExcessRefunds[order]
	}
	return nil
}

// readMailCounts fails while some of a sale's mail is waiting.
func (r *run) readMailCounts(ctx context.Context, s *check.Sale) error {
	if s.Mail == nil {
		return nil
	}
	type counts struct{ Sent, Waiting, Failed, Repeats int }
	now, err := client.Admin[counts](ctx, r.anyNode().api, http.MethodGet, "/sales/"+s.ID+"/mail", "")
	if err == nil && now.Waiting > 0 {
		err = fmt.Errorf("sale %s still has %d messages to send", s.ID, now.Waiting)
	}
	s.Mail.Sent, s.Mail.Failed, s.Mail.Repeats = now.Sent, now.Failed, now.Repeats
	return err
}

// readInbox gives each message to the sale whose number its buyer's id begins with.
func (r *run) readInbox(ctx context.Context) error {
	arrived, err := r.outside.inbox.List(ctx)
	if err != nil {
		return err
	}
	mailOf := map[string]*check.Mail{}
	for _, s := range r.sales {
		mailOf[s.ID] = s.Mail
	}
	for _, m := range arrived {
		buyer := strings.TrimSuffix(m.To[0].Address, mailDomain)
		number, _, _ := strings.Cut(buyer, "-")
		mail := mailOf[hostedShape.name+"-"+number]
		if mail == nil {
			return fmt.Errorf("%q was mailed to %s, who is on no roster", m.Subject, m.To[0].Address)
		}
		mail.Letters = append(mail.Letters, check.Letter{ID: m.MessageID, Buyer: buyer, Subject: m.Subject})
	}
	return nil
}
