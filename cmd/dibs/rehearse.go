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

func (c *rehearseCommand) Run(ctx context.Context) (err error) {
	if len(c.URL) == 0 {
		node, startErr := app.StartThrowaway(ctx, "127.0.0.1:0", quietLog())
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, node.Close()) }()
		c.URL, c.Secrets = []string{node.URL}, node.Secrets
	} else if c.Secrets, err = c.FindSecrets(c.Secrets); err != nil {
		return err
	}
	return runRehearsal(ctx, c.URL, c.Secrets, c.Crowd, c.JSON)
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
	if asJSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		err = errors.Join(err, encoder.Encode(report))
	} else {
		_, printErr := os.Stdout.WriteString(report.String())
		err = errors.Join(err, printErr)
	}
	if err == nil && !report.OK {
		return errFound
	}
	return err
}
