package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"dibs/internal/rig"
)

// recipePool is the pool size at which the recipe was fastest, of 2 to 128.
var recipePool = map[rig.Kind]int{rig.MySQL: 32, rig.PostgreSQL: 2}

func listen(ctx context.Context, address string, claim http.HandlerFunc) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/sales/{sale}/claims", claim)
	mux.HandleFunc("GET /v1/sales/{sale}/status", claim)
	server := &http.Server{Addr: address, Handler: mux} //nolint:gosec // timeouts would slow the baseline
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.ListenAndServe()
}

func answer(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(body))
}

// fixedCommand is the least that a net/http server can do.
type fixedCommand struct{ Listen string }

func (c *fixedCommand) Run(ctx context.Context) error {
	return listen(ctx, c.Listen, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusConflict, `{"code":"sold_out"}`)
	})
}

// recipeCommand is the usual recipe: one transaction for each order, on a hot row.
type recipeCommand struct {
	Listen string
	DB     *url.URL
	Pool   int
}

func (c *recipeCommand) Run(ctx context.Context) error {
	db, err := rig.OpenSQL(*c.DB)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(c.Pool)
	db.SetMaxIdleConns(c.Pool)
	for _, statement := range []string{
		`DROP TABLE IF EXISTS recipe_orders`,
		`DROP TABLE IF EXISTS recipe_items`,
		`CREATE TABLE recipe_items (id INT PRIMARY KEY, stock BIGINT NOT NULL)`,
		`CREATE TABLE recipe_orders (id SERIAL PRIMARY KEY, item INT NOT NULL, buyer VARCHAR(64) NOT NULL, UNIQUE (item, buyer))`,
		`INSERT INTO recipe_items VALUES (1, 1000000000)`,
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	insert := `INSERT INTO recipe_orders (item, buyer) VALUES (1, ?)`
	if c.DB.Scheme == string(rig.PostgreSQL) {
		insert = strings.Replace(insert, "?", "$1", 1)
	}
	return listen(ctx, c.Listen, func(w http.ResponseWriter, r *http.Request) {
		// The token is not checked: a piece of its signature stands for the buyer.
		header := r.Header.Get("Authorization")
		switch won, err := placeOrder(db, insert, header[strings.LastIndexByte(header, '.')+1:][:16]); {
		case err != nil:
			answer(w, http.StatusInternalServerError, `{"code":"unavailable"}`)
		case won:
			answer(w, http.StatusCreated, `{"state":"won"}`)
		default:
			answer(w, http.StatusConflict, `{"code":"sold_out"}`)
		}
	})
}

func placeOrder(db *sql.DB, insert, buyer string) (bool, error) {
	tx, err := db.Begin()
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }()
	result, err := tx.Exec(`UPDATE recipe_items SET stock = stock - 1 WHERE id = 1 AND stock > 0`)
	if err != nil {
		return false, err
	}
	if n, err := result.RowsAffected(); err != nil || n == 0 {
		return false, err
	}
	if _, err := tx.Exec(insert, buyer); err != nil {
		return false, err
	}
	return true, tx.Commit()
}

func (b *bench) fixedReply(ctx context.Context, crowd string) (sample, error) {
	server, err := rig.Serve(ctx, b.dir, b.self, "fixed")
	if err != nil {
		return sample{}, err
	}
	defer server.Stop()
	l, err := b.rush(ctx, server.URL, crowd)
	if err != nil {
		return sample{}, err
	}
	return sampleOf(l, server)
}

// recipe measures the recipe on a server of its own, which is stopped before anything else runs.
func (b *bench) recipe(ctx context.Context, kind rig.Kind, crowd string) (sample, error) {
	db, err := kind.Start(ctx)
	if err != nil {
		return sample{}, err
	}
	defer db.Remove()
	server, err := rig.Serve(ctx, b.dir, b.self, "recipe", "--db", db.URL.String(), "--pool", strconv.Itoa(recipePool[kind]))
	if err != nil {
		return sample{}, err
	}
	defer server.Stop()
	l, err := b.rush(ctx, server.URL, crowd)
	if err != nil {
		return sample{}, err
	}
	if l.Refused > 0 {
		return sample{}, fmt.Errorf("the recipe refused %d orders", l.Refused)
	}
	return sampleOf(l, server)
}
