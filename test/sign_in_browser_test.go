package test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"dibs/internal/app"
	"dibs/test/rig"
)

// campusSite is two nodes behind nginx, which sends each request to the next, and a browser.
type campusSite struct {
	*tab
	c     *cluster
	url   string
	owner *operator
}

func newCampusSite(t *testing.T) *campusSite {
	b := browse(t, "")
	c := start(t, on(rig.PostgreSQL).configured(realClock).configured(func(cfg *app.Config) { cfg.SettingsKey = settingsKey }))
	url, _ := c.nginx()
	return &campusSite{b, c, url, c.owner()}
}

// connect saves a connection, and has every node read it.
func (s *campusSite) connect(name string, fields ...string) {
	s.t.Helper()
	s.owner.post("/admin/settings/"+name, fields...).sees(200, "Done.")
	for range s.c.nodes {
		s.owner.get("/admin/settings")
	}
}

// visitNew opens the bare link of a new sale, with a roster unless that is empty.
func (s *campusSite) visitNew(id, roster string, fields ...string) {
	s.t.Helper()
	if roster != "" {
		fields = append(fields, `"audience": "roster"`)
	}
	s.c.expect("201", s.c.admin(http.MethodPost, "/sales", s.c.saleJSON(id, 5, fields...)))
	if roster != "" {
		s.c.expect("200", s.c.admin(http.MethodPost, "/sales/"+id+"/roster", roster))
	}
	s.open(s.url + "/s/" + id)
}

// shows waits for texts on the buyer's page, and looks at it.
func (s *campusSite) shows(name string, texts ...string) {
	s.t.Helper()
	s.sees(texts...)
	s.lookAt(name)
}

// wins claims, and checks that the ledger has the order for a buyer whose id begins so.
func (s *campusSite) wins(sale, buyer string) {
	s.t.Helper()
	s.awaitTrue("document.getElementById('account')?.hidden === false")
	s.press()
	s.awaitTrue("panel.dataset.scene === 'won'")
	orders, err := s.c.next().Orders(s.t.Context(), sale)
	rig.Need(s.t, err)
	if len(orders) != 1 || !strings.HasPrefix(orders[0].Buyer, buyer) || s.value("location.hash") != "" {
		s.t.Fatalf("want an order for %s, got %+v at %s", buyer, orders, s.value("location.href"))
	}
}

func (s *campusSite) submit(field, text string) {
	s.t.Helper()
	s.write(field, text)
	s.press()
}

