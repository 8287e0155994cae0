package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/redis/rueidis"

	"dibs/test/rig"
)

// redis measures the tier in front of MariaDB.
func (b *bench) redis(ctx context.Context) error {
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}
	// through counts the calls to Redis for each thousand answers, unless measure has a count of its own.
	through := func(c cluster, measure func([]*node) (sample, error)) func() (sample, error) {
		return func() (sample, error) {
			server, err := rig.Redis(ctx)
			if err != nil {
				return sample{}, err
			}
			defer server.Remove()
			c.flags = []string{"--redis", "redis://" + server.Address}
			return b.onCluster(ctx, c, func(nodes []*node) (sample, error) {
				time.Sleep(time.Second) // for the worker's first beat
				result, err := measure(nodes)
				if err != nil || result.count > 0 {
					return result, err
				}
				calls, err := scriptCalls(ctx, server.Address)
				result.count = 1000 * calls / (result.rate * float64(b.Seconds))
				return result, err
			})
		}
	}
	transactions := func(nodes []*node) (sample, error) {
		if err := nodes[0].open(ctx, plenty, "", ""); err != nil {
			return sample{}, err
		}
		result, err := b.spreadOrders(ctx, nodes)
		db, failure := rig.OpenSQL(nodes[0].db)
		err = errors.Join(err, failure)
		if err != nil {
			return result, err
		}
		err = db.QueryRowContext(ctx, `SELECT 1000 * SUM(version) / SUM(serial) FROM dibs_lanes`).Scan(&result.count)
		return result, errors.Join(err, db.Close())
	}
	one, four := cluster{kind: rig.MySQL, nodes: 1}, cluster{kind: rig.MySQL, nodes: 4}
	orders := &subject{name: "Dibs, orders through Redis", run: through(one, func(nodes []*node) (sample, error) { return b.firstOrders(ctx, nodes[0], crowd) })}
	soldOut := &subject{name: "Dibs, sold out, with Redis", run: through(one, func(nodes []*node) (sample, error) {
		if err := nodes[0].open(ctx, 0, "", ""); err != nil {
			return sample{}, err
		}
		return b.refusals(ctx, nodes[0], crowd)
	})}
	alone := &subject{name: "Four nodes, no Redis", run: func() (sample, error) { return b.onCluster(ctx, four, transactions) }}
	edges := &subject{name: "Four edges and a worker", run: through(cluster{kind: rig.MySQL, nodes: 4, worker: true}, transactions)}
	if err := b.alternate(orders, soldOut, alone, edges); err != nil {
		return err
	}
	atMost("Redis calls against claims", orders.count/1000, 0.1)
	report("Redis calls a second while sold out, the node's 4 beats included", "%.1f", soldOut.count*soldOut.rate/1000)
	report("Transactions for 1,000 orders, four nodes with no Redis", "%.1f", alone.count)
	report("Transactions for 1,000 orders, four edges and a worker", "%.1f", edges.count)
	return nil
}

// scriptCalls counts a node's calls, all of which are scripts.
func scriptCalls(ctx context.Context, address string) (calls float64, err error) {
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{address}, DisableCache: true})
	if err != nil {
		return 0, err
	}
	defer client.Close()
	info, err := client.Do(ctx, client.B().Info().Section("commandstats").Build()).ToString()
	for _, match := range regexp.MustCompile(`cmdstat_eval\w*:calls=(\d+)`).FindAllStringSubmatch(info, -1) {
		count, _ := strconv.ParseFloat(match[1], 64)
		calls += count
	}
	return calls, err
}

// overload measures one node on SQLite under far more connections than it needs.
func (b *bench) overload(ctx context.Context) error {
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}
	with := func(connections int) *subject {
		return &subject{name: fmt.Sprintf("Stored orders, %d connections", connections), run: func() (sample, error) {
			return b.onNewNode(ctx, func(n *node) (sample, error) {
				if err := n.open(ctx, plenty, "", ""); err != nil {
					return sample{}, err
				}
				l, err := b.send(ctx, n.URL, crowd, connections, b.Seconds)
				stored, failure := n.sold(ctx)
				err = errors.Join(err, failure)
				if err != nil {
					return sample{}, err
				}
				shed := 100 * float64(l.Refused) / float64(l.Answers)
				l.Answers = min(stored, l.Answers-l.Refused)
				result, err := sampleOf(l, n.Server)
				result.count = shed
				return result, err
			})
		}}
	}
	usual, flood := with(b.Connections), with(10_000)
	if err := b.alternate(usual, flood); err != nil {
		return err
	}
	atLeast("Orders at 10,000 connections against the usual number", flood.rate/usual.rate, 0.6)
	report("Answers that were busy", "%.1f%%", flood.count)
	memoryUnder(300, flood)
	return nil
}
