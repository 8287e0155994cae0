package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"dibs/test/rig"
)

// refusing measures sold-out answers on each ledger.
func (b *bench) refusing(ctx context.Context) error {
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}
	subjects := []*subject{{name: "Fixed reply", run: func() (sample, error) { return b.fixedReply(ctx, crowd) }}}
	for _, kind := range ledgers {
		subjects = append(subjects, &subject{name: "Sold out, " + ledgerNames[kind], run: func() (sample, error) {
			return b.refuse(ctx, kind, crowd)
		}})
	}
	if err := b.alternate(subjects...); err != nil {
		return err
	}
	for i, target := range []float64{0.8, 0.6, 0.6} {
		atLeast(subjects[i+1].name+", against the fixed reply", subjects[i+1].rate/subjects[0].rate, target)
	}
	memoryUnder(200, subjects[1:]...)
	return nil
}

// refuse measures a rush on a sale that has sold out, on a new ledger.
func (b *bench) refuse(ctx context.Context, kind rig.Kind, crowd string) (sample, error) {
	return b.running(ctx, contender{kind: kind}, func(e *entrant) (sample, error) {
		return b.soldOut(ctx, e.node, crowd)
	})
}

// lanes measures what lanes bring when the database is 2 ms away.
func (b *bench) lanes(ctx context.Context) error {
	var subjects []*subject
	for _, kind := range ledgers[1:] {
		for _, count := range []int{1, 4} {
			for _, lanes := range []int{1, 8} {
				subjects = append(subjects, &subject{name: fmt.Sprintf("%s, nodes: %d, lanes: %d", ledgerNames[kind], count, lanes), run: func() (sample, error) {
					return b.onCluster(ctx, cluster{kind: kind, nodes: count, delay: 2 * time.Millisecond}, func(nodes []*node) (sample, error) {
						if err := nodes[0].open(ctx, plenty, fmt.Sprintf(`"lanes": %d,`, lanes), ""); err != nil {
							return sample{}, err
						}
						return b.spreadOrders(ctx, nodes)
					})
				}})
			}
		}
	}
	if err := b.alternate(subjects...); err != nil {
		return err
	}
	memoryUnder(200, subjects...)
	return nil
}

// cluster is some nodes on a new database server.
type cluster struct {
	kind  rig.Kind
	nodes int
	// delay is added to each round trip to the database.
	delay time.Duration
	// flags are for every node. With worker, they are edges beside one worker.
	flags  []string
	worker bool
}

func (b *bench) onCluster(ctx context.Context, c cluster, measure func([]*node) (sample, error)) (sample, error) {
	db, err := c.kind.Start(ctx)
	if err != nil {
		return sample{}, err
	}
	defer db.Remove()
	address := db.URL
	if c.delay > 0 {
		proxy, err := rig.NewProxy(address)
		if err != nil {
			return sample{}, err
		}
		defer proxy.Stop()
		if err := proxy.Delay(c.delay); err != nil {
			return sample{}, err
		}
		address = proxy.URL
	}
	flags := append([]string{"--db", address.String()}, c.flags...)
	if c.worker {
		worker, err := b.startNode(ctx, b.dir, append(flags, "--role", "worker")...)
		if err != nil {
			return sample{}, err
		}
		defer worker.Stop()
		flags = append(flags, "--role", "edge")
	}
	nodes := make([]*node, c.nodes)
	for i := range nodes {
		nodes[i], err = b.startNode(ctx, b.dir, flags...)
		if err != nil {
			return sample{}, err
		}
		defer nodes[i].Stop()
		nodes[i].db = db.URL
	}
	return measure(nodes)
}

// spreadOrders is orders with the connections divided among nodes. Its times and memory are the worst node's.
func (b *bench) spreadOrders(ctx context.Context, nodes []*node) (total sample, err error) {
	crowds := make([]string, len(nodes))
	for i := range crowds {
		crowds[i], err = b.crowd(b.crowdSize() / 2 / len(nodes))
		if err != nil {
			return total, err
		}
		defer func() { _ = os.Remove(crowds[i]) }()
	}
	loads, errs := make([]load, len(nodes)), make([]error, len(nodes))
	var wg sync.WaitGroup
	for i, n := range nodes {
		wg.Go(func() { loads[i], errs[i] = b.send(ctx, n.URL, crowds[i], b.Connections/len(nodes), b.Seconds) })
	}
	wg.Wait()
	stored, err := nodes[0].sold(ctx)
	err = errors.Join(append(errs, err)...)
	if err != nil {
		return total, err
	}
	for i, l := range loads {
		one, err := sampleOf(l, nodes[i].Server)
		err = errors.Join(err, l.checkStored(stored))
		if err != nil {
			return total, err
		}
		stored -= l.Answers
		total = sample{rate: total.rate + one.rate, p50: max(total.p50, one.p50), p99: max(total.p99, one.p99), memory: max(total.memory, one.memory)}
	}
	return total, nil
}
