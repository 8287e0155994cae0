package test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"dibs/internal/app"
	"dibs/internal/sqldb"
)

// buyerListCounter counts the queries that list buyers.
type buyerListCounter struct {
	sqldb.Pool
	lists *atomic.Int64
}

func (p buyerListCounter) Read(ctx context.Context, queries []sqldb.Query) error {
	for _, query := range queries {
		if strings.HasPrefix(query.Text, "SELECT buyer FROM") {
			p.lists.Add(1)
		}
	}
	return p.Pool.Read(ctx, queries)
}

func TestASearchLeavesTheSaleCacheItsConnection(t *testing.T) {
	t.Parallel()
	var lists atomic.Int64
	c := start(t, setup{tick: time.Hour, configure: func(cfg *app.Config) {
		cfg.Reread = time.Hour
		cfg.WrapLedger = func(b sqldb.Backend) sqldb.Backend {
			b.Watcher = buyerListCounter{b.Watcher, &lists}
			return b
		}
	}})
	c.open(1, `"waitlist": true`)
	c.win("ann-winner")
	c.join("ann-waiter", 1)
	o := c.owner()
	before := lists.Load()
	o.search("ann-w").sees(200, "ann-winner", "ann-waiter")
	if made := lists.Load() - before; made > 0 {
		t.Errorf("the search read %d lists of buyers on the sale cache's connection", made)
	}
}
