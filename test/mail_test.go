package test

import (
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"dibs/internal/app"
	"dibs/internal/tools/client"
	"dibs/test/rig"
)

var mailedBuyers = flag.Int("mailed", 300, "how many buyers the tests of a mailed draw and of a campus that signs in have")

const mailedRoster = `"audience": "roster", "notify": true, "sign_in": ["code", "email"]`

func (c *cluster) invite(body string) client.Reply {
	return c.admin(http.MethodPost, rosterPath+"/invite", body)
}

func TestBuyersAreMailedWhatBecameOfTheirOrders(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.openListed(`"kind": "numbered", "price": 500`, "label\nA-1\nA-2", mailedRoster, `"hold_seconds": 600`, `"currency": "JPY"`,
			`"time_zone": "Asia/Tokyo"`, `"checkout_url": "https://shop.test/pay/{order}"`)
		roster := c.enrol("buyer,name,email\nann,Ann,ann@example.edu\nbo,小波,bo@example.edu\ncat,Cat,")
		c.tokenFrom(visitorPost("/sign-in", fmt.Sprintf(`{"buyer": "bo", "code": %q, "language": "zh"}`, roster["bo"].Code)))
		sent := 0
		gets := func(who string, texts ...string) rig.Mail {
			t.Helper()
			sent++
			c.awaitMail(mailCounts{Sent: sent})
			return in.next(who+"@example.edu", texts...)
		}
		for _, to := range []struct{ who, held, won, swapped, cancelled, lapsed, refund string }{
			{"ann", "reserved for you until", "it’s yours", "has been changed", "was cancelled", "time to pay ran out", "money will come back"},
			{"bo", "已为你保留至", "抢到了", "已为你更换", "订单已取消", "付款已超时", "款项将退还给你"},
		} {
			order := c.win(to.who)
			deadline := c.clock.Now().Add(hold + 9*time.Hour).Format("2006-01-02 15:04")
			held := gets(to.who, to.held, deadline+" (Asia/Tokyo)", "JPY 500", roster[to.who].Name, "https://shop.test/pay/"+order.ID)
			if !strings.Contains(held.HTML, `href="https://shop.test/pay/`+order.ID) || linkIn(held) != roster[to.who].Link {
				t.Errorf("the links are wrong in:\n%s", held.HTML)
			}
			c.act(order.ID, "confirm", "")
			gets(to.who, to.won, string(order.Units))
			other := map[client.Labels]string{"A-1": "A-2", "A-2": "A-1"}[order.Units]
			c.act(order.ID, "swap", fmt.Sprintf(`{"from": %q, "to": %q}`, order.Units, other))
			gets(to.who, to.swapped, other)
			c.act(order.ID, "cancel", "")
			gets(to.who, to.cancelled)

			order = c.win(to.who)
			gets(to.who, to.held)
			c.lapse()
			gets(to.who, to.lapsed)
			// The late payment finds the buyer at their limit.
			again := c.win(to.who)
			gets(to.who, to.held)
			c.act(order.ID, "confirm", "")
			gets(to.who, to.refund, "JPY 500")
			c.act(again.ID, "cancel", "")
			gets(to.who, to.cancelled)
		}
		c.win("cat") // She has no address.
		c.awaitMail(mailCounts{Sent: sent})
	})
}

func TestACodeIsMailedInTheLanguageOfThePage(t *testing.T) {
	t.Parallel()
	c, in := startMailing(t, setup{})
	c.open(1, byEmail, `"notify": true`, c.drawIn(time.Minute))
	inChinese := func(r client.Request) client.Request {
		r.Header = http.Header{"Accept-Language": {"zh-CN"}}
		return r
	}
	c.expect("202", c.do(inChinese(askForCode(annAddress, ""))))
	token := c.tokenFrom(inChinese(typeCode(annAddress, in.next(annAddress, "验证码").Code())))
	c.expect("202 waiting", c.insist(claimWith(token)))
	c.awaitMail(mailCounts{Sent: 1})
	c.expect("200", c.admin(http.MethodPost, "/sales/drop/items/shoe/stock", `{"add": -1}`))
	c.clock.advance(time.Minute)
	if lost := in.next(annAddress, "这次没有轮到你"); !strings.Contains(lost.HTML, `lang="zh`) {
		t.Errorf("got %s", lost.HTML)
	}
}

