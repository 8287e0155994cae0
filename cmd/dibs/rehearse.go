package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"golang.org/x/term"

	"dibs/internal/app"
	"dibs/internal/tools/rehearse"
)

type rehearseCommand struct {
	URL []string `placeholder:"URL" help:"The node to rehearse on, or several that share a ledger; a throwaway one by default."`
	rehearse.Crowd
	JSON bool `help:"Print the report as JSON."`
	app.Storage
	app.Secrets
}

func (c *rehearseCommand) Run(ctx context.Context) error {
	if len(c.URL) == 0 {
		return c.runOnThrowaway(ctx)
	}
	secrets, err := c.FindSecrets(c.Secrets)
	if err != nil {
		return err
	}
	return runRehearsal(ctx, c.URL, secrets, c.Crowd, c.JSON)
}

func (c *rehearseCommand) runOnThrowaway(ctx context.Context) error {
	node, err := app.StartThrowaway(ctx, "127.0.0.1:0", quietLog())
	if err != nil {
		return err
	}
	err = runRehearsal(ctx, []string{node.URL}, node.Secrets, c.Crowd, c.JSON)
	return errors.Join(err, node.Close())
}

func runRehearsal(ctx context.Context, urls []string, secrets app.Secrets, crowd rehearse.Crowd, asJSON bool) error {
	opts := rehearse.Options{URLs: urls, AdminKey: secrets.AdminKey, BuyerSecret: secrets.BuyerSecret, Crowd: crowd}
	if term.IsTerminal(int(os.Stderr.Fd())) { //nolint:gosec // a descriptor fits an int
		opts.Progress = os.Stderr
	}
	report, err := rehearse.Run(ctx, opts)
	if report == nil {
		return err
	}
	err = errors.Join(err, printReport(report, asJSON))
	if err == nil && !report.OK {
		return errFound
	}
	return err
}

func printReport(report *rehearse.Report, asJSON bool) error {
	if asJSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	_, err := os.Stdout.WriteString(report.String())
	return err
}
