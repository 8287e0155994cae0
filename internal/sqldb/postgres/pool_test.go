package postgres

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"dibs/internal/sqldb"
	"dibs/test/rig"
)

// countingConn counts what is sent, which here is one write for each round trip.
type countingConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countingConn) Write(data []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(data)
}

func TestPool(t *testing.T) {
	db, err := rig.PostgreSQL.Start(t.Context())
	rig.Need(t, err)
	t.Cleanup(db.Remove)
	config, err := configure(&db.URL)
	rig.Need(t, err)
	var writes atomic.Int64
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		return countingConn{Conn: socket, writes: &writes}, err
	}
	server := &connector{config: config}
	rig.Need(t, migrations.Run(t.Context(), server.openForSetup(), false))
	writer := newPool(server, writing, 1, nil)
	t.Cleanup(func() { _ = writer.Close() })
	table := sqldb.Table{Name: "dibs_deleted_sales", Columns: []string{"sale"}}

	t.Run("a transaction that reads and writes takes two round trips", func(t *testing.T) {
		read := sqldb.Query{Text: `SELECT probes FROM dibs_ledger FOR UPDATE`, Visit: sqldb.ScanInto(new(int))}
		var before int64
		for round := range int64(2) { // the first also prepares the statements
			tx, err := writer.Begin(t.Context())
			rig.Need(t, err)
			defer tx.Rollback()
			before = writes.Load()
			rig.Need(t, tx.Read(nil, []sqldb.Query{read, read}))
			rig.Need(t, tx.Commit([]sqldb.Write{{Table: table, Rows: []sqldb.Row{{round}}}}))
		}
		if trips := writes.Load() - before; trips != 2 {
			t.Errorf("it took %d", trips)
		}
	})

	t.Run("a transaction that has failed is not reported as committed", func(t *testing.T) {
		tx, err := writer.Begin(t.Context())
		rig.Need(t, err)
		defer tx.Rollback()
		repeated := []sqldb.Write{{Table: table, Rows: []sqldb.Row{{int64(7)}, {int64(7)}}}}
		if err := tx.Write(repeated); (dialect{}).Classify(err) != sqldb.FaultDuplicate {
			t.Fatalf("the write gave %v", err)
		}
		if tx.Commit(nil) == nil {
			t.Error("the commit gave no error")
		}
	})

	t.Run("a commit on the next primary does not vouch for a read", func(t *testing.T) {
		var this source
		rig.Need(t, writer.Read(t.Context(), []sqldb.Query{this.query()}))
		this.hasStandby = true
		former := source{hasStandby: true, started: this.started.Add(-time.Hour)}
		b := newBarrier(writer)
		rig.Need(t, b.wait(t.Context(), this))
		if err := b.wait(t.Context(), former); !errors.Is(err, errPrimaryChanged) {
			t.Errorf("got %v", err)
		}
	})
}
