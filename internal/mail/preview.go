package mail

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"dibs/internal/i18n"
	"dibs/internal/sale"
)

// Preview writes a letter of some kind about an order and a buyer that do not exist.
func (o *Office) Preview(s *sale.Sale, kind Kind, language i18n.Language) Letter {
	item := s.Items[slices.IndexFunc(s.Items, func(item sale.Item) bool { return !item.IsRemoved() })]
	f := facts{sale: s, language: language, site: o.Site(), code: "123456", fragment: "preview"}
	f.order = sale.Order{
		ID: strings.Repeat("0", 26), Item: item.ID, Quantity: 1, Amount: item.Price, Currency: s.Currency,
		ExpiresAt: o.Now().Add(time.Duration(s.HoldSeconds) * time.Second),
	}
	showsUnit := kind == KindWon || kind == KindSwapped || (kind == KindHeld && item.Kind == sale.KindNumbered)
	if item.Kind.Listed() && showsUnit {
		f.order.Shown = []sale.ShownUnit{{Label: "A-001"}}
	}
	if kind == KindWon {
		f.order.Status = sale.StatusConfirmed
		f.order.Passes = []sale.Pass{{Code: "XXXX-XXXX-XXXX"}}
		if item.Kind == sale.KindCodes {
			f.order.Passes = []sale.Pass{{Code: f.order.Shown[0].Label, IsVoucher: true}}
		}
	}
	if s.Audience == sale.AudienceRoster {
		f.member = sale.Member{Buyer: "12345", Name: language.Text("mail.sampleName"), Code: "XXXX-XXXX-XXXX"}
	}
	return compose(kind, f)
}

// TestLetter is what the console sends to try the connection.
func TestLetter(to string, language i18n.Language) Letter {
	d := &draft{facts: facts{language: language}, Letter: Letter{ID: rand.Text(), To: to, Language: language}}
	d.subject("mail.testSubject")
	d.say("mail.test")
	return d.Letter
}
