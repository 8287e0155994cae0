package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// units measures orders of numbered units against counted ones.
func (b *bench) units(ctx context.Context) error {
	b = b.lasting(min(b.Seconds, 3)) // so that 100,000 units last
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}
	subjects := []*subject{{name: "Counted", run: func() (sample, error) {
		return b.onNewNode(ctx, func(n *node) (sample, error) { return b.firstOrders(ctx, n, crowd) })
	}}}
	for _, count := range []int{100_000, 1_000_000} {
		for _, pick := range []string{"in_order", "random"} {
			stocked, err := b.folder()
			if err == nil {
				err = b.stock(ctx, stocked, pick, count)
			}
			if err != nil {
				return err
			}
			subjects = append(subjects, &subject{name: fmt.Sprintf("%d numbered, %s", count, pick), run: func() (sample, error) {
				return b.onCopy(ctx, stocked, func(n *node) (sample, error) { return b.orders(ctx, n, crowd) })
			}})
		}
	}
	if err := b.alternate(subjects...); err != nil {
		return err
	}
	for _, s := range subjects[1:] {
		atLeast(s.name+", against counted", s.rate/subjects[0].rate, 0.6)
	}
	return nil
}

// stock leaves a ledger in dir whose sale has numbered units.
func (b *bench) stock(ctx context.Context, dir, pick string, count int) error {
	n, err := b.startNode(ctx, dir)
	if err != nil {
		return err
	}
	defer n.Stop()
	err = n.open(ctx, 0, "", `"kind": "numbered", "pick": "`+pick+`",`)
	for ; err == nil && count > 0; count -= sale.MaxListRows {
		err = n.upload(ctx, "/sales/"+saleID+"/items/unit/units", listFile(sheet.CSV, min(count, sale.MaxListRows)))
	}
	return err
}

// listFile has random ids, as an index finds hardest.
func listFile(format sheet.Format, rows int) string {
	var file bytes.Buffer
	columns := []sheet.Column{{Heading: "id"}, {Heading: "name"}, {Heading: "floor"}}
	_ = format.Write(&file, columns, func(yield func([]string, error) bool) {
		for n := range rows {
			if !yield([]string{rand.Text()[:12], "Name " + strconv.Itoa(n), strconv.Itoa(n % 9)}, nil) {
				return
			}
		}
	})
	return file.String()
}

func (n *node) upload(ctx context.Context, path, file string) error {
	_, err := client.Admin[struct{}](ctx, n.api, http.MethodPost, path, file)
	return err
}

// files measures imports and exports while a buyer after another claims in a second sale.
func (b *bench) files(ctx context.Context) error {
	const roster, units = "/sales/list/roster", "/sales/list/items/unit/units"
	var subjects []*subject
	for _, job := range []struct {
		name, path string
		format     sheet.Format
		export     bool
	}{
		{"Import of units, CSV", units, sheet.CSV, false}, {"Import of a roster, XLSX", roster, sheet.XLSX, false},
		{"Export of a roster, CSV", roster, sheet.CSV, true}, {"Export of a roster, XLSX", roster, sheet.XLSX, true},
	} {
		for _, rows := range []int{20_000, 200_000} {
			file := listFile(job.format, rows)
			subjects = append(subjects, &subject{name: fmt.Sprintf("%s, %d rows", job.name, rows), run: func() (sample, error) {
				return b.onNewNode(ctx, func(n *node) (sample, error) {
					_, err := n.api.CreateSale(ctx, `{"id": "list", "title": "List", "opens_at": "2020-01-01T00:00:00Z", "items": [{"id": "unit", "kind": "numbered"}]}`)
					work := func() error { return n.upload(ctx, job.path, file) }
					if err == nil && job.export {
						err, work = work(), func() error { return n.download(ctx, job.path+"?format="+string(job.format)) }
					}
					err = errors.Join(err, n.open(ctx, plenty, "", ""))
					if err != nil {
						return sample{}, err
					}
					return n.beside(ctx, int64(rows), work)
				})
			}})
		}
	}
	if err := b.alternate(subjects...); err != nil {
		return err
	}
	for pair := range slices.Chunk(subjects, 2) {
		atMost(pair[1].name+", in time against 20000", 10*pair[0].rate/pair[1].rate, 12)
	}
	memoryUnder(500, subjects...)
	return nil
}

func (n *node) download(ctx context.Context, path string) error {
	reply, err := n.api.Do(ctx, client.Request{Method: http.MethodGet, Path: "/v1/admin" + path, Bearer: rig.AdminKey})
	if err == nil && reply.Status != http.StatusOK {
		return fmt.Errorf("the export failed: %s", reply.Body)
	}
	return err
}

// beside times work on so many things, while claims are made one after another.
// Each must win. Its p50 is theirs, and its p99 the longest of their waits.
func (n *node) beside(ctx context.Context, things int64, work func() error) (sample, error) {
	began, done := time.Now(), make(chan error, 1)
	var took time.Duration
	go func() {
		err := work()
		took = time.Since(began)
		done <- err
	}()
	var waits []float64
	for len(waits) == 0 || len(done) == 0 {
		wait, err := n.win(ctx)
		if err != nil {
			return sample{}, err
		}
		waits = append(waits, wait)
		time.Sleep(10 * time.Millisecond)
	}
	if err := <-done; err != nil {
		return sample{}, err
	}
	slices.Sort(waits)
	result, err := sampleOf(load{Answers: things, Micros: took.Microseconds()}, n.Server)
	result.p50, result.p99 = median(waits), waits[len(waits)-1]
	return result, err
}