func TestABuyerGoesFromTheBareLinkToAWinByMail(t *testing.T) {
	t.Parallel()
	s, in := newCampusSite(t), startInbox(t)
	s.connect("mail", mailFields(in.Address, "site", onCampus(s.url))...)

	s.visitNew("code", "", byEmail, `"email_domains": ["example.edu"]`, `"challenge": 2000`, `"notify": true`)
	s.shows("email", "Sign in with your address at example.edu")
	s.submit("#email", "ann")
	s.sees("not an e-mail address")
	s.submit("#email", "ann@example.org")
	s.shows("email-other-domain", "Only addresses at example.edu")
	s.submit("#email", annAddress)
	s.shows("mailed", "A code is on its way to "+annAddress)
	code := in.next(annAddress).Code()
	// A phone may drop the page while its owner reads the mail.
	s.do(chromedp.Reload())
	s.submit("#mailed-code", otherThan(code))
	s.shows("mailed-wrong", "That code is wrong")
	s.submit("#mailed-code", code)
	s.wins("code", annAddress)
	in.next(annAddress, "it’s yours")

	const roster = "buyer,email\n2027001,ann@example.edu"
	s.visitNew("listed-code", roster, `"sign_in": ["email", "code"]`)
	s.shows("email-or-code", "Use your ID and code instead")
	s.submit("#email", annAddress)
	s.shows("mailed-if-listed", "is on the organiser’s list")
	s.submit("#mailed-code", in.next(annAddress).Code())
	s.wins("listed-code", "2027001")

	for _, sale := range []struct{ id, roster, buyer string }{{"link", "", annAddress}, {"listed-link", roster, "2027001"}} {
		s.visitNew(sale.id, sale.roster, byEmail)
		s.submit("#email", annAddress)
		link := linkIn(in.next(annAddress))
		s.open(strings.TrimSuffix(link, "z") + "30z")
		s.shows("old-link", "That link is incomplete, or more than an hour old")
		// The first visit is that of a scanner, which runs the page's script.
		s.open(link)
		s.sees("Signed in as " + sale.buyer)
		s.value("localStorage.clear()")
		s.open(link)
		s.wins(sale.id, sale.buyer)
	}

	in.Stop()
	s.visitNew("down", "", byEmail)
	s.submit("#email", annAddress)
	s.c.awaitMetric(s.c.next(), "dibs_mail_up 0")
	s.click("#other-ways [name=email]")
	s.press()
	s.shows("mail-delayed", "Mail is delayed just now")

	s.open(s.url + "/admin/sign-in")
	s.write("[name=name]", "olga")
	s.write("[name=password]", password)
	s.click(".primary")
	s.sees("Sign out")
	for _, page := range []struct{ name, path, text string }{
		{"settings", "/settings", "Save and test"},
		{"mail", "/sales/listed-code/mail", "Your personal link for Drop"},
		{"new-with-ways", "/new", "Who may take part"},
	} {
		s.open(s.url + "/admin" + page.path)
		s.sees(page.text)
		s.look("console-"+page.name, s.switchConsoleLanguage)
	}
}

func TestABuyerGoesFromTheBareLinkToAWinByAProviderOrAsAGuest(t *testing.T) {
	t.Parallel()
	s, provider, cas := newCampusSite(t), startOpenID(t), startCAS(t)
	s.connect("oidc", openIDFields(provider, provider.ClientSecret)...)
	s.connect("cas", "cas-url", "http://"+cas.Address+"/cas/login")
	const roster = "buyer\nANN"

	provider.QueueUser(rig.Account("ann"))
	s.visitNew("oidc", "", `"sign_in": ["oidc"]`)
	s.shows("oidc", "Sign in with your account")
	s.press()
	s.wins("oidc", "ann")

	provider.QueueUser(rig.Account("eve"))
	provider.QueueUser(rig.Account("ann"))
	s.visitNew("listed-oidc", roster, `"sign_in": ["oidc", "cas", "code"]`)
	s.shows("oidc-or-others", "Use your campus login instead")
	s.press()
	s.sees("You signed in as eve")
	s.look("not-signed-in", func() {})
	s.click("#back")
	s.press()
	s.wins("listed-oidc", "ANN")

	s.visitNew("cas", "", `"sign_in": ["cas"]`)
	s.shows("cas", "Sign in with your campus")
	s.press()
	s.write("[name=username]", "ann")
	s.write("[name=password]", rig.CASPassword)
	s.click("[type=submit]")
	s.wins("cas", "ann")

	// The CAS server remembers her.
	s.visitNew("listed-cas", roster, `"sign_in": ["cas"]`)
	s.press()
	s.wins("listed-cas", "ANN")

	s.visitNew("guest", "", `"sign_in": ["guest"]`, `"opens_at": "2127-01-01T00:00:00Z"`)
	s.awaitTrue("document.getElementById('account').hidden === false && !isSecureContext")
	s.c.expect("200", s.c.admin(http.MethodPatch, "/sales/guest", `{"opens_at": `+fromNow(0)+`}`))
	s.do(chromedp.Reload())
	s.wins("guest", "guest-")
	s.do(chromedp.Reload())
	s.awaitTrue("panel.dataset.scene === 'won'")
	s.shows("guest-won", "kept in this browser alone")
}