func TestEachPersonalLinkIsMailedOnce(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.open(5, `"audience": "roster"`, `"mail_language": "zh"`)
		roster := c.enrol("buyer,email\nann,ann@example.edu\nbob,bob@example.edu\ncat,")
		c.expectJSON(`{"queued": 2, "no_address": 1}`, c.invite(""))
		c.expectJSON(`{"queued": 0, "no_address": 1}`, c.invite(""))
		in.next(annAddress, "个人链接", roster["ann"].Link, roster["ann"].Code)
		c.awaitMail(mailCounts{Sent: 2})
		c.clock.advance(time.Minute)

		renewed := decode[member](c, c.expect("200", c.admin(http.MethodPost, rosterPath+"/ann/renew", "")))
		c.expectJSON(`{"queued": 1, "no_address": 1}`, c.invite(""))
		in.next(annAddress, renewed.Code)
		c.expect("422 invalid", c.invite(`{"buyers": ["bob", "nobody"]}`))
		c.expectJSON(`{"queued": 1, "no_address": 0}`, c.invite(`{"buyers": ["bob"]}`))
		// A mailbox would drop the second if it had the id of the first.
		if first, second := in.next("bob@example.edu"), in.next("bob@example.edu"); first.MessageID == second.MessageID {
			t.Errorf("both have the id %s", first.MessageID)
		}
		// Results are not mailed unless the sale asks for that.
		c.win("ann")
		if c.awaitMail(mailCounts{Sent: 3}); in.count() != 4 {
			t.Errorf("%d messages arrived", in.count())
		}
	})
}

func TestNamesAndTitlesAddNoHeadersOrMarkup(t *testing.T) {
	t.Parallel()
	c, in := startMailing(t, setup{})
	const markup = `<a href=//other.test>Pay</a>`
	c.open(0, mailedRoster, `"items": [{"id": "shoe", "stock": 1, "title": "`+markup+`"}]`, `"title": "`+markup+`\r\nBcc: eve@example.org"`)
	c.enrol("buyer,name,email\nann," + markup + ",ann@example.edu")
	c.win("ann")
	m := in.next(annAddress, "Hello "+markup, markup+" Bcc: eve@example.org: it’s yours")
	if strings.Contains(m.HTML, "<a href=//") || strings.Count(m.HTML, "&lt;a href=//") != 4 || m.Header.Get("Bcc") != "" || len(m.To) != 1 {
		t.Errorf("got %v\n%s", m.Header, m.HTML)
	}
}

func TestCodesGoFirstAndTheRateHoldsOverAllNodes(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		// This is one message a second, since the rate leaves room for one more.
		c, in := startMailing(t, s.configured(func(cfg *app.Config) { cfg.MailRate = 61 }))
		c.open(5, mailedRoster)
		c.enrol(students(5))
		c.expect("200", c.invite(""))
		c.awaitMail(mailCounts{Sent: 1, Waiting: 4})
		c.win(buyer(3))
		rig.Await(t, "the notice is in the outbox", func() bool { return len(c.cells(`SELECT id FROM dibs_mail`)) == 6 })
		c.expect("202", c.do(askForCode(addressOf(4), "")))
		// However long the pause was, it earns one message.
		for i, want := range []string{"is your code", "it’s yours", "Your personal link"} {
			c.awaitMail(mailCounts{Sent: 1 + i, Waiting: 6 - i})
			c.clock.advance(time.Duration(1+10*i) * time.Second)
			c.awaitMail(mailCounts{Sent: 2 + i, Waiting: 5 - i})
			if all := in.all(); len(all) != 2+i || !strings.Contains(all[1+i].Subject, want) {
				t.Fatalf("want %q last, got %+v", want, all)
			}
		}
		c.awaitMetric(c.next(), "dibs_mail_delay_seconds 33")
	})
}

func TestSellingGoesOnWithoutTheMailServerAndStaleMailIsDropped(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.openPaid(5, mailedRoster)
		c.enrol(students(3))
		o := c.owner()
		in.Stop()
		paid := c.win(buyer(0))
		c.win(buyer(1))
		c.awaitMetric(c.next(), "dibs_mail_up 0")
		c.expectJSON(`{"delayed": true}`, c.expect("202", c.do(askForCode(addressOf(2), ""))))
		o.get("/admin/checks").sees(200, "This connection fails")
		o.get(dropPage+"/mail").sees(200, "This connection fails")
		c.act(paid.ID, "confirm", "")
		c.lapse()

		rig.Need(t, in.Start(t.Context()))
		rig.Await(t, "the server has been tried again", func() bool {
			failedAt := c.cells(`SELECT failed_at FROM dibs_mailer WHERE failure <> ''`)
			if len(failedAt) > 0 && failedAt[0] == fmt.Sprint(c.clock.Now().UnixMicro()) {
				c.clock.advance(5 * time.Second)
			}
			return len(failedAt) == 0
		})
		// Neither hold stands any longer, and the code has expired.
		c.awaitMail(mailCounts{Sent: 2, Dropped: 3})
		in.next(addressOf(0), "it’s yours")
		in.next(addressOf(1), "time to pay ran out")
		c.awaitMetric(c.next(), "dibs_mail_up 1")
		o.get("/admin/checks").sees(200).lacks("This connection fails")
	})
}

