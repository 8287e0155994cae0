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
	fronted := &subject{name: "Fixed reply" + onFront, run: func() (sample, error) {
		return b.fixedReply(ctx, crowd, "--front")
	}}
	if err := b.alternate(append(subjects, fronted)...); err != nil {
		return err
	}
	report(subjects[1].name+", against the fixed reply"+onFront, "%.2f ×", subjects[1].rate/fronted.rate)
	for i, target := range []float64{0.95, 0.8, 0.8} {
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

// lanes measures what nodes, lanes and Redis bring when the database is 2 ms away.
func (b *bench) lanes(ctx context.Context) error {
	released, err := b.released(ctx)
	if err != nil {
		return err
	}
	far := func(version *bench, c cluster, lanes int) *subject {
		c.delay = 2 * time.Millisecond
		name := fmt.Sprintf("%s, nodes: %d, lanes: %d", ledgerNames[c.kind], c.nodes, lanes)
		if c.redis {
			name += ", Redis"
		}
		if version == released {
			name += ", the last release"
		}
		sell := func(nodes []*node) (sample, error) {
			if err := nodes[0].open(ctx, plenty, fmt.Sprintf(`"lanes": %d,`, lanes), ""); err != nil {
				return sample{}, err
			}
			return b.spreadOrders(ctx, nodes)
		}
		return &subject{name: name, run: func() (sample, error) { return version.onCluster(ctx, c, sell) }}
	}
	before := far(released, cluster{kind: rig.PostgreSQL, nodes: 1}, 1)
	one := far(b, cluster{kind: rig.PostgreSQL, nodes: 1}, 1)
	four := far(b, cluster{kind: rig.PostgreSQL, nodes: 4}, 1)
	oneOnMariaDB := far(b, cluster{kind: rig.MySQL, nodes: 1}, 1)
	fourOnMariaDB := far(b, cluster{kind: rig.MySQL, nodes: 4}, 1)
	subjects := []*subject{
		before, one, far(b, cluster{kind: rig.PostgreSQL, nodes: 1}, 8),
		four, far(b, cluster{kind: rig.PostgreSQL, nodes: 4}, 8),
		far(b, cluster{kind: rig.PostgreSQL, nodes: 4, redis: true}, 1),
		oneOnMariaDB, fourOnMariaDB,
	}
	if err := b.alternate(subjects...); err != nil {
		return err
	}
	atLeast("One node on PostgreSQL against the last release", one.rate/before.rate, 1.6)
	atLeast("Four nodes against one, on PostgreSQL", four.rate/one.rate, 0.9)
	atLeast("Four nodes against one, on MariaDB", fourOnMariaDB.rate/oneOnMariaDB.rate, 0.9)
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
	// redis gives them a Redis of their own.
	redis bool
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
	if c.redis {
		server, err := rig.Redis(ctx)
		if err != nil {
			return sample{}, err
		}
		defer server.Remove()
		flags = append(flags, "--redis", "redis://"+server.Address)
	}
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
	if c.redis {
		time.Sleep(time.Second) // for the workers' first beats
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
