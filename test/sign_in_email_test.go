package test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

const (
	byEmail    = `"sign_in": ["email"]`
	annAddress = "ann@example.edu"
)

// otherThan returns six digits that are not the code.
func otherThan(code string) string { return string('0'+(code[0]-'0'+1)%10) + code[1:] }

func TestACodeLastsTenMinutesAndALinkAnHour(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.open(5, byEmail, `"email_domains": ["example.edu"]`)
		c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON("other", 1, byEmail)))
		c.expectJSON(`{"delayed": false}`, c.expect("202", c.do(askForCode(" Ann+lockers@Example.edu", ""))))
		m := in.next(annAddress, "is your code for Drop", publicSite+"/s/drop#")
		c.awaitMail(mailCounts{Sent: 1})
		if ledger := c.wholeLedger(); strings.Contains(ledger, secretIn(m)) || len(secretIn(m)) < 32 {
			t.Errorf("the link's secret %q is stored, or short", secretIn(m))
		}

		c.clock.advance(10*time.Minute - time.Second)
		token := c.tokenFrom(typeCode("ann+x@example.edu", m.Code()))
		c.winsAs(annAddress, token)
		c.expect("401 unauthorized", c.do(with(token, claimIn("other", "ann", "", ""))))
		for _, secret := range []string{m.Code(), secretIn(m)} {
			c.expect("401 unauthorized", c.do(typeCode("bob@example.edu", secret)))
			elsewhere := typeCode(annAddress, secret)
			elsewhere.Path = "/v1/sales/other/sign-in"
			c.expect("401 unauthorized", c.do(elsewhere))
		}

		c.clock.advance(time.Second)
		c.expect("401 unauthorized", c.do(typeCode(annAddress, m.Code())))
		// A scanner that opens the link first uses nothing up.
		for range 2 {
			c.expect("200 won", c.do(with(c.tokenFrom(typeCode(annAddress, secretIn(m))), meRequest(drop, "ann"))))
		}
		c.clock.advance(50 * time.Minute)
		c.expect("401 unauthorized", c.do(typeCode(annAddress, secretIn(m))))
		c.expect("401 unauthorized", c.do(typeCode(annAddress, "f"+secretIn(m)[1:])))
	})
}

func TestWrongCodesLockTheCodeForADayButNeverTheLink(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.open(5, byEmail)
		mailed := 0
		ask := func(address string) rig.Mail {
			c.expect("202", c.do(askForCode(address, "")))
			mailed++
			c.awaitMail(mailCounts{Sent: mailed})
			return in.next(address)
		}
		m := ask(annAddress)
		c.expectAll(tally{"401 unauthorized": 20, "429 rate_limited": 30}, together(50, func(n int) client.Reply {
			return c.do(typeCode(fmt.Sprintf("ann+%d@example.edu", n), otherThan(m.Code())))
		}))
		if locked := c.expect("429 rate_limited", c.do(typeCode(annAddress, m.Code()))); !strings.Contains(locked.Detail(), "Use the link") {
			t.Errorf("the buyer is told %q", locked.Detail())
		}
		c.winsAs(annAddress, c.tokenFrom(typeCode(annAddress, secretIn(m))))
		c.tokenFrom(typeCode("bob@example.edu", ask("bob@example.edu").Code()))

		c.clock.advance(24*time.Hour - time.Minute)
		m = ask(annAddress)
		c.expect("429 rate_limited", c.do(typeCode(annAddress, m.Code())))
		c.tokenFrom(typeCode(annAddress, secretIn(m)))
		c.clock.advance(time.Minute)
		c.tokenFrom(typeCode(annAddress, m.Code()))
	})
}

