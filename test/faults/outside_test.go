package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"dibs/test/faults/check"
	"dibs/test/rig"
)

func TestTheCheckerCatchesWrongMoneyAndMail(t *testing.T) {
	p := small(t)
	p.outsideSales, p.onlyOutside = []shape{hostedShape, guestShape}, true
	r, err := p.run(t.Context())
	rig.Need(t, err)
	rig.Need(t, r.judge())
	if counts := r.signIns(); len(counts) != len(check.Ways) {
		t.Errorf("nobody signed in by some way: %v", counts)
	}
	clean := r.sales[slices.IndexFunc(r.sales, func(s *check.Sale) bool { return s.Money != nil })]
	isPaid := func(o check.Stored) bool { return o.Status == "confirmed" && clean.Money.Payments[o.ID] != nil }
	at := slices.IndexFunc(clean.Orders, isPaid)
	if at < 0 {
		t.Fatal("no order was paid for")
	}
	bought := clean.Orders[at]
	const win = "Faults: it’s yours"

	for _, change := range []struct {
		want string
		make func(*check.Sale)
	}{
		{"paid by nobody", func(s *check.Sale) { delete(s.Money.Payments, bought.ID) }},
		{"the providers keep 3998", func(s *check.Sale) { s.Money.Payments[bought.ID] = []check.Payment{{Amount: 1999}, {Amount: 1999}} }},
		{"the providers keep 0", func(s *check.Sale) { s.Money.Payments[bought.ID] = []check.Payment{{Amount: 1999, Refunded: 1999}} }},
		{"the providers keep 1999", func(s *check.Sale) { s.Money.Price = 2000 }},
		{"beyond what was paid", func(s *check.Sale) { s.Money.ExcessRefunds = map[string]int{bought.ID: 1} }},
		{"not allowed to pay", func(s *check.Sale) {
			held := s.Events[slices.IndexFunc(s.Events, func(e check.Event) bool { return e.Type == "order.held" })]
			refused := &check.Call{Kind: check.Checkout, Target: held.Order.ID, Status: 409, Code: "conflict", Sent: held.At, Heard: held.At.Add(1)}
			s.Calls = append(slices.Clip(s.Calls), refused)
		}},
		{"no mail told them", func(s *check.Sale) {
			s.Mail.Letters = slices.DeleteFunc(s.Mail.Letters, func(l check.Letter) bool { return l.Buyer == bought.Buyer })
		}},
		{"more than they had", func(s *check.Sale) {
			s.Mail.Letters = append(s.Mail.Letters, check.Letter{ID: "another", Buyer: "loser", Subject: win})
		}},
		{"messages arrived", func(s *check.Sale) { s.Mail.Letters = slices.Repeat(s.Mail.Letters, 2) }},
		{"messages arrived", func(s *check.Sale) { s.Mail.Sent = len(s.Mail.Letters) + 1 }},
		{"could not sign in", func(s *check.Sale) { s.SignIns = []check.SignIn{{Failure: errCrashed}} }},
	} {
		s, mail, money := *clean, *clean.Mail, *clean.Money
		money.Payments = maps.Clone(money.Payments)
		mail.Letters = slices.Clone(mail.Letters)
		s.Mail, s.Money = &mail, &money
		change.make(&s)
		if !slices.ContainsFunc(check.Check(&s, nil), func(b check.Breach) bool { return strings.Contains(b.Cause, change.want) }) {
			t.Errorf("no breach says %q", change.want)
		}
	}
}
