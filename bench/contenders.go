package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	_ "modernc.org/sqlite" // the driver that counts what a node has stored

	"dibs/test/rig"
)

var (
	ledgers     = []rig.Kind{rig.SQLite, rig.PostgreSQL, rig.MySQL}
	ledgerNames = map[rig.Kind]string{rig.SQLite: "SQLite", rig.PostgreSQL: "PostgreSQL", rig.MySQL: "MariaDB"}
	recipeNames = []string{1: "One transaction per order", 2: "DECR, then that transaction", 3: "Lua, and a queue in memory", 4: "Lua, a Stream and batches"}
)

// contender is one of the recipes or, with none, Dibs.
type contender struct {
	recipe int
	kind   rig.Kind
	redis  bool
	// front puts a recipe behind Dibs's HTTP front.
	front bool
}

var (
	hotRow     = contender{recipe: 1, kind: rig.MySQL}
	lossyQueue = contender{recipe: 3, kind: rig.MySQL, redis: true}

	hotRowOnFront     = contender{recipe: 1, kind: rig.MySQL, front: true}
	lossyQueueOnFront = contender{recipe: 3, kind: rig.MySQL, redis: true, front: true}
)

var contenders = []contender{
	{recipe: 1, kind: rig.PostgreSQL},
	hotRow,
	hotRowOnFront,
	{recipe: 2, kind: rig.MySQL, redis: true},
	lossyQueue,
	lossyQueueOnFront,
	{recipe: 4, kind: rig.MySQL, redis: true},
	{kind: rig.SQLite},
	{kind: rig.PostgreSQL},
	{kind: rig.MySQL},
	{kind: rig.MySQL, redis: true},
}

func (c contender) isDibs() bool { return c.recipe == 0 }

func (c contender) String() string {
	if c.front {
		return fmt.Sprint("Recipe ", c.recipe, onFront)
	}
	if c.recipe > 0 {
		return fmt.Sprintf("Recipe %d: %s, %s", c.recipe, recipeNames[c.recipe], ledgerNames[c.kind])
	}
	if c.redis {
		return "Dibs, " + ledgerNames[c.kind] + " and Redis"
	}
	return "Dibs, " + ledgerNames[c.kind]
}

// entrant is a contender that is running. A recipe's node has only its Server.
type entrant struct {
	contender
	*node
	sql   *sql.DB
	cache *rig.Service
}

// running starts a contender with servers of its own, and stops them before anything else runs.
func (b *bench) running(ctx context.Context, c contender, measure func(*entrant) (sample, error)) (none sample, err error) {
	dir, err := b.folder()
	if err != nil {
		return none, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	e := &entrant{contender: c, node: new(node)}
	var flags []string
	if c.kind == rig.SQLite {
		e.sql, err = sql.Open("sqlite", "file:"+filepath.Join(dir, "dibs", "ledger.db")+"?mode=ro")
	} else {
		var db *rig.Database
		db, err = c.kind.Start(ctx)
		if err != nil {
			return none, err
		}
		defer db.Remove()
		flags = append(flags, "--db", db.URL.String())
		e.sql, err = rig.OpenSQL(db.URL)
	}
	if err != nil {
		return none, err
	}
	defer func() { _ = e.sql.Close() }()
	if c.redis {
		e.cache, err = rig.Redis(ctx)
		if err != nil {
			return none, err
		}
		defer e.cache.Remove()
		address := e.cache.Address
		if c.isDibs() {
			address = "redis://" + address
		}
		flags = append(flags, "--redis", address)
	}
	if c.isDibs() {
		e.node, err = b.startNode(ctx, dir, flags...)
	} else {
		if c.front {
			flags = append(flags, "--front")
		}
		for _, statement := range recipeTables {
			if _, err := e.sql.ExecContext(ctx, statement); err != nil {
				return none, err
			}
		}
		e.Server, err = rig.Serve(ctx, dir, b.self, append([]string{"recipe", strconv.Itoa(c.recipe)}, flags...)...)
	}
	if err != nil {
		return none, err
	}
	defer e.Stop()
	e.settle()
	return measure(e)
}

// settle waits for the first beat through Redis, before which Dibs would sell without it.
func (e *entrant) settle() {
	if e.isDibs() && e.redis {
		time.Sleep(time.Second)
	}
}

// selling is running, with a sale that has plenty.
func (b *bench) selling(ctx context.Context, c contender, measure func(*entrant) (sample, error)) (sample, error) {
	return b.running(ctx, c, func(e *entrant) (sample, error) {
		if c.isDibs() {
			if err := e.open(ctx, plenty, "", ""); err != nil {
				return sample{}, err
			}
		}
		return measure(e)
	})
}

func (e *entrant) table() string {
	if e.isDibs() {
		return "dibs_orders"
	}
	return "recipe_orders"
}

func (e *entrant) stored(ctx context.Context) (count int64, err error) {
	err = e.sql.QueryRowContext(ctx, `SELECT COUNT(*) FROM `+e.table()).Scan(&count)
	return count, err
}

// sell measures a rush in which everybody wins. Its count is of the announced orders that were stored by the end, a second.
func (b *bench) sell(ctx context.Context, c contender, crowd string) (sample, error) {
	return b.selling(ctx, c, func(e *entrant) (sample, error) {
		l, err := b.rush(ctx, e.URL, crowd)
		if err != nil {
			return sample{}, err
		}
		stored, err := e.stored(ctx)
		result, failure := sampleOf(l, e.Server)
		result.count = result.rate * min(1, float64(stored)/float64(l.Answers))
		if c.isDibs() {
			err = errors.Join(err, l.checkStored(stored))
		} else if l.Refused > 0 {
			err = fmt.Errorf("the recipe refused %d orders", l.Refused)
		}
		return result, errors.Join(err, failure)
	})
}
