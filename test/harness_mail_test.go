package test

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"dibs/internal/app"
	"dibs/internal/tools/client"
	"dibs/test/rig"
)

const (
	mailSender = "Locker Office <office@example.edu>"
	publicSite = rig.PublicSite
)

// inbox has the mail of every address.
type inbox struct {
	*rig.MailServer
	t     *testing.T
	taken map[string]bool
}

func startInbox(t *testing.T, flags ...string) *inbox {
	t.Helper()
	server, err := rig.Mailpit(t.Context(), flags...)
	rig.Need(t, err)
	t.Cleanup(server.Remove)
	return &inbox{server, t, map[string]bool{}}
}

// configured returns a setup whose nodes have one more adjustment.
func (s setup) configured(adjust func(*app.Config)) setup {
	earlier := s.configure
	s.configure = func(cfg *app.Config) {
		adjust(cfg)
		if earlier != nil {
			earlier(cfg)
		}
	}
	return s
}

func realClock(cfg *app.Config) { cfg.Clock, cfg.LedgerClock = time.Now, time.Now }

// startMailing starts nodes that mail to an inbox. While their clock stands still, the rate allows some 490 messages.
func startMailing(t *testing.T, s setup) (*cluster, *inbox) {
	t.Helper()
	in := startInbox(t)
	return start(t, s.configured(func(cfg *app.Config) {
		cfg.SMTP, cfg.MailFrom, cfg.MailRate, cfg.PublicURL = "smtp://"+in.Address, mailSender, 30_000, publicSite
	})), in
}

func (in *inbox) all() []rig.Mail {
	in.t.Helper()
	all, err := in.List(in.t.Context())
	rig.Need(in.t, err)
	return all
}

func (in *inbox) count() int {
	in.t.Helper()
	count, err := in.Count(in.t.Context())
	rig.Need(in.t, err)
	return count
}

// next waits for the oldest message to an address that the test has not had yet. Its subject or text must have each text.
func (in *inbox) next(to string, texts ...string) rig.Mail {
	in.t.Helper()
	var id string
	rig.Await(in.t, "mail has come for "+to, func() bool {
		all := in.all()
		if at := slices.IndexFunc(all, func(m rig.Mail) bool { return m.To[0].Address == to && !in.taken[m.ID] }); at >= 0 {
			id = all[at].ID
		}
		return id != ""
	})
	in.taken[id] = true
	m, err := in.Read(in.t.Context(), id)
	rig.Need(in.t, err)
	for _, text := range texts {
		if !strings.Contains(m.Subject+"\n"+m.Text, text) {
			in.t.Fatalf("the mail to %s lacks %q:\n%s\n%s", to, text, m.Subject, m.Text)
		}
	}
	return m
}

func linkIn(m rig.Mail) string { return regexp.MustCompile(`http\S+#\w+`).FindString(m.Text) }

// secretIn returns what the page sends as the code, once the link in a message is opened.
func secretIn(m rig.Mail) string {
	link := linkIn(m)
	digits := strings.TrimSuffix(link[strings.LastIndex(link, "x")+1:], "z")
	secret, _ := hex.DecodeString(digits)
	return string(secret)
}

type mailCounts struct{ Sent, Waiting, Failed, Dropped, Repeats int }

func (c *cluster) mailCounts() mailCounts {
	c.t.Helper()
	return decode[mailCounts](c, c.expect("200", c.admin(http.MethodGet, "/sales/drop/mail", "")))
}

// awaitMail waits for the counts. Call it before moving the clock, which would end the lease of a node that is sending.
func (c *cluster) awaitMail(want mailCounts) {
	c.t.Helper()
	// Reading the feed numbers its new events, which otherwise takes up to a second.
	c.expect("200", c.admin(http.MethodGet, "/events?limit=1", ""))
	// Messages go out one by one, so many take long on a busy machine. Only a standstill is a failure.
	last, movedAt := c.mailCounts(), time.Now()
	for last != want {
		time.Sleep(50 * time.Millisecond)
		if counts := c.mailCounts(); counts != last {
			last, movedAt = counts, time.Now()
		}
		if time.Since(movedAt) > rig.Patience {
			c.t.Fatalf("the mail stays at %+v, want %+v", last, want)
		}
	}
}

func (c *cluster) metrics(n *node) string {
	c.t.Helper()
	return string(c.expect("200", c.doOn(n, client.Request{Method: http.MethodGet, Path: "/metrics", Bearer: rig.AdminKey})).Body)
}

func (c *cluster) awaitMetric(n *node, line string) {
	c.t.Helper()
	rig.Await(c.t, "the metrics have "+line, func() bool { return strings.Contains(c.metrics(n), line+"\n") })
}

func visitorPost(path, body string) client.Request {
	return client.Request{Method: http.MethodPost, Path: "/v1/sales/drop" + path, Body: body}
}

func askForCode(address, solution string) client.Request {
	return visitorPost("/sign-in/email", fmt.Sprintf(`{"email": %q, "solution": %q}`, address, solution))
}

func typeCode(address, code string) client.Request {
	return visitorPost("/sign-in", fmt.Sprintf(`{"email": %q, "code": %q}`, address, code))
}

func (c *cluster) tokenFrom(r client.Request) string {
	c.t.Helper()
	return decode[struct{ Token string }](c, c.expect("200", c.do(r))).Token
}

// winsAs claims with a token, and checks whose the order is.
func (c *cluster) winsAs(buyer, token string) client.Order {
	c.t.Helper()
	order := c.expect("201 won", c.insist(claimWith(token))).Answer().Order
	if order.Buyer != buyer {
		c.t.Fatalf("the order is for %q, want %q", order.Buyer, buyer)
	}
	return order
}

// wholeLedger returns every value in every table.
func (c *cluster) wholeLedger() string {
	tables := map[rig.Kind]string{
		rig.SQLite:     `SELECT name FROM sqlite_master WHERE type = 'table'`,
		rig.PostgreSQL: `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`,
		rig.MySQL:      `SHOW TABLES`,
	}[c.ledger]
	var values []string
	for _, table := range c.cells(tables) {
		values = append(values, c.cells(`SELECT * FROM `+table)...)
	}
	return strings.Join(values, " ")
}

// students makes a roster of buyers from 0, each with an address.
func students(count int) string {
	return "buyer,email\n" + numbers("buyer-%d,buyer-%[1]d@example.edu", count)
}

func addressOf(n int) string { return buyer(n) + "@example.edu" }
