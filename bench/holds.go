package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	_ "modernc.org/sqlite" // to make holds end at the same moment

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

const lapsing = 100_000

// holds measures the life of a paid order, with a webhook that nobody answers.
func (b *bench) holds(ctx context.Context) error {
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}
	onPaidSale := func(measure func(*node) (sample, error)) func() (sample, error) {
		return func() (sample, error) {
			return b.onNewNode(ctx, func(n *node) (sample, error) {
				if err := n.openPaid(ctx); err != nil {
					return sample{}, err
				}
				return measure(n)
			})
		}
	}
	pending, err := onPaidSale(func(n *node) (sample, error) { return b.sellUpTo(ctx, n, b.Stored) })()
	if err != nil {
		return err
	}
	recipe := &subject{name: "One transaction per order, MariaDB", run: func() (sample, error) { return b.sell(ctx, contender{recipe: 1, kind: rig.MySQL}, crowd) }}
	held := &subject{name: "Dibs, held orders", run: onPaidSale(func(n *node) (sample, error) { return b.orders(ctx, n, crowd) })}
	confirmed := &subject{name: "Dibs, confirmations", run: onPaidSale(func(n *node) (sample, error) { return b.confirmations(ctx, n, crowd) })}
	lapsed := &subject{name: "Dibs, lapsed holds (times are of claims meanwhile)", run: onPaidSale(func(n *node) (sample, error) { return b.lapse(ctx, n) })}
	if err := b.alternate(recipe, held, confirmed, lapsed); err != nil {
		return err
	}
	atLeast("Held orders against one transaction per order", held.rate/recipe.rate, 5)
	atLeast("Confirmations against held orders", confirmed.rate/held.rate, 0.5)
	atLeast("Lapsed holds against held orders", lapsed.rate/held.rate, 1)
	memoryUnder(200, held, confirmed, lapsed, &subject{sample: pending})
	return nil
}

func (n *node) openPaid(ctx context.Context) error {
	dead, err := rig.FreeAddress()
	if err != nil {
		return err
	}
	if _, err := n.api.AddWebhook(ctx, "http://"+dead); err != nil {
		return err
	}
	return n.open(ctx, plenty, `"hold_seconds": 3600, "currency": "CNY",`, `"price": 129900,`)
}

// confirmations pays for the holds of one run, in a run half as long so that they last.
func (b *bench) confirmations(ctx context.Context, n *node, crowd string) (sample, error) {
	if _, err := b.orders(ctx, n, crowd); err != nil {
		return sample{}, err
	}
	orders, err := n.api.Orders(ctx, saleID)
	if err != nil {
		return sample{}, err
	}
	payments, err := b.script(len(orders), func(i int) (client.Request, error) {
		return client.Request{
			Method: http.MethodPost, Path: "/v1/admin/orders/" + orders[i].ID + "/confirm", Bearer: rig.AdminKey,
			Body: fmt.Sprintf(`{"payment_ref":"pay-%d","amount":129900}`, i),
		}, nil
	})
	if err != nil {
		return sample{}, err
	}
	l, err := b.send(ctx, n.URL, payments, b.Connections, max(1, b.Seconds/2))
	if err != nil {
		return sample{}, err
	}
	item, err := n.item(ctx)
	if err != nil || l.Refused > 0 || item.Confirmed < l.Answers {
		return sample{}, errors.Join(err, fmt.Errorf("not every answer was a stored confirmation: %+v, %+v", item, l))
	}
	return sampleOf(l, n.Server)
}

// lapse times the return of holds that end at one moment, while a buyer keeps claiming.
func (b *bench) lapse(ctx context.Context, n *node) (sample, error) {
	if _, err := b.sellUpTo(ctx, n, lapsing); err != nil {
		return sample{}, err
	}
	sold, err := n.sold(ctx)
	if err != nil {
		return sample{}, err
	}
	db, err := sql.Open("sqlite", filepath.Join(n.data, "ledger.db")+"?_pragma=busy_timeout(5000)")
	if err != nil {
		return sample{}, err
	}
	end := time.Now().Add(4 * time.Second)
	_, err = db.ExecContext(ctx, `UPDATE dibs_orders SET expires_at = ? WHERE serial <= ?`, end.UnixMicro(), lapsing)
	err = errors.Join(err, db.Close())
	if err != nil {
		return sample{}, err
	}
	time.Sleep(time.Until(end))

	var waits []float64
	for held := sold; held > sold+int64(len(waits))-lapsing; {
		wait, err := n.win(ctx)
		if err != nil || time.Since(end) > time.Minute {
			return sample{}, errors.Join(err, fmt.Errorf("%d are still held", held))
		}
		waits = append(waits, wait)
		held, err = n.sold(ctx)
		if err != nil {
			return sample{}, err
		}
	}
	slices.Sort(waits)
	result, err := sampleOf(load{Answers: lapsing, Micros: time.Since(end).Microseconds()}, n.Server)
	result.p50, result.p99 = median(waits), waits[len(waits)*99/100]
	return result, err
}
