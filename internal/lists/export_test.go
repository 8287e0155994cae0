package lists

import (
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dibs/internal/admin"
	"dibs/internal/engine"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
	"dibs/internal/sqldb/sqlite"
	"dibs/internal/store"
	"dibs/test/rig"
)

func start(t *testing.T) (*engine.Engine, *admin.Admin) {
	ctx := t.Context()
	db, err := sqlite.Open(ctx, filepath.Join(t.TempDir(), "ledger.db"), sqldb.Options{})
	rig.Need(t, err)
	t.Cleanup(func() { _ = db.Close() })
	ledger := store.New(db)
	e, err := engine.Start(ctx, engine.Options{Ledger: ledger, Log: slog.New(slog.DiscardHandler)})
	rig.Need(t, err)
	t.Cleanup(e.Close)
	return e, admin.New(e, ledger)
}

func openTerms() sale.Terms {
	terms := sale.DefaultTerms()
	terms.Title = "Lockers"
	terms.OpensAt = time.Now().Add(-time.Hour)
	return terms
}

func TestAnItemThatIsAddedDuringAnExportIsInTheFile(t *testing.T) {
	ctx := t.Context()
	e, operator := start(t)
	terms := openTerms()
	terms.Waitlist = true
	before, err := operator.CreateSale(ctx, sale.Sale{ID: "drop", Lanes: 1, Terms: terms, Items: []sale.Item{{ID: "east"}}})
	rig.Need(t, err)
	files := New(operator)
	exports := map[string]Export{"west": files.Entries(before, 0), "W-1": files.Orders(before.Sale, admin.OrderQuery{})}

	_, err = operator.AddItem(ctx, "drop", sale.Item{ID: "west", Kind: sale.KindNumbered})
	rig.Need(t, err)
	_, err = files.ImportUnits(ctx, "drop", "west", Upload{File: strings.NewReader("W-1")})
	rig.Need(t, err)
	for _, buyer := range []string{"winner", "waiting"} {
		_, err = e.Claim(ctx, "drop", sale.Request{Identity: sale.Identity{Buyer: buyer}, Item: "west", Quantity: 1}, false)
		rig.Need(t, err)
	}

	for want, export := range exports {
		var cells []string
		for row, err := range export.rows(ctx) {
			rig.Need(t, err)
			cells = append(cells, row...)
		}
		if !slices.Contains(cells, want) {
			t.Errorf("%s lacks %s: %q", export.Name, want, cells)
		}
	}
}
