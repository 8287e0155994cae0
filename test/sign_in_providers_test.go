package test

import (
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"dibs/internal/app"
	"dibs/internal/tools/client"
	"dibs/test/rig"
)

func startOpenID(t *testing.T) *rig.OpenIDProvider {
	t.Helper()
	provider, err := rig.OpenID()
	rig.Need(t, err)
	t.Cleanup(provider.Stop)
	return provider
}

func startCAS(t *testing.T) *rig.Service {
	t.Helper()
	slow(t)
	return kept(t)(rig.CAS(t.Context()))
}

func (s setup) withOpenID(provider *rig.OpenIDProvider, claim string) setup {
	return s.configured(func(cfg *app.Config) {
		cfg.OIDCIssuer, cfg.OIDCClientID, cfg.OIDCClientSecret = provider.Issuer(), provider.ClientID, provider.ClientSecret
		cfg.OIDCBuyerClaim = claim
	})
}

// oddAccount is one whose ID token the provider gets wrong.
type oddAccount struct {
	*mockoidc.MockUser
	change func(*mockoidc.IDTokenClaims)
}

func (a oddAccount) Claims(scopes []string, claims *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	a.change(claims)
	return a.MockUser.Claims(scopes, claims)
}

// trip ends the test if a step fails. It follows no redirect by itself.
type trip struct {
	rig.Trip
	c *cluster
}

func (c *cluster) followNoRedirects() {
	for _, n := range c.nodes {
		n.HTTP.CheckRedirect, n.crowd.HTTP.CheckRedirect = rig.FollowNoRedirect, rig.FollowNoRedirect
	}
}

// browse is do as a rig.Send. A missing answer has the status 0, which no step of a trip accepts.
func (c *cluster) browse(r client.Request) (client.Reply, error) { return c.do(r), nil }

func (c *cluster) beginTrip(way string) *trip {
	c.t.Helper()
	c.followNoRedirects()
	begun, err := rig.BeginTrip(c.browse, drop, way)
	rig.Need(c.t, err)
	return &trip{begun, c}
}

// sentBack notes where the provider has sent the browser.
func (tr *trip) sentBack(to url.URL, err error) *trip {
	tr.c.t.Helper()
	rig.Need(tr.c.t, err)
	tr.Back = to
	return tr
}

func (tr *trip) atOpenID(provider *rig.OpenIDProvider, user mockoidc.User) *trip {
	tr.c.t.Helper()
	provider.QueueUser(user)
	return tr.sentBack(rig.Visit(tr.c.t.Context(), tr.Login))
}

func (tr *trip) atCAS(name string) *trip {
	tr.c.t.Helper()
	return tr.sentBack(rig.LogInAtCAS(tr.c.t.Context(), tr.Login, name))
}

func (tr *trip) atWeChat() *trip {
	tr.c.t.Helper()
	return tr.sentBack(rig.Visit(tr.c.t.Context(), tr.Login))
}

// with returns a copy that comes back with another value of a parameter.
func (tr *trip) with(name, value string) *trip {
	changed, query := *tr, tr.Back.Query()
	query.Set(name, value)
	changed.Back.RawQuery = query.Encode()
	return &changed
}

func (tr *trip) param(name string) string { return tr.Back.Query().Get(name) }

func (tr *trip) withCookie(cookie string) *trip {
	changed := *tr
	changed.Cookie = cookie
	return &changed
}

// token ends the trip, which must lead to the sale.
func (tr *trip) token() string {
	tr.c.t.Helper()
	token, err := tr.End(tr.c.browse)
	rig.Need(tr.c.t, err)
	return token
}

func (tr *trip) refused(status int, advice string) {
	tr.c.t.Helper()
	tr.c.expectSorry(tr.Return(), status, advice)
}

// expectSorry checks that a browser is shown a page with some advice, and a link to the sale.
func (c *cluster) expectSorry(r client.Request, status int, advice string) {
	c.t.Helper()
	reply, err := c.next().send(c.t.Context(), r)
	rig.Need(c.t, err)
	_, page, _ := strings.Cut(html.UnescapeString(string(reply.Body)), "<body>")
	if reply.Status != status || !strings.Contains(page, advice) || !strings.Contains(page, `href="`+publicSite+`/s/drop"`) {
		c.t.Errorf("want %d with %q, got %d %s %s", status, advice, reply.Status, reply.Header.Get("Location"), page)
	}
}

const (
	foreignTrip  = "has been used, took too long, or began in another browser"
	notVouched   = "did not confirm this sign-in"
	providerDown = "cannot be reached just now"
)

