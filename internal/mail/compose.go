package mail

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dibs/internal/i18n"
	"dibs/internal/i18n/money"
	"dibs/internal/sale"
)

// facts are what a letter is made from.
type facts struct {
	sale     *sale.Sale
	language i18n.Language
	site     string
	// member is zero for a buyer who is not on the roster.
	member sale.Member
	order  sale.Order
	// code and fragment are those of a sign-in.
	code, fragment string
}

// draft is a letter that is being written.
type draft struct {
	facts
	Letter
}

// oneLine keeps a name or a title from adding a header or a paragraph.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (d *draft) subject(key sale.MessageKey, values ...sale.Value) {
	d.Subject = oneLine(d.language.Text(key, values...))
}

func (d *draft) add(part Part) {
	part.Text = oneLine(part.Text)
	d.Parts = append(d.Parts, part)
}

func (d *draft) say(key sale.MessageKey, values ...sale.Value) {
	d.add(Part{Text: d.language.Text(key, values...)})
}

func (d *draft) button(link string, key sale.MessageKey) {
	d.add(Part{Text: d.language.Text(key), Link: link})
}

func compose(kind Kind, f facts) Letter {
	d := &draft{facts: f, Letter: Letter{Language: f.language}}
	if f.member.Name != "" {
		d.say("mail.greeting", sale.Text("name", f.member.Name))
	}
	switch kind {
	case KindCode:
		d.writeCode()
	case KindInvitation:
		d.writeInvitation()
	case KindHeld:
		d.writeHeld()
	default:
		d.writeResult(kind)
		d.linkToPage()
	}
	return d.Letter
}

func (d *draft) title() sale.Value { return sale.Text("title", d.sale.Title) }

func (d *draft) writeCode() {
	d.subject("mail.codeSubject", sale.Text("code", d.code), d.title())
	d.say("mail.code", d.title())
	d.add(Part{Text: d.code, Large: true})
	d.button(sale.PageURL(d.site, d.sale.ID)+"#"+d.fragment, "mail.signIn")
	d.say("mail.codeLasts")
}

func (d *draft) writeInvitation() {
	d.subject("mail.invitationSubject", d.title())
	if !d.sale.HasDraw() {
		// Their group may start early. An identity with no scope is never refused.
		eligible, _ := d.sale.EligibilityOf(sale.Identity{Buyer: d.member.Buyer}, d.member)
		d.say("mail.invitation", d.title(), d.time("opens", cmp.Or(eligible.OpensAt, d.sale.OpensAt)))
	} else {
		d.say("mail.invitationToDraw", d.title(), d.time("opens", d.sale.EntryOpensAt), d.time("draw", d.sale.OpensAt))
	}
	d.button(d.member.Link(d.site, d.sale.ID), "mail.openPersonalLink")
	d.say("mail.personalCode", sale.Text("buyer", d.member.Buyer), sale.Text("code", d.member.Code))
}

func (d *draft) writeHeld() {
	deadline := d.time("deadline", d.order.ExpiresAt)
	d.subject("mail.heldSubject", d.title(), deadline)
	d.say("mail.held", d.title(), deadline)
	d.writeOrder()
	if d.order.Amount > 0 {
		d.say("mail.toPay", d.amount())
	}
	switch {
	case len(d.sale.Payment) > 0:
		d.say("mail.payOnPage")
	case d.sale.CheckoutURL == "":
		d.say("mail.payOrganiser")
	default:
		d.button(strings.ReplaceAll(d.sale.CheckoutURL, "{order}", d.order.ID), "mail.pay")
	}
	d.linkToPage()
}

func (d *draft) writeResult(kind Kind) {
	switch kind {
	case KindLost:
		d.subject("mail.lostSubject", d.title())
		d.say("mail.lost", d.title())
		return
	case KindLapsed:
		d.subject("mail.lapsedSubject", d.title())
		d.say("mail.lapsed", d.title())
	case KindCancelled:
		d.subject("mail.cancelledSubject", d.title())
		d.say("mail.cancelled", d.title())
		if first := d.order.FirstPayment(); first != nil && first.Refund.Status != "" {
			d.say("mail.moneyBack", d.amount())
		}
	case KindSwapped:
		d.subject("mail.swappedSubject", d.title())
		d.say("mail.swapped", d.title())
	case KindRefundDue:
		d.subject("mail.refundSubject", d.title())
		d.say("mail.refund", d.title(), d.amount())
	default:
		d.subject("mail.wonSubject", d.title())
		d.say("mail.won", d.title())
	}
	d.writeOrder()
}

func (d *draft) writeOrder() {
	name := d.sale.ItemTitle(d.order.Item)
	if d.order.Quantity > 1 {
		name += " × " + strconv.FormatInt(d.order.Quantity, 10)
	}
	d.add(Part{Text: name, Large: len(d.order.Shown) == 0})
	for _, unit := range d.order.Shown {
		d.addCode(unit.Label)
		for _, detail := range unit.Details {
			d.add(Part{Text: detail.Name + ": " + detail.Value})
		}
	}
	if passes := d.order.ShownPasses(); d.sale.Redeem && len(passes) > 0 {
		d.say("mail.showPass")
		if !passes[0].IsVoucher {
			d.addCode(passes[0].Code)
		}
	}
	d.say("mail.order", sale.Text("id", d.order.ID))
}

// maxPictures keeps a letter small. The page has a QR code for every voucher.
const maxPictures = 10

// addCode adds a label or a pass, with a QR code if a till takes it.
func (d *draft) addCode(code string) {
	part := Part{Text: code, Large: true}
	at := slices.IndexFunc(d.order.ShownPasses(), func(p sale.Pass) bool { return p.Code == code })
	if d.sale.Redeem && at >= 0 && at < maxPictures {
		part.Picture = "code-" + strconv.Itoa(at+1) + ".png"
	}
	part.Text = strings.NewReplacer("\r", "", "\n", " ").Replace(code) // Unlike in other text, a code's spaces count.
	d.Parts = append(d.Parts, part)
}

func (d *draft) amount() sale.Value {
	return sale.Text("amount", money.WithCode(d.order.Amount, d.order.Currency))
}

func (d *draft) time(name string, t time.Time) sale.Value {
	zone := d.sale.Zone()
	return sale.Text(name, t.In(zone).Format("2006-01-02 15:04")+" ("+zone.String()+")")
}

// linkToPage signs a member in, where personal codes work. People forward good news, so it says that.
func (d *draft) linkToPage() {
	if d.member.Buyer == "" || !d.sale.TakesCodes() {
		d.button(sale.PageURL(d.site, d.sale.ID), "mail.openPage")
		return
	}
	d.button(d.member.Link(d.site, d.sale.ID), "mail.openPage")
	d.say("mail.keepLink")
}
