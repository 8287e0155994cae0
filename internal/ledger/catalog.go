package ledger

import (
	"context"
	"database/sql"
	"time"

	"dibs/internal/engine/salecache"
)

// Versions implements engine.Ledger.
func (l *Ledger) Versions(ctx context.Context, ids []string) (map[string]salecache.Version, error) {
	versions := map[string]salecache.Version{}
	_, err := find(l.watcher(ctx), func(rows *sql.Rows) (id string, err error) {
		var version salecache.Version
		err = rows.Scan(&id, &version.Key, &version.Number)
		versions[id] = version
		return id, err
	}, `id, sale, (SELECT COALESCE(SUM(version), 0) FROM dibs_lanes WHERE dibs_lanes.sale = dibs_sales.sale)`,
		Lookup{Table: salesTable.Name, Index: "dibs_sales_by_id", Column: "id"}, ids)
	return versions, err
}

// Opening implements engine.Ledger.
func (l *Ledger) Opening(ctx context.Context, now, before time.Time, limit int) ([]string, error) {
	return collect(l.watcher(ctx), scanValue[string], `
		SELECT id FROM (SELECT id, closes_at FROM dibs_sales WHERE opens_at < ? ORDER BY opens_at DESC LIMIT ?) latest
		WHERE closes_at IS NULL OR closes_at > ?`, micros(before), limit, micros(now))
}

// SaleIDs lists every sale.
func (l *Ledger) SaleIDs(ctx context.Context) ([]string, error) {
	return collect(l.reader(ctx), scanValue[string], `SELECT id FROM dibs_sales ORDER BY id`)
}

// Catalog implements engine.Ledger.
func (l *Ledger) Catalog(ctx context.Context, after int64, limit int) ([]salecache.Listing, error) {
	return collect(l.watcher(ctx), func(rows *sql.Rows) (listing salecache.Listing, err error) {
		err = rows.Scan(&listing.ID, &listing.Serial)
		return listing, err
	}, `SELECT id, serial FROM dibs_sales WHERE serial > ? ORDER BY serial LIMIT ?`, after, limit)
}