func TestAnAddressGetsThreeMailsInFifteenMinutesOverAllNodes(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.open(5, byEmail)
		ask := func(n int) client.Reply { return c.do(askForCode(fmt.Sprintf("ann+%d@example.edu", n), "")) }
		c.expectAll(tally{"202": 20}, together(20, ask))
		c.awaitMail(mailCounts{Sent: 3})
		c.clock.advance(15*time.Minute - time.Second)
		c.expect("202", ask(0))
		c.awaitMail(mailCounts{Sent: 3})
		// Whoever used up her mails has left her a link that works.
		c.tokenFrom(typeCode(annAddress, secretIn(in.next(annAddress))))
		c.clock.advance(time.Second)
		c.expect("202", ask(0))
		if c.awaitMail(mailCounts{Sent: 4}); in.count() != 4 {
			t.Errorf("%d messages arrived", in.count())
		}
	})
}

func TestNoAnswerTellsWhoIsOnTheRoster(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.open(5, byEmail, `"audience": "roster"`)
		c.enrol("buyer,name,email\n2027001,Ann,Ann@example.edu")
		const stranger = "eve@example.edu"
		alike := func(request func(address string) client.Request) client.Reply {
			t.Helper()
			listed, other := c.do(request(annAddress)), c.do(request(stranger))
			if listed.Status != other.Status || string(listed.Body) != string(other.Body) || listed.Header.Get("Retry-After") != other.Header.Get("Retry-After") {
				t.Fatalf("a member gets %s, and a stranger %s", listed.Body, other.Body)
			}
			return listed
		}
		for range 4 {
			c.expect("202", alike(func(address string) client.Request { return askForCode(address, "") }))
		}
		m := in.next(annAddress, "Hello Ann,")
		guess := func(address string) client.Request { return typeCode(address, otherThan(m.Code())) }
		for range 20 {
			c.expect("401 unauthorized", alike(guess))
		}
		c.expect("429 rate_limited", alike(guess))
		c.expect("401 unauthorized", alike(func(address string) client.Request { return typeCode(address, strings.Repeat("0f", 21)) }))
		if c.awaitMail(mailCounts{Sent: 3}); strings.Contains(c.wholeLedger(), stranger) {
			t.Error("the stranger's address is stored")
		}
		c.winsAs("2027001", c.tokenFrom(typeCode(annAddress, secretIn(m))))

		// The link ends once the roster has another address for her.
		c.enrol("buyer,name,email\n2027001,Ann,ann@new.example.edu")
		c.expect("401 unauthorized", c.do(typeCode(annAddress, secretIn(m))))
	})
}

// solution does a sale's proof of work, and adds wrongBy to the number that it finds.
func (c *cluster) solution(sale string, wrongBy int) string {
	c.t.Helper()
	work, err := rig.Solve(c.expect("200", c.get("/v1/sales/"+sale+"/challenge")).Body)
	rig.Need(c.t, err)
	work.Number += wrongBy
	return work.Solution()
}

func TestOneSolutionSendsOneMail(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.open(5, byEmail, `"challenge": 100`)
		solution := c.solution(drop, 0)
		c.expectAll(tally{"202": 10}, together(10, func(n int) client.Reply { return c.do(askForCode(addressOf(n), solution)) }))
		c.awaitMail(mailCounts{Sent: 1})
		c.clock.advance(19 * time.Minute)
		c.expect("202", c.do(askForCode(annAddress, solution)))
		c.awaitMail(mailCounts{Sent: 1})
		c.expect("202", c.do(askForCode(annAddress, c.solution(drop, 0))))
		in.next(annAddress)
		c.awaitMail(mailCounts{Sent: 2})

		c.clock.advance(25 * time.Hour)
		rig.Await(t, "the sign-ins have left no rows", func() bool {
			return len(c.cells(`SELECT id FROM dibs_sign_ins UNION ALL SELECT id FROM dibs_mail`)) == 0
		})
		c.expect("422 invalid", c.do(askForCode(annAddress, solution)))
	})
}

func asGuest(solution string) client.Request {
	return visitorPost("/sign-in/guest", fmt.Sprintf(`{"solution": %q}`, solution))
}

