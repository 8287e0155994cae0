package test

import (
	"bytes"
	"database/sql"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2/toxics"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

func parseURL(t *testing.T, address string) url.URL {
	t.Helper()
	u, err := url.Parse(address)
	rig.Need(t, err)
	return *u
}

// sql connects to the ledger behind the nodes' backs.
func (c *cluster) sql() *sql.DB {
	c.t.Helper()
	db, err := sql.Open("sqlite", c.storage.LedgerPath()+"?_pragma=busy_timeout(5000)")
	if c.storage.DB != "" {
		rig.Need(c.t, db.Close())
		db, err = rig.OpenSQL(parseURL(c.t, c.storage.DB))
	}
	rig.Need(c.t, err)
	c.t.Cleanup(func() { _ = db.Close() })
	return db
}

// behindProxy starts nodes that reach their ledger, unencrypted, through a proxy.
func behindProxy(t *testing.T, s setup) (*cluster, *rig.Proxy) {
	proxy, err := rig.NewProxy(parseURL(t, ledgers.New(t, s.ledger)))
	rig.Need(t, err)
	t.Cleanup(proxy.Stop)
	proxy.URL.RawQuery = map[rig.Kind]string{rig.PostgreSQL: "sslmode=disable", rig.MySQL: "tls=false"}[s.ledger]
	s.db = proxy.URL.String()
	return start(t, s), proxy
}

// cutAtCommit drops every third connection that commits: by turns just before the server hears of it, and just after.
type cutAtCommit struct{}

var commits atomic.Int64

func init() { toxics.Register("cut_at_commit", new(cutAtCommit)) }

func (*cutAtCommit) Pipe(stub *toxics.ToxicStub) {
	for wrote := false; ; {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			text, turn := bytes.ToLower(chunk.Data), int64(1)
			if wrote = wrote || bytes.Contains(text, []byte("buyer-")); wrote && len(text) < 20 && bytes.Contains(text, []byte("commit")) {
				turn = commits.Add(1)
			}
			if turn%6 != 0 {
				stub.Output <- chunk
			}
			if turn%3 == 0 {
				stub.Close()
				return
			}
		}
	}
}

func TestRetriesAreExactWhenCommitsAreCut(t *testing.T) {
	onServers(t, func(t *testing.T, s setup) {
		const stock, buyers = 400, 500
		s.lanes = 2
		c, proxy := behindProxy(t, s)
		c.open(stock)
		rig.Need(t, proxy.Harm("upstream", "cut_at_commit", new(cutAtCommit)))
		first, last := make([]client.Reply, buyers), make([]client.Reply, buyers)
		together(20, func(n int) client.Reply {
			for ; n < buyers; n += 20 {
				first[n] = c.do(claimBy(buyer(n)))
				last[n] = c.claim(buyer(n))
			}
			return client.Reply{}
		})
		proxy.Heal()
		c.expectAll(tally{"won": stock, "409 sold_out": buyers - stock}, last)
		paths, stored := tally{}, c.owners()
		for n := range buyers {
			paths[told(first[n])+", "+told(last[n])]++
			if id := first[n].Answer().Order.ID; id != "" && id != stored[buyer(n)] {
				t.Errorf("%s was told of %s, but has %q", buyer(n), id, stored[buyer(n)])
			}
		}
		if paths["503 unavailable, 200 won"] == 0 || paths["503 unavailable, 201 won"] == 0 || !maps.Equal(winners(last), stored) {
			t.Errorf("the retries do not match the ledger, or a kind of cut is missing: %v", paths)
		}
		c.balanced(0)
	})
}

func TestSellingResumesAfterAnOutage(t *testing.T) {
	t.Parallel()
	onServers(t, func(t *testing.T, s setup) {
		c, proxy := behindProxy(t, s)
		c.open(100)
		c.expectAll(tally{"won": 10}, c.rush(0, 10))
		for n, outage := range []struct{ begin, end func() error }{
			{func() error { proxy.Stop(); return nil }, proxy.Start},
			{proxy.Silence, func() error { proxy.Heal(); return nil }},
		} {
			rig.Need(t, outage.begin())
			for _, node := range c.nodes {
				rig.Await(t, "claims hear unavailable", func() bool { return told(c.doOn(node, claimBy(buyer(10+n)))) == "503 unavailable" })
				c.expect("503 unavailable", c.doOn(node, client.Request{Method: http.MethodGet, Path: "/readyz"}))
				c.expect("200", c.doOn(node, client.Request{Method: http.MethodGet, Path: "/v1/sales/drop"}))
				c.status(node)
			}
			rig.Need(t, outage.end())
			for _, node := range c.nodes {
				rig.Await(t, "the node is ready", func() bool {
					return told(c.doOn(node, client.Request{Method: http.MethodGet, Path: "/readyz"})) == "200"
				})
			}
			c.expectAll(tally{"won": 20 + 10*n}, c.rush(0, 20+10*n))
		}
		c.balanced(70)
	})
}

