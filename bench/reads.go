package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// reads measures the public routes on MariaDB with memcached, and a start with very many sales on SQLite.
func (b *bench) reads(ctx context.Context) error {
	gets := func(path func(n int) string) (string, error) {
		return b.script(2*b.crowdSize(), func(n int) (client.Request, error) {
			return client.Request{Method: http.MethodGet, Path: path(n)}, nil
		})
	}
	cache, err := rig.Memcached(ctx)
	if err != nil {
		return err
	}
	defer cache.Remove()
	// reading counts the queries a second that the load adds to those of an idle node.
	reading := func(b *bench, script string, refused bool) func() (sample, error) {
		return func() (sample, error) {
			return b.onCluster(ctx, cluster{kind: rig.MySQL, nodes: 1, flags: []string{"--cache", "memcache://" + cache.Address}}, func(nodes []*node) (sample, error) {
				n, l := nodes[0], load{}
				err := n.open(ctx, plenty, "", "")
				idle, idleErr := n.queries(ctx, func() error { time.Sleep(2 * time.Second); return nil })
				before, cacheErr := cache.Ask(ctx, "stats items")
				busy, busyErr := n.queries(ctx, func() (err error) { l, err = b.rush(ctx, n.URL, script); return err })
				after, _ := cache.Ask(ctx, "stats items")
				if err := errors.Join(err, idleErr, cacheErr, busyErr); err != nil {
					return sample{}, err
				}
				if (l.Refused == l.Answers) != refused || (l.Refused == 0) == refused || before != after {
					return sample{}, fmt.Errorf("the answers were %+v, and the cache went from %q to %q", l, before, after)
				}
				result, err := sampleOf(l, n.Server)
				result.count = busy - idle
				return result, err
			})
		}
	}
	saleReads, err1 := gets(func(int) string { return "/v1/sales/" + saleID })
	statusReads, err2 := gets(func(int) string { return "/v1/sales/" + saleID + "/status" })
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	half := b.lasting(max(1, b.Seconds/2))
	fixed := &subject{name: "Fixed reply", run: func() (sample, error) { return half.fixedReply(ctx, statusReads) }}
	sales, statuses := &subject{name: "Sale", run: reading(half, saleReads, false)}, &subject{name: "Status", run: reading(half, statusReads, false)}
	if err := b.alternate(fixed, sales, statuses); err != nil {
		return err
	}
	atLeast("Sale reads against the fixed reply", sales.rate/fixed.rate, 0.8)
	atLeast("Status reads against the fixed reply", statuses.rate/fixed.rate, 0.8)
	report("Queries a second that status reads add", "%.0f", max(0, statuses.count))

	b = b.lasting(4 * b.Seconds)
	invented, err := gets(func(n int) string { return fmt.Sprintf("/v1/sales/x%d/status", n) })
	if err != nil {
		return err
	}
	flood, err := reading(b, invented, true)()
	if err != nil {
		return err
	}
	report("Invented ids asked for, in one longer run", "%.0f", flood.rate*float64(b.Seconds))
	bounded("Queries a second that they add", flood.count, 200, "")
	bounded("Peak memory meanwhile", flood.memory, 200, " MiB")
	return b.manySales(ctx)
}

// queries returns those a second that a MariaDB server takes during some work.
func (n *node) queries(ctx context.Context, work func() error) (float64, error) {
	db, err := rig.OpenSQL(n.db)
	if err != nil {
		return 0, err
	}
	var before, after float64
	count := func(into *float64) error {
		return db.QueryRowContext(ctx, `SHOW GLOBAL STATUS LIKE 'Questions'`).Scan(new(string), into)
	}
	err, began := count(&before), time.Now()
	err = errors.Join(err, work(), count(&after), db.Close())
	return (after - before) / time.Since(began).Seconds(), err
}

// manySales copies one open sale 100,000 times, and starts a node.
func (b *bench) manySales(ctx context.Context) error {
	dir, err := b.folder()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	n, err := b.startNode(ctx, dir)
	if err != nil {
		return err
	}
	err = n.open(ctx, plenty, "", "")
	n.Stop()
	db, _ := sql.Open("sqlite", filepath.Join(n.data, "ledger.db"))
	for table, also := range map[string]string{"sales": ", id = 's' || rowid, serial = rowid", "items": "", "lanes": "", "stock": "", "seeds": ""} {
		_, failure := db.ExecContext(ctx, strings.ReplaceAll(`CREATE TEMP TABLE copies AS WITH RECURSIVE n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n LIMIT 100000)
			SELECT t.* FROM dibs_X t, n; UPDATE copies SET sale = rowid`+also+`; INSERT INTO dibs_X SELECT * FROM copies; DROP TABLE copies`, "X", table))
		err = errors.Join(err, failure)
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	began := time.Now()
	n, err = b.startNode(ctx, dir)
	if err != nil {
		return err
	}
	defer n.Stop()
	bounded("Start with 100,000 sales stored", time.Since(began).Seconds(), 5, " s")
	if _, err := n.win(ctx); err != nil {
		return err
	}
	started, err := sampleOf(load{}, n.Server)
	bounded("Peak memory of that node", started.memory, 200, " MiB")
	return err
}
