package rehearse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"dibs/internal/tools/client"
	"dibs/internal/web/draw"
)

// enter has everybody join the draw, and then opens the sale. The rush that follows asks for the results.
func (r *rush) enter(ctx context.Context) error {
	r.each(ctx, func(n int) {
		request := r.request(n)
		if n%habits == 3 {
			r.hangUp(ctx, request)
		}
		r.insist(ctx, n, request, true)
	})
	reply, err := r.node().Do(ctx, client.Request{Method: http.MethodGet, Path: "/v1/time"})
	if err != nil {
		return err
	}
	opening := bytes.Replace(reply.Body, []byte(`"now"`), []byte(`"opens_at"`), 1)
	if _, err := client.Admin[struct{}](ctx, r.node(), http.MethodPatch, "/sales/"+r.sale, string(opening)); err != nil {
		return fmt.Errorf("cannot open the draw: %w", err)
	}
	r.opened.Store(true)
	for deadline := time.Now().Add(5 * time.Minute); r.record.Seed == nil; time.Sleep(100 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return errors.New("the draw was not made")
		}
		if reply, err := r.node().Do(ctx, client.Request{Method: http.MethodGet, Path: "/v1/sales/" + r.sale + "/draw"}); err == nil {
			r.record, _ = draw.Read(bytes.NewReader(reply.Body))
		}
	}
	return nil
}

// judgeDraw checks the record against the receipts, and that its first entries won.
func (r *rush) judgeDraw() Promise {
	p := Promise{Name: "The draw decides", Kept: true, Examples: []string{}}
	if err := r.record.Verify(""); err != nil {
		p.breach("%v", err)
	}
	places := map[int64]int{}
	for place, e := range r.record.Entries {
		places[e.Number] = place + 1
	}
	for n, h := range r.buyers {
		switch place := places[h.entry]; {
		case place == 0 || h.commitment != r.record.Commitment:
			p.breach("%s has a receipt for entry %d, which does not match the record", buyerID(n), h.entry)
		case (place <= r.opts.Stock) != (len(h.orders) > 0):
			p.breach("%s was drawn in place %d of %d, and heard of %d orders", buyerID(n), place, len(places), len(h.orders))
		}
		delete(places, h.entry)
	}
	return p
}