func TestASolutionIsOneGuestInOneSale(t *testing.T) {
	t.Parallel()
	c := start(t, on(rig.PostgreSQL))
	const guests = `"sign_in": ["guest"], "challenge": 100`
	c.open(5, guests)
	c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON("other", 1, guests)))
	old := c.solution(drop, 0)
	c.clock.advance(21 * time.Minute)
	solution := c.solution(drop, 0)
	first := c.expect("201 won", c.insist(claimWith(c.tokenFrom(asGuest(solution))))).Answer().Order
	if again := c.expect("200 won", c.insist(claimWith(c.tokenFrom(asGuest(solution))))).Answer().Order; again.ID != first.ID {
		t.Errorf("a replay won %+v besides %+v", again, first)
	}
	c.expect("201 won", c.insist(claimWith(c.tokenFrom(asGuest(c.solution(drop, 0))))))
	c.refuses([]badInput{
		{asGuest(c.solution("other", 0)), "422 invalid", "solution"},
		{asGuest(c.solution(drop, 1)), "422 invalid", "solution"},
		{asGuest(old), "422 invalid", "solution"},
		{asGuest(""), "422 invalid", "solution"},
		{asGuest("e30="), "422 invalid", "solution"},
		{asGuest("not base64"), "422 invalid", "solution"},
		{askForCode(annAddress, solution), "409 conflict", "does not offer"},
	})
	if rows := c.cells(`SELECT id FROM dibs_sign_ins`); len(rows) > 0 {
		t.Errorf("guests left the rows %q", rows)
	}
}

func TestBadRequestsForACodeMailNobody(t *testing.T) {
	t.Parallel()
	c, _ := startMailing(t, setup{})
	c.open(5, byEmail, `"challenge": 100`, `"email_domains": ["example.edu"]`)
	c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON("other", 1, byEmail, `"challenge": 100`)))
	old := c.solution(drop, 0)
	c.clock.advance(21 * time.Minute)
	good := c.solution(drop, 0)
	c.refuses([]badInput{
		{askForCode(annAddress, ""), "422 invalid", "solution"},
		{askForCode(annAddress, old), "422 invalid", "solution"},
		{askForCode(annAddress, c.solution("other", 0)), "422 invalid", "solution"},
		{askForCode("ann@example.org", good), "403 not_eligible", "example.edu"},
		{askForCode("ann@notexample.edu", good), "403 not_eligible", "example.edu"},
		{askForCode("ann@example.edu.example.org", good), "403 not_eligible", "example.edu"},
		{askForCode("", good), "422 invalid", "email"},
		{askForCode("ann@example.edu\r\nBcc: eve@example.org", good), "422 invalid", "email"},
		{askForCode("ann@example.edu, eve@example.org", good), "422 invalid", "email"},
		{askForCode(`"eve@example.org"@example.edu`, good), "422 invalid", "email"},
		{askForCode("eve%example.org@example.edu", good), "422 invalid", "email"},
		{askForCode(strings.Repeat("a", 300)+"@example.edu", good), "422 invalid", "email"},
		{visitorPost("/sign-in", `{"email": "ann@example.edu", "buyer": "ann", "code": "1"}`), "422 invalid", "buyer"},
		{asGuest(good), "409 conflict", "does not offer"},
	})
	c.expect("202", c.do(askForCode("ann@cs.example.edu", good)))
	c.awaitMail(mailCounts{Sent: 1})
}