func TestADeferredMailIsRetriedAndARefusedOneCanBeSentAgain(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.open(5, mailedRoster)
		c.enrol(students(3))
		rig.Need(t, in.RefuseRecipients(t.Context(), 451))
		c.win(buyer(0))
		rig.Await(t, "it has been deferred", func() bool { return len(c.cells(`SELECT id FROM dibs_mail WHERE attempts = 1`)) == 1 })
		c.awaitMail(mailCounts{Waiting: 1})

		rig.Need(t, in.RefuseRecipients(t.Context(), 550))
		c.win(buyer(1))
		c.win(buyer(2))
		c.awaitMail(mailCounts{Waiting: 1, Failed: 2})
		rig.Need(t, in.AcceptRecipients(t.Context()))
		c.clock.advance(time.Minute)
		c.awaitMail(mailCounts{Sent: 1, Failed: 2})
		c.awaitMetric(c.next(), "dibs_mail_up 1")

		o := c.owner().get(dropPage+"/mail").sees(200, buyer(1), "550", `id="failed">2<`)
		if s.ledger == rig.SQLite {
			o.post(dropPage+"/mail/resend").sees(200, `id="failed">0<`)
		} else {
			c.expectJSON(`{"resent": 2}`, c.admin(http.MethodPost, "/sales/drop/mail/resend", ""))
		}
		c.awaitMail(mailCounts{Sent: 3})
		c.expectJSON(`{"resent": 0}`, c.admin(http.MethodPost, "/sales/drop/mail/resend", ""))
		for n := range 3 {
			in.next(addressOf(n), "it’s yours")
		}
	})
}

func TestARehearsalMailsNobody(t *testing.T) {
	t.Parallel()
	c, in := startMailing(t, setup{})
	c.open(1, mailedRoster, `"rehearsal": true`, c.drawIn(time.Minute))
	c.enrol(students(2))
	c.expect("409 conflict", c.invite(""))
	c.expect("409 conflict", c.do(askForCode(addressOf(0), "")))
	c.join(buyer(0), 1)
	c.join(buyer(1), 1)
	c.clock.advance(time.Minute)
	rig.Await(t, "the winner is served", func() bool { return c.item().Confirmed == 1 })

	// Mail follows the feed in order, so the rehearsal's would have come before this.
	c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON("real", 1, mailedRoster)))
	c.expect("200", c.admin(http.MethodPost, "/sales/real/roster", "buyer,email\nann,ann@example.edu"))
	c.expect("201 won", c.insist(claimIn("real", "ann", "", "")))
	if in.next(annAddress); in.count() != 1 || c.mailCounts() != (mailCounts{}) {
		t.Errorf("got %+v", in.all())
	}
}

func TestErasureAndDeletionLeaveNoAddress(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		const private = "private@example.edu"
		signIn := func() string {
			c.expect("202", c.do(askForCode(private, "")))
			return c.tokenFrom(typeCode(private, in.next(private, "is your code").Code()))
		}
		isGone := func() bool { return !strings.Contains(c.wholeLedger(), "private") }

		c.open(5, mailedRoster)
		c.enrol("buyer,email\nann," + private)
		if signIn(); isGone() {
			t.Fatal("the search finds nothing even before")
		}
		c.expect("204", c.admin(http.MethodDelete, "/sales/drop", ""))
		rig.Await(t, "the deleted sale has left no address", isGone)

		c.open(5, byEmail, `"notify": true`)
		token := signIn()
		c.awaitMail(mailCounts{Sent: 1})
		rig.Need(t, in.RefuseRecipients(t.Context(), 550))
		c.winsAs(private, token)
		c.awaitMail(mailCounts{Sent: 1, Failed: 1})
		c.edit(`"closes_at": ` + c.clock.in(0))
		c.expect("200", c.admin(http.MethodPost, "/sales/drop/erase", ""))
		// A node that has not heard of the erasure yet must store nothing either.
		for range c.nodes {
			c.do(askForCode(private, ""))
		}
		if rows := c.cells(`SELECT id FROM dibs_sign_ins`); !isGone() || len(rows) > 0 {
			t.Errorf("the erased sale has left an address, or the rows %q", rows)
		}
	})
}