func TestADeadlockIsRetriedUnseen(t *testing.T) {
	onServers(t, func(t *testing.T, s setup) {
		s.lanes = 2
		c := start(t, s)
		c.open(10)
		db := c.sql()
		rival, err := db.Begin()
		rig.Need(t, err)
		defer func() { _ = rival.Rollback() }()
		// InnoDB gives up the transaction that has done less.
		for _, statement := range []string{`UPDATE dibs_ledger SET probes = 1`, `UPDATE dibs_lanes SET version = version + 1 WHERE lane = 1 AND sale = ` + c.saleKey()} {
			_, err = rival.Exec(statement)
			rig.Need(t, err)
		}
		answer := make(chan client.Reply, 1)
		go func() { answer <- c.admin(http.MethodPatch, "/sales/drop", `{"title": "New"}`) }()
		rig.Await(t, "the edit holds the first lane", func() bool {
			_, err := db.Exec(`SELECT 1 FROM dibs_lanes WHERE lane = 0 AND sale = ` + c.saleKey() + ` FOR UPDATE NOWAIT`)
			return err != nil
		})
		_, err = rival.Exec(`UPDATE dibs_lanes SET version = version + 1 WHERE lane = 0 AND sale = ` + c.saleKey())
		rig.Need(t, err)
		rig.Need(t, rival.Rollback())
		c.expect("200", <-answer)
	})
}

// claimAndWait sends a claim, and returns once its transaction waits for a lock.
func (c *cluster) claimAndWait(on *node, buyer string) {
	claim, db := claimBy(buyer), c.sql()
	claim.Async = true
	c.expect("202 queued", c.doOn(on, claim))
	c.ledger.AwaitLocker(c.t, db, "%FOR UPDATE", "INSERT%")
}

func (c *cluster) saleKey() (key string) {
	db := c.sql()
	rig.Need(c.t, db.QueryRow(`SELECT sale FROM dibs_sales WHERE id = 'drop'`).Scan(&key))
	rig.Need(c.t, db.Close())
	return key
}

func TestAWrongLedgerStopsTheNodeWithOneSentence(t *testing.T) {
	serve := func(t *testing.T, advice, db string) {
		t.Helper()
		got := stops(t, advice, "serve", "DIBS_LISTEN=127.0.0.1:0", "DIBS_DB="+db, "DIBS_ADMIN_KEY="+rig.AdminKey, "DIBS_BUYER_SECRET="+rig.BuyerSecret)
		if strings.Contains(got.stderr, "hush") || strings.Contains(got.stderr, "ss:word") || strings.Contains(got.stderr, "3Aword") {
			t.Errorf("the password shows: %s", got.stderr)
		}
	}
	nowhere, err := rig.FreeAddress()
	rig.Need(t, err)
	serve(t, "must begin with", "oracle://dibs:hush@"+nowhere+"/dibs")
	serve(t, "must look like", "dibs:hush@tcp("+nowhere+")/dibs")
	stops(t, "set DIBS_ADMIN_KEY", "serve", "--db", "postgres://"+nowhere+"/dibs")
	onServers(t, func(t *testing.T, s setup) {
		scheme := string(s.ledger) + "://"
		for _, password := range []string{"hush/hush", "1/hush", "1#hush", "1?hush", "hush%"} {
			serve(t, "%2F", scheme+"dibs:"+password+"@"+nowhere+"/dibs")
		}
		serve(t, "names no database", scheme+"dibs:hush@"+nowhere)
		serve(t, "cannot be reached", scheme+"dibs:hush@"+nowhere+"/dibs")
		serve(t, "after the ?", scheme+"dibs:hush@"+nowhere+"/dibs?sslmode=maybe")
		good := parseURL(t, ledgers.New(t, s.ledger))
		stops(t, "run dibs serve", "audit", "--db", good.String())
		wrong := good
		wrong.Path = "/missing"
		serve(t, "no such database", wrong.String())
		wrong = good
		wrong.User = url.UserPassword(good.User.Username(), "hush")
		serve(t, "user or password", wrong.String())
	})
}