func TestAWholeCampusSignsInFromOneAddress(t *testing.T) {
	t.Parallel()
	c, in := startMailing(t, on(rig.PostgreSQL).configured(realClock))
	count := sized(*mailedBuyers, 50)
	c.open(count, byEmail)
	// Each gets a code wrong first, as some will.
	const atOnce = 100
	for first := 0; first < count; first += atOnce {
		size := min(atOnce, count-first)
		c.expectAll(tally{"202": size}, together(size, func(n int) client.Reply { return c.do(askForCode(addressOf(first+n), "")) }))
		c.awaitMail(mailCounts{Sent: first + size})
	}
	turns := make(chan struct{}, atOnce)
	var signingIn sync.WaitGroup
	for _, m := range in.all() {
		turns <- struct{}{}
		signingIn.Go(func() {
			defer func() { <-turns }()
			wrong, right := c.do(typeCode(m.To[0].Address, otherThan(m.Code()))), c.do(typeCode(m.To[0].Address, m.Code()))
			if wrong.Status != http.StatusUnauthorized || right.Status != http.StatusOK {
				t.Errorf("%s got %s, and then %s", m.To[0].Address, told(wrong), told(right))
			}
		})
	}
	if signingIn.Wait(); len(c.cells(`SELECT buyer FROM dibs_contacts`)) != count {
		t.Errorf("not all of the %d signed in", count)
	}
}

func TestTheFirstOrderOrEntryFixesTheWayToSignIn(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c, in := startMailing(t, s)
		c.open(5, `"sign_in": ["guest"]`, `"challenge": 0`)
		guest := c.tokenFrom(asGuest(c.solution(drop, 0)))
		c.edit(byEmail)
		for range c.nodes {
			c.expect("401 unauthorized", c.insist(claimWith(guest)))
		}
		c.expect("202", c.do(askForCode(annAddress, "")))
		c.winsAs(annAddress, c.tokenFrom(typeCode(annAddress, in.next(annAddress).Code())))
		for _, ways := range []string{`["guest"]`, `["cas"]`, `[]`} {
			c.expect("409 conflict", c.admin(http.MethodPatch, "/sales/drop", `{"sign_in": `+ways+`}`))
		}

		create := func(fields ...string) client.Reply {
			return c.admin(http.MethodPost, "/sales", c.saleJSON("other", 1, fields...))
		}
		c.expect("422 invalid", create(`"sign_in": ["email", "cas"]`))
		c.expect("422 invalid", create(`"sign_in": ["guest"]`, `"audience": "roster"`))
		c.expect("422 invalid", create(`"sign_in": ["guest"]`, c.drawIn(time.Hour)))
		c.expect("201", create(byEmail, c.drawIn(time.Hour)))
		c.expect("202 waiting", c.insist(claimIn("other", "ann", "", "")))
		c.expect("409 conflict", c.admin(http.MethodPatch, "/sales/other", `{"sign_in": ["cas"]}`))
	})
}

func TestARosterKeepsAddressesAndGroups(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(5, `"audience": "roster", "groups": [{"id": "first"}, {"id": "staff"}]`)
		listed := func() string {
			return fmt.Sprint(decode[struct {
				Roster []struct {
					Buyer, Email string
					Groups       []string
				}
			}](c, c.expect("200", c.admin(http.MethodGet, rosterPath, ""))).Roster)
		}
		const want = "[{ann ann@example.edu [first staff]} {bob  []}]"
		c.expect("200", c.admin(http.MethodPost, rosterPath+"?email_column=Post&group_column=3", "buyer,Post,Year\nann,Ann@Example.edu,first;staff\nbob,,"))
		exported := c.admin(http.MethodGet, rosterPath+"?format=xlsx", "").Body
		c.expectJSON(`{"added": 0, "updated": 0, "unchanged": 2, "warnings": []}`, c.admin(http.MethodPost, rosterPath, string(exported)))
		// A file without the columns leaves them as they are.
		c.expect("200", c.admin(http.MethodPost, rosterPath, "buyer,name\nann,Ann"))
		if reply := c.admin(http.MethodPost, rosterPath, "buyer,email\nann,not an address"); !strings.Contains(string(reply.Body), "was left out") {
			t.Errorf("a bad address gives %s", reply.Body)
		}
		if got := listed(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