func TestAStateWorksOnceAndInOneBrowser(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		provider := startOpenID(t)
		c, in := startMailing(t, s.withOpenID(provider, ""))
		c.open(5, `"sign_in": ["oidc"]`, `"notify": true`)
		ann := c.beginTrip("oidc").atOpenID(provider, rig.Account("ann"))
		eve := c.beginTrip("oidc").atOpenID(provider, rig.Account("eve"))
		if query := ann.Login.Query(); query.Get("code_challenge_method") != "S256" || query.Get("redirect_uri") != publicSite+"/v1/sign-in/oidc" {
			t.Errorf("the provider is asked with %v", query)
		}
		ann.withCookie("").refused(401, foreignTrip)
		ann.withCookie(eve.Cookie).refused(401, foreignTrip)
		ann.with("state", eve.param("state")).refused(401, foreignTrip)
		ann.with("state", "f"+ann.param("state")[1:]).refused(401, foreignTrip)
		ann.with("code", eve.param("code")).refused(401, notVouched)
		ann.with("code", "").refused(401, notVouched)
		ann.with("iss", "https://other.test").refused(401, notVouched)
		ann.with("error", "access_denied").refused(401, "cancelled or refused")
		c.winsAs("ann", ann.with("redirect_uri", "https://other.test").token())
		in.next(annAddress, "it’s yours")
		c.awaitMail(mailCounts{Sent: 1})

		ann.refused(401, notVouched)
		// The provider gives a fresh code for the same state.
		ann.atOpenID(provider, rig.Account("ann")).refused(401, foreignTrip)
		late := c.beginTrip("oidc").atOpenID(provider, rig.Account("bob"))
		c.clock.advance(31 * time.Minute)
		late.refused(401, foreignTrip)
	})
}

func TestAnIDTokenMustBeForThisSignIn(t *testing.T) {
	t.Parallel()
	provider := startOpenID(t)
	c, _ := startMailing(t, setup{}.withOpenID(provider, "email"))
	c.open(5, `"sign_in": ["oidc"]`, `"email_domains": ["example.edu"]`)
	as := func(user mockoidc.User) *trip { return c.beginTrip("oidc").atOpenID(provider, user) }
	otherNonce := c.beginTrip("oidc").Login.Query().Get("nonce")
	for _, change := range []func(*mockoidc.IDTokenClaims){
		func(claims *mockoidc.IDTokenClaims) { claims.Nonce = otherNonce },
		func(claims *mockoidc.IDTokenClaims) { claims.Nonce = "" },
		func(claims *mockoidc.IDTokenClaims) { claims.Issuer = "https://other.test" },
		func(claims *mockoidc.IDTokenClaims) { claims.Audience = jwt.ClaimStrings{"another client"} },
		func(claims *mockoidc.IDTokenClaims) {
			claims.ExpiresAt = jwt.NewNumericDate(time.Now().Add(-time.Hour))
		},
	} {
		as(oddAccount{rig.Account("ann"), change}).refused(401, notVouched)
	}
	as(&mockoidc.MockUser{Subject: "ann", Email: annAddress}).refused(401, "has not been verified")
	as(&mockoidc.MockUser{Subject: "ann", Email: "ann@example.org", EmailVerified: true}).refused(403, "verified addresses at example.edu")
	for _, name := range []string{"redirect", "redirect_uri", "next", "service"} {
		c.expectSorry(rig.BrowserGet("/v1/sales/drop/sign-in/oidc?"+name+"=https://other.test", ""), 422, "always ends on the sale’s own page")
	}
	c.expectSorry(rig.BrowserGet("/v1/sales/drop/sign-in/cas?moved", ""), 409, "does not offer")
	c.expect("401 unauthorized", c.do(client.Request{Method: http.MethodGet, Path: "/v1/sign-in/oidc?state=x", Header: http.Header{"Accept": {"application/json"}}}))
	c.winsAs(annAddress, as(rig.Account("Ann+tag")).token())
	c.awaitMetric(c.nodes[0], `dibs_sign_ins_total{way="oidc"} 1`)
}