func TestASettingThatGivesUpDurabilityDrawsAWarning(t *testing.T) {
	onServers(t, func(t *testing.T, s setup) {
		flags, setting := []string{"-c", "fsync=off", "-c", "synchronous_commit=off"}, "fsync"
		if s.ledger == rig.MySQL {
			flags, setting = []string{"--innodb-flush-log-at-trx-commit=2"}, "innodb_flush_log_at_trx_commit"
		}
		db, err := s.ledger.Start(t.Context(), flags...)
		rig.Need(t, err)
		t.Cleanup(db.Remove)
		c := start(t, setup{db: db.URL.String(), processes: true})
		if log := c.nodes[0].process.Log(); !strings.Contains(log, "set "+setting) || strings.Contains(log, "word") {
			t.Errorf("the log is:\n%s", log)
		}
		if s.ledger == rig.PostgreSQL {
			// The column records the setting of the connection that inserts the order.
			c.tamper(`ALTER TABLE dibs_orders ADD durable TEXT DEFAULT current_setting('synchronous_commit') CHECK (durable = 'on')`)
		}
		c.open(1)
		c.expect("201 won", c.do(claimBy("ann")))

		db.Kill()
		rig.Await(t, "the server has restarted", func() bool { return db.Start(t.Context()) == nil })
		c.expect("200 won", c.claim("ann"))
		if got := dibs(t, "audit", "--db", db.URL.String()); got.stdout != "drop: ok\n" {
			t.Errorf("the audit gives %+v", got)
		}
	})
}

func TestClosedIsNotSaidWhileAWinMayBeCommitting(t *testing.T) {
	onServers(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(5, `"closes_at": `+c.clock.in(time.Second))
		// The first node has decided, and waits for this lock to write the count.
		db := c.sql()
		rival, err := db.Begin()
		rig.Need(t, err)
		defer func() { _ = rival.Rollback() }()
		_, err = rival.Exec(`SELECT 1 FROM dibs_stock FOR UPDATE`)
		rig.Need(t, err)
		c.claimAndWait(c.nodes[0], "ann")
		c.clock.advance(time.Second)
		answer := make(chan client.Reply, 1)
		go func() { answer <- c.doOn(c.nodes[1], claimBy("ann")) }()
		rig.Await(t, "the second node has taken the claim", func() bool {
			return len(answer) > 0 || told(c.doOn(c.nodes[1], meRequest(drop, "ann"))) == "200 queued"
		})
		rig.Need(t, rival.Rollback())
		// On a slow machine the first node gives up its wait, and then finds the sale closed too.
		if got, stored := told(<-answer), c.owners(); got == "409 closed" && told(c.claim("ann")) != got {
			t.Errorf("ann heard %s, but has %v", got, stored)
		}
	})
}

func TestAPrimaryThatBecameAReplicaIsNotBelieved(t *testing.T) {
	t.Parallel()
	db, err := rig.MySQL.Start(t.Context())
	rig.Need(t, err)
	t.Cleanup(db.Remove)
	c := start(t, setup{db: db.URL.String()})
	c.open(0)
	c.tamper(`SET GLOBAL read_only = 1`)
	rig.Await(t, "refusals stop", func() bool { return told(c.do(claimBy("ann"))) == "503 unavailable" })
	c.tamper(`SET GLOBAL read_only = 0`)
	c.expect("409 sold_out", c.claim("ann"))
}

func TestADamagedSaleHoldsUpNoOther(t *testing.T) {
	c := start(t, setup{})
	c.openPaid(1)
	for _, id := range []string{"unreadable", "miscounted"} {
		c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON(id, 1100, `"hold_seconds": 1`)))
	}
	together(1100, func(n int) client.Reply { return c.insist(claimIn("miscounted", buyer(n), "", "")) })
	c.win("ann")
	c.stop()
	c.tamper(`UPDATE dibs_stock SET item = 9 WHERE available = 1100; UPDATE dibs_stock SET held = 0 WHERE held = 1100`)
	c.start()
	c.expect("503 unavailable", c.do(claimIn("unreadable", "ann", "", "")))
	c.lapse()
	c.win("bob")
}
