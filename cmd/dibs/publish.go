package main

import (
	"context"
	"fmt"

	"dibs/internal/app"
	"dibs/internal/tools/client"
	"dibs/internal/tools/publish"
)

type publishCommand struct {
	Sale      string `arg:"" help:"The sale's id."`
	Dir       string `arg:"" help:"The folder to write."`
	PublicURL string `name:"public-url" required:"" placeholder:"URL" help:"Where buyers reach the API. With no ledger here, the sale is read from it too."`
	Watch     bool   `help:"Stay, and keep the page and its status file current."`
	app.Storage
}

func (c *publishCommand) Run(ctx context.Context) error {
	api, err := app.CleanPublicURL(c.PublicURL)
	if err != nil {
		return err
	}
	p := &publish.Publisher{API: api, Dir: c.Dir, Watch: c.Watch}
	if c.HasLedger() {
		ledger, err := c.ReadLedger(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = ledger.Close() }()
		p.Read = publish.FromLedger(ledger, c.Sale)
	} else {
		node, err := client.New(api, "", 1)
		if err != nil {
			return err
		}
		p.Read = publish.FromAPI(node, c.Sale)
	}
	if err := p.Publish(ctx); err != nil {
		return fmt.Errorf("cannot publish %q: %w", c.Sale, err)
	}
	fmt.Printf("Wrote %s. If it is not served from %s, name its origin in the nodes' --cors-origin.\n", c.Dir, api)
	if c.Watch {
		fmt.Println("Keeping it current. Serve status.json uncached. Press Ctrl-C to stop.")
		p.KeepCurrent(ctx, quietLog())
	}
	return nil
}