func TestAProvidersIDMustMatchTheRosterExactly(t *testing.T) {
	t.Parallel()
	onEachLedger(t, func(t *testing.T, s setup) {
		provider := startOpenID(t)
		c, _ := startMailing(t, s.withOpenID(provider, ""))
		c.open(5, `"sign_in": ["oidc"]`, `"audience": "roster"`)
		c.enrol("buyer\nKim-01")
		for _, name := range []string{"eve", "kim01", "kim-1", "\u212aim-01", "kím-01"} {
			c.beginTrip("oidc").atOpenID(provider, rig.Account(name)).refused(403, "not on the organiser’s list")
		}
		c.winsAs("Kim-01", c.beginTrip("oidc").atOpenID(provider, rig.Account("kIM-01")).token())
	})
}

func TestAProviderTellsABuyersGroups(t *testing.T) {
	t.Parallel()
	provider := startOpenID(t)
	c, _ := startMailing(t, setup{}.withOpenID(provider, ""))
	c.open(0, `"sign_in": ["oidc"]`, `"groups": [{"id": "staff"}]`, `"items": [{"id": "shoe", "stock": 5, "groups": ["staff"]}]`)
	claimAs := func(name string, groups ...string) client.Reply {
		user := rig.Account(name)
		user.Groups = groups
		return c.insist(claimWith(c.beginTrip("oidc").atOpenID(provider, user).token()))
	}
	c.expect("403 not_eligible", claimAs("ann", "students"))
	c.expect("201 won", claimAs("bob", "students", "Staff"))
	tooManyForAToken := strings.Fields(numbers("course-%04d", 500))
	c.expect("201 won", claimAs("cat", append(tooManyForAToken, "staff")...))
}

func TestSellingGoesOnWhileTheOpenIDProviderIsDown(t *testing.T) {
	t.Parallel()
	provider := startOpenID(t)
	c, _ := startMailing(t, setup{}.withOpenID(provider, ""))
	c.open(5, `"sign_in": ["oidc"]`)
	o := c.owner()
	provider.Stop()
	c.expectSorry(rig.BrowserGet("/v1/sales/drop/sign-in/oidc?moved", ""), 503, providerDown)
	rig.Need(t, provider.Start())
	ann := c.beginTrip("oidc").atOpenID(provider, rig.Account("ann")).token()
	o.get("/admin/checks").sees(200, "OpenID Connect").lacks("This connection fails")

	bob := c.beginTrip("oidc").atOpenID(provider, rig.Account("bob"))
	provider.Stop()
	bob.refused(503, providerDown)
	c.winsAs("ann", ann)
	c.awaitMetric(c.nodes[0], `dibs_provider_up{way="oidc"} 0`)
	o.get("/admin/checks").sees(200, "This connection fails")
	rig.Need(t, provider.Start())
	c.winsAs("bob", bob.token())
	c.awaitMetric(c.nodes[0], `dibs_provider_up{way="oidc"} 1`)
}

func TestAProviderWhoseKeysCannotBeFetchedIsDown(t *testing.T) {
	t.Parallel()
	provider := startOpenID(t)
	c, _ := startMailing(t, setup{}.withOpenID(provider, ""))
	c.open(5, `"sign_in": ["oidc"]`)
	provider.KeysAreDown.Store(true)
	c.beginTrip("oidc").atOpenID(provider, rig.Account("ann")).refused(503, providerDown)
}

func TestACASTicketWorksOnceAndForOneSignIn(t *testing.T) {
	t.Parallel()
	server := startCAS(t)
	for _, version := range []string{"cas", "cas2"} {
		t.Run(version, func(t *testing.T) {
			c, in := startMailing(t, on(rig.PostgreSQL).configured(func(cfg *app.Config) { cfg.CASURL = "http://" + server.Address + "/" + version }))
			c.open(5, `"sign_in": ["cas"]`, `"notify": true`)
			ann, eve := c.beginTrip("cas").atCAS("ann"), c.beginTrip("cas").atCAS("eve")
			ann.withCookie(eve.Cookie).refused(401, foreignTrip)
			for _, ticket := range []string{eve.param("ticket"), "", "ST-made-up", "ST-1&service=x", strings.Repeat("x", 300)} {
				ann.with("ticket", ticket).refused(401, notVouched)
			}
			c.winsAs("ann", ann.token())
			in.next(annAddress, "it’s yours")
			ann.refused(401, notVouched)
			ann.atCAS("ann").refused(401, foreignTrip)

			o := c.owner()
			o.post("/admin/settings/cas/test").sees(200, "answers as it should")
			if version == "cas2" {
				bob := c.beginTrip("cas").atCAS("bob")
				server.Stop()
				bob.refused(503, providerDown)
				o.get("/admin/checks").sees(200, "CAS", "This connection fails")
				c.win("cat")
			}
		})
	}
}
