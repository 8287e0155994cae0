package test

import (
	"database/sql"
	"net/url"
	"regexp"
	"testing"

	"dibs/test/rig"
)

var changesRows = regexp.MustCompile(`^\s*(INSERT|UPDATE|DELETE)\b`)

// tamper changes the ledger behind the nodes' backs. A statement that misses its rows ends the test.
func (c *cluster) tamper(statement string) {
	c.t.Helper()
	db := c.sql()
	defer func() { _ = db.Close() }()
	result, err := db.Exec(statement)
	rig.Need(c.t, err)
	if !changesRows.MatchString(statement) {
		return
	}
	changed, err := result.RowsAffected()
	rig.Need(c.t, err)
	if changed == 0 {
		c.t.Fatalf("%s changed no row", statement)
	}
}

// cells returns every value that a query gives.
func (c *cluster) cells(query string) (all []string) {
	db := c.sql()
	defer func() { _ = db.Close() }()
	rows, err := db.Query(query)
	rig.Need(c.t, err)
	defer func() { _ = rows.Close() }()
	columns, _ := rows.Columns()
	for rows.Next() {
		values := make([]any, len(columns))
		for i := range values {
			values[i] = new([]byte)
		}
		rig.Need(c.t, rows.Scan(values...))
		for _, value := range values {
			all = append(all, string(*value.(*[]byte)))
		}
	}
	rig.Need(c.t, rows.Err())
	return all
}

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
