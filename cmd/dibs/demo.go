package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"dibs/internal/app"
	"dibs/internal/tools/demo"
	"dibs/internal/tools/rehearse"
)

type demoCommand struct {
	Listen string `placeholder:"HOST:PORT" help:"Address to serve on (default: 127.0.0.1:8080, or a free port if that is taken)."`
}

func (c *demoCommand) Run(ctx context.Context) error {
	node, err := app.StartThrowaway(ctx, cmp.Or(c.Listen, "127.0.0.1:8080"), quietLog())
	if err != nil && c.Listen == "" {
		node, err = app.StartThrowaway(ctx, "127.0.0.1:0", quietLog())
	}
	if err != nil {
		return err
	}
	fmt.Printf("Dibs is running at %s, on a throwaway ledger. First, a rehearsal.\n\n", node.URL)
	err = showDemo(ctx, node)
	if err != nil && ctx.Err() == nil {
		return errors.Join(err, node.Close())
	}
	return runUntilStopped(ctx, node)
}

func showDemo(ctx context.Context, node *app.Node) error {
	crowd := rehearse.Crowd{Buyers: 20_000, Stock: 1000, Connections: 200, Lanes: 1}
	if err := runRehearsal(ctx, []string{node.URL}, node.Secrets, crowd, false); err != nil {
		return err
	}
	link, err := node.DemoLink(ctx)
	if err != nil {
		return err
	}
	return demo.Offer(ctx, os.Stdout, link, node.URL, node.Secrets.AdminKey, node.Secrets.BuyerSecret)
}
