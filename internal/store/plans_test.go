package store_test

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"dibs/internal/app"
	"dibs/internal/mail"
	"dibs/internal/sqldb"
	"dibs/internal/store"
	"dibs/test/rig"
)

// explainingPool asks for the plan of each query, in place of its rows.
type explainingPool struct {
	sqldb.Pool
	kind rig.Kind
	plan *strings.Builder
}

func (p explainingPool) Read(ctx context.Context, queries []sqldb.Query) error {
	explain := map[rig.Kind]string{
		rig.SQLite:     `EXPLAIN QUERY PLAN `,
		rig.PostgreSQL: `EXPLAIN `,
		rig.MySQL:      `EXPLAIN FORMAT=JSON `,
	}[p.kind]
	var explained []sqldb.Query
	for _, query := range queries {
		explained = append(explained, sqldb.Query{Text: explain + query.Text, Args: query.Args, Visit: p.addLine})
	}
	return p.Pool.Read(ctx, explained)
}

func (p explainingPool) addLine(row sqldb.Scanner) error {
	var line string
	columns := []any{&line}
	if p.kind == rig.SQLite {
		columns = []any{new(int), new(int), new(int), &line}
	}
	err := row.Scan(columns...)
	p.plan.WriteString(line + "\n")
	return err
}

// planOf returns the plan of a read, on the store's own connections, since their settings steer the planner.
func (s fixture) planOf(read func(*store.Store) error) string {
	s.t.Helper()
	var plan strings.Builder
	wrap := func(backend sqldb.Backend) sqldb.Backend {
		backend.Reader = explainingPool{Pool: backend.Reader, kind: s.kind, plan: &plan}
		return backend
	}
	opts := sqldb.Options{ReadOnly: true, Wrap: wrap, Log: slog.New(slog.DiscardHandler)}
	storage := app.Storage{Data: s.data, DB: s.db}
	ledger, err := storage.OpenLedger(s.t.Context(), opts)
	rig.Need(s.t, err)
	defer func() { rig.Need(s.t, ledger.Close()) }()
	rig.Need(s.t, read(ledger))
	return plan.String()
}

// The console shows this for every person whom it finds, and a sale can have mail for millions.
func TestABuyersMailIsFoundByItsIndex(t *testing.T) {
	searchesByBuyer := map[rig.Kind]*regexp.Regexp{
		rig.SQLite:     regexp.MustCompile(`SEARCH dibs_mail USING INDEX dibs_mail_by_buyer \(buyer=\?`),
		rig.PostgreSQL: regexp.MustCompile(`using dibs_mail_by_buyer .*\s+Index Cond: \(+buyer =`),
		rig.MySQL:      regexp.MustCompile(`"key": "dibs_mail_by_buyer"`),
	}
	onEach(t, 1, 1, func(t *testing.T, s fixture) {
		var messages []mail.Message
		for n := range 500 {
			buyer := fmt.Sprint("buyer-", n)
			messages = append(messages, mail.NewMessage(s.sale.Key, buyer, mail.KindWon, buyer, time.Now()))
		}
		_, err := s.QueueMail(t.Context(), messages, false)
		rig.Need(t, err)

		plan := s.planOf(func(ledger *store.Store) error {
			_, err := ledger.MailTo(t.Context(), s.sale.Key, "buyer-7", 10)
			return err
		})
		if !searchesByBuyer[s.kind].MatchString(plan) {
			t.Errorf("the plan is:\n%s", plan)
		}
	})
}
