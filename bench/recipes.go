package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"

	"dibs/test/rig"
)

// recipePool is the pool size at which one transaction per order was fastest, of 2 to 128.
var recipePool = map[rig.Kind]int{rig.MySQL: 32, rig.PostgreSQL: 2}

var recipeTables = []string{
	`CREATE TABLE recipe_items (id INT PRIMARY KEY, stock BIGINT NOT NULL)`,
	`CREATE TABLE recipe_orders (id SERIAL PRIMARY KEY, item INT NOT NULL, buyer VARCHAR(64) NOT NULL, UNIQUE (item, buyer))`,
	`INSERT INTO recipe_items VALUES (1, ` + strconv.Itoa(plenty) + `)`,
}

// recipeCommand serves one of the usual recipes.
type recipeCommand struct {
	Number int `arg:""`
	serving
	DB    *url.URL
	Redis string
}

// recipe has what they share.
type recipe struct {
	db     *sql.DB
	insert string
	redis  rueidis.Client
}

// decider reports whether a buyer has won.
type decider func(ctx context.Context, buyer string) (bool, error)

// recipeBuyer checks no token: a piece of its signature stands for the buyer.
func recipeBuyer(bearer string) string { return bearer[strings.LastIndexByte(bearer, '.')+1:][:16] }

func (c *recipeCommand) Run(ctx context.Context) (err error) {
	r := &recipe{insert: `INSERT INTO recipe_orders (item, buyer) VALUES (1, ?)`}
	r.db, err = rig.OpenSQL(*c.DB)
	if err != nil {
		return err
	}
	kind := rig.Kind(c.DB.Scheme)
	r.db.SetMaxOpenConns(recipePool[kind])
	r.db.SetMaxIdleConns(recipePool[kind])
	if kind == rig.PostgreSQL {
		r.insert = strings.Replace(r.insert, "?", "$1", 1)
	}
	if c.Redis != "" {
		if err := r.preload(ctx, c.Redis); err != nil {
			return err
		}
	}
	decide := []func(context.Context) decider{r.hotRow, r.decrementFirst, r.storeLater, r.stream}[c.Number-1](ctx)
	return c.listen(ctx, func(w http.ResponseWriter, req *http.Request) {
		// A context that can be cancelled would cost the drivers a goroutine for each call.
		switch won, err := decide(context.Background(), recipeBuyer(req.Header.Get("Authorization"))); {
		case err != nil:
			answer(w, http.StatusInternalServerError, `{"code":"unavailable"}`)
		case won:
			answer(w, http.StatusCreated, `{"state":"won"}`)
		default:
			answer(w, http.StatusConflict, `{"code":"sold_out"}`)
		}
	})
}

// preload puts the stock into Redis, through a client that pipelines by itself.
func (r *recipe) preload(ctx context.Context, address string) (err error) {
	r.redis, err = rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{address}, DisableCache: true, PipelineMultiplex: -1})
	if err != nil {
		return err
	}
	var stock string
	if err := r.db.QueryRowContext(ctx, `SELECT stock FROM recipe_items`).Scan(&stock); err != nil {
		return err
	}
	return r.redis.Do(ctx, r.redis.B().Setnx().Key("stock").Value(stock).Build()).Error()
}

// hotRow is recipe 1: one transaction for each order.
func (r *recipe) hotRow(context.Context) decider { return r.placeOrder }

func (r *recipe) placeOrder(ctx context.Context, buyer string) (bool, error) {
	tx, err := r.db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }()
	result, err := tx.ExecContext(ctx, `UPDATE recipe_items SET stock = stock - 1 WHERE id = 1 AND stock > 0`)
	if err != nil {
		return false, err
	}
	if n, err := result.RowsAffected(); err != nil || n == 0 {
		return false, err
	}
	if _, err := tx.ExecContext(ctx, r.insert, buyer); err != nil {
		return false, err
	}
	return true, tx.Commit()
}

// decrementFirst is recipe 2: a flag in memory and DECR, before that transaction.
func (r *recipe) decrementFirst(context.Context) decider {
	var soldOut atomic.Bool
	return func(ctx context.Context, buyer string) (won bool, err error) {
		if soldOut.Load() {
			return false, nil
		}
		left, err := r.redis.Do(ctx, r.redis.B().Decr().Key("stock").Build()).AsInt64()
		if err != nil {
			return false, err
		}
		if left >= 0 {
			won, err = r.placeOrder(ctx, buyer)
		}
		if !won || err != nil {
			soldOut.Store(left < 0)
			err = errors.Join(err, r.redis.Do(ctx, r.redis.B().Incr().Key("stock").Build()).Error())
		}
		return won, err
	}
}

const luaCheck = `
if tonumber(redis.call('GET', KEYS[1])) <= 0 or redis.call('SADD', KEYS[2], ARGV[1]) == 0 then return 0 end
redis.call('DECR', KEYS[1])
`

var recipeKeys = []string{"stock", "buyers", "orders"}

// storeLater is recipe 3: a script decides, and a queue in memory feeds that transaction.
func (r *recipe) storeLater(life context.Context) decider {
	script, queue := rueidis.NewLuaScript(luaCheck+`return 1`), make(chan string, 1<<20)
	go func() {
		for buyer := range queue {
			_, _ = r.placeOrder(life, buyer)
		}
	}()
	return func(ctx context.Context, buyer string) (bool, error) {
		won, err := script.Exec(ctx, r.redis, recipeKeys, []string{buyer}).AsBool()
		if won {
			queue <- strings.Clone(buyer)
		}
		return won, err
	}
}

// stream is recipe 4: the script appends to a Stream, from which a writer stores batches. It needs MariaDB.
func (r *recipe) stream(life context.Context) decider {
	script := rueidis.NewLuaScript(luaCheck + `redis.call('XADD', KEYS[3], '*', 'buyer', ARGV[1]) return 1`)
	go func() {
		for life.Err() == nil {
			if stored, err := r.storeBatch(life); err != nil || stored == 0 {
				time.Sleep(5 * time.Millisecond)
			}
		}
	}()
	return func(ctx context.Context, buyer string) (bool, error) {
		return script.Exec(ctx, r.redis, recipeKeys, []string{buyer}).AsBool()
	}
}

// storeBatch deletes entries only once they are stored, and stores each once, so a restart loses none.
func (r *recipe) storeBatch(ctx context.Context) (int, error) {
	entries, err := r.redis.Do(ctx, r.redis.B().Xrange().Key("orders").Start("-").End("+").Count(1000).Build()).AsXRange()
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	buyers, ids := make([]any, len(entries)), make([]string, len(entries))
	for i, entry := range entries {
		buyers[i], ids[i] = entry.FieldValues["buyer"], entry.ID
	}
	tx, err := r.db.BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = tx.Rollback() }()
	result, err := tx.ExecContext(ctx, `INSERT IGNORE INTO recipe_orders (item, buyer) VALUES (1, ?)`+strings.Repeat(`, (1, ?)`, len(buyers)-1), buyers...)
	if err != nil {
		return 0, err
	}
	added, _ := result.RowsAffected() // this driver always knows
	if _, err := tx.ExecContext(ctx, `UPDATE recipe_items SET stock = stock - ? WHERE id = 1`, added); err != nil {
		return 0, err
	}
	if err := tx.Commit(); err != nil {
		return 0, fmt.Errorf("committing a batch: %w", err)
	}
	return len(entries), r.redis.Do(ctx, r.redis.B().Xdel().Key("orders").Id(ids...).Build()).Error()
}
