package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"dibs/internal/account/token"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// noise is work in other sales. It gets ready, and returns the part during which a quiet sale's claims are timed.
type noise func(ctx context.Context, n *node) (work func() error, err error)

// neighbours measures the longest wait of a claim in a quiet sale, while other sales do the worst that they can.
func (b *bench) neighbours(ctx context.Context) error {
	beside := func(name string, kind rig.Kind, prepare noise) *subject {
		measure := func(e *entrant) (sample, error) {
			work, err := prepare(ctx, e.node)
			if err != nil {
				return sample{}, err
			}
			return e.beside(ctx, 1, work)
		}
		return &subject{name: name + ", " + ledgerNames[kind], run: func() (sample, error) {
			return b.selling(ctx, contender{kind: kind}, measure)
		}}
	}
	subjects := []*subject{
		beside("200,000 units uploaded into 32 busy lanes", rig.PostgreSQL, b.uploadIntoBusyLanes),
		beside("A rush on 500 items of 30 units in 64 lanes", rig.PostgreSQL, b.rushOnManyItems),
		beside("Six uploads of 200,000 units at once", rig.SQLite, sixUploads),
		beside("Erasing a roster of 200,000", rig.SQLite, eraseRoster),
	}
	if err := b.measure(subjects); err != nil {
		return err
	}
	fmt.Println(verdicts)
	for _, s := range subjects {
		bounded(s.name+": the longest claim elsewhere", s.p99, 1000, " ms")
	}
	return nil
}

func (n *node) openOther(ctx context.Context, id, fields string) error {
	_, err := n.api.CreateSale(ctx, fmt.Sprintf(
		`{"id": %q, "title": "Other", "opens_at": "2020-01-01T00:00:00Z", %s}`, id, fields))
	return err
}

// uploadAlone has a connection of its own, and asks again if the node was busy.
func (n *node) uploadAlone(ctx context.Context, path, file string) error {
	api, err := client.New(n.URL, rig.AdminKey, 1)
	if err != nil {
		return err
	}
	defer api.Close()
	upload := client.Request{Method: http.MethodPost, Path: "/v1/admin" + path, Bearer: rig.AdminKey, Body: file}
	reply, err := api.Do(ctx, upload)
	for err == nil && reply.Status == http.StatusTooManyRequests {
		reply, err = api.Do(ctx, upload)
	}
	if err == nil && reply.Status != http.StatusOK {
		return fmt.Errorf("the upload failed: %s", reply.Body)
	}
	return err
}

// whileRushing has new buyers claim one of so many items in the sale "busy", for as long as work takes.
func (b *bench) whileRushing(ctx context.Context, n *node, items int, work func() error) error {
	api, err := client.New(n.URL, "", b.Connections)
	if err != nil {
		return err
	}
	defer api.Close()
	rushing, stop := context.WithCancel(ctx)
	var crowd sync.WaitGroup
	for range b.Connections {
		crowd.Go(func() {
			for rushing.Err() == nil {
				bearer, _ := token.Sign(rig.BuyerSecret, rand.Text(), time.Now().Add(time.Hour)) // The id is good.
				body := fmt.Sprintf(`{"item": "i%d"}`, mathrand.N(items))                        //nolint:gosec // no secret
				claim := client.Request{Method: http.MethodPost, Path: "/v1/sales/busy/claims", Bearer: bearer, Body: body}
				if reply, _ := api.Do(rushing, claim); reply.Header.Get("Retry-After") != "" {
					time.Sleep(time.Second)
				}
			}
		})
	}
	err = work()
	stop()
	crowd.Wait()
	return err
}

func (b *bench) uploadIntoBusyLanes(ctx context.Context, n *node) (func() error, error) {
	file := listFile(sheet.CSV, sale.MaxListRows)
	upload := func() error { return n.uploadAlone(ctx, "/sales/busy/items/unit/units", file) }
	fields := fmt.Sprintf(`"lanes": 32, "items": [{"id": "i0", "stock": %d}, {"id": "unit", "kind": "numbered"}]`, plenty)
	return func() error { return b.whileRushing(ctx, n, 1, upload) }, n.openOther(ctx, "busy", fields)
}

func (b *bench) rushOnManyItems(ctx context.Context, n *node) (func() error, error) {
	items := make([]string, sale.MaxItems)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id": "i%d", "stock": 30}`, i)
	}
	wait := func() error {
		time.Sleep(time.Duration(b.Seconds) * time.Second)
		return nil
	}
	fields := `"lanes": 64, "items": [` + strings.Join(items, ", ") + `]`
	return func() error { return b.whileRushing(ctx, n, len(items), wait) }, n.openOther(ctx, "busy", fields)
}

func sixUploads(ctx context.Context, n *node) (func() error, error) {
	file := listFile(sheet.CSV, sale.MaxListRows)
	errs := make([]error, 6)
	for i := range errs {
		errs[i] = n.openOther(ctx, fmt.Sprint("list-", i), `"items": [{"id": "unit", "kind": "numbered"}]`)
	}
	return func() error {
		var uploads sync.WaitGroup
		for i := range errs {
			uploads.Go(func() { errs[i] = n.uploadAlone(ctx, fmt.Sprintf("/sales/list-%d/items/unit/units", i), file) })
		}
		uploads.Wait()
		return errors.Join(errs...)
	}, errors.Join(errs...)
}

func eraseRoster(ctx context.Context, n *node) (func() error, error) {
	err := errors.Join(
		n.openOther(ctx, "over", `"closes_at": "2020-01-02T00:00:00Z", "items": [{"id": "unit", "stock": 1}]`),
		n.uploadAlone(ctx, "/sales/over/roster", listFile(sheet.CSV, sale.MaxListRows)))
	return func() error { return n.uploadAlone(ctx, "/sales/over/erase", "") }, err
}
