package main

import (
	"context"
	"fmt"
	"os"
)

// full measures how much a large sale slows its own orders.
func (b *bench) full(ctx context.Context) error {
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}
	full, err := b.folder()
	if err != nil {
		return err
	}
	filling, err := b.fill(ctx, full)
	if err != nil {
		return err
	}

	orders := &subject{name: "Dibs, orders on an empty ledger", run: func() (sample, error) {
		return b.onNewNode(ctx, func(n *node) (sample, error) { return b.firstOrders(ctx, n, crowd) })
	}}
	stored := &subject{name: fmt.Sprintf("Dibs, orders with %d in the sale", b.Stored), run: func() (sample, error) {
		n, err := b.startNode(ctx, full)
		if err != nil {
			return sample{}, err
		}
		defer n.Stop()
		return b.newOrders(ctx, n)
	}}
	if err := b.alternate(orders, stored); err != nil {
		return err
	}
	atLeast("Orders on the full ledger against the empty one", stored.rate/orders.rate, 0.9)
	memoryUnder(200, orders, stored, &subject{sample: filling})
	return nil
}

// fill puts the stored orders into the ledger in dir.
func (b *bench) fill(ctx context.Context, dir string) (last sample, err error) {
	n, err := b.startNode(ctx, dir)
	if err != nil {
		return last, err
	}
	defer n.Stop()
	if err := n.open(ctx, plenty, "", ""); err != nil {
		return last, err
	}
	return b.sellUpTo(ctx, n, b.Stored)
}

// sellUpTo sells over HTTP until a node has enough orders, and returns the last run.
func (b *bench) sellUpTo(ctx context.Context, n *node, orders int64) (last sample, err error) {
	for {
		sold, err := n.sold(ctx)
		if err != nil || sold >= orders {
			return last, err
		}
		last, err = b.newOrders(ctx, n)
		if err != nil {
			return last, err
		}
		fmt.Fprintf(os.Stderr, "filling from %d orders: %.0f a second, %.0f MiB\n", sold, last.rate, last.memory)
	}
}

// newOrders is orders, for a sale that has met earlier crowds.
func (b *bench) newOrders(ctx context.Context, n *node) (sample, error) {
	crowd, err := b.fullCrowd()
	if err != nil {
		return sample{}, err
	}
	defer func() { _ = os.Remove(crowd) }()
	return b.orders(ctx, n, crowd)
}