func TestAMailWhoseAnswerWasLostIsCountedAsARepeat(t *testing.T) {
	t.Parallel()
	in := startInbox(t)
	proxy, err := rig.NewProxy(url.URL{Scheme: "smtp", Host: in.Address})
	rig.Need(t, err)
	t.Cleanup(proxy.Stop)
	c := start(t, setup{configure: func(cfg *app.Config) { cfg.SMTP, cfg.MailFrom = proxy.URL.String(), mailSender }})
	c.open(1, mailedRoster)
	c.enrol(students(1))
	// The delay leaves time to cut the connection between the message and its answer.
	rig.Need(t, proxy.Delay(time.Second))
	c.win(buyer(0))
	in.awaitArrivals(1)
	proxy.Stop()
	c.awaitMail(mailCounts{Waiting: 1, Repeats: 1})

	proxy.Heal()
	rig.Need(t, proxy.Start())
	c.clock.advance(time.Minute)
	c.awaitMail(mailCounts{Sent: 1, Repeats: 1})
	if first, second := in.next(addressOf(0)), in.next(addressOf(0)); first.MessageID != second.MessageID {
		t.Errorf("the repeat has the id %s, and the first %s", second.MessageID, first.MessageID)
	}
}

// awaitArrivals waits for a number of messages, for as long as more keep coming.
func (in *inbox) awaitArrivals(count int) {
	in.t.Helper()
	for arrived := in.count(); arrived < count; arrived = in.count() {
		rig.Await(in.t, "more mail has come", func() bool { return in.count() >= min(count, arrived+100) })
	}
}

func TestADrawMailsEverybodyThroughACrashAndAnOutage(t *testing.T) {
	t.Parallel()
	slow(t)
	in, entrants := startInbox(t), *mailedBuyers
	s := on(rig.PostgreSQL)
	// Sending takes some seconds, so that there is time to interrupt it.
	rate := min(30_000, 15*entrants)
	s.processes, s.flags = true, []string{"--smtp", "smtp://" + in.Address, "--mail-from", mailSender, "--mail-rate", fmt.Sprint(rate)}
	c := start(t, s)
	c.open(entrants/10, mailedRoster, c.drawIn(time.Hour))
	c.expect("200", c.admin(http.MethodPost, rosterPath, students(entrants)))
	c.expectAll(tally{"202 waiting": entrants}, c.crowd(entrants, 0, nil))
	c.edit(`"opens_at": ` + fromNow(0))
	began := time.Now()

	in.awaitArrivals(entrants / 6)
	c.restart()
	atCrash := in.count()
	in.awaitArrivals(atCrash + entrants/6)
	in.Stop()
	c.awaitMetric(c.next(), "dibs_mail_up 0")
	atOutage := c.mailCounts().Sent
	rig.Need(t, in.Start(t.Context()))
	in.awaitArrivals(entrants)
	rig.Await(t, "no mail waits", func() bool { return c.mailCounts().Waiting == 0 })

	all, counts, owners := in.all(), c.mailCounts(), c.owners()
	got := map[string]rig.Mail{}
	for _, m := range all {
		if first, isRepeat := got[m.To[0].Address]; isRepeat && first.MessageID != m.MessageID {
			t.Errorf("%+v came after %+v", m, first)
		}
		got[m.To[0].Address] = m
	}
	for n := range entrants {
		want := map[bool]string{true: "Drop: it’s yours", false: "Drop: not this time"}[owners[buyer(n)] != ""]
		if subject := got[addressOf(n)].Subject; subject != want {
			t.Fatalf("%s got %q, want %q", buyer(n), subject, want)
		}
	}
	// A crash repeats one round of 20 at most, and an outage the message that it cut off.
	twice := len(all) - entrants
	if counts.Sent != entrants || twice > counts.Repeats || counts.Repeats > 21 || len(owners) != entrants/10 {
		t.Errorf("%d won and %d messages came twice, with the counts %+v", len(owners), twice, counts)
	}
	t.Logf("%+v in %s; %d came twice; the crash was after %d, and the outage after %d",
		counts, time.Since(began).Round(time.Second), twice, atCrash, atOutage)
}
