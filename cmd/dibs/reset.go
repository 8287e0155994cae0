package main

import (
	"context"
	"fmt"

	"dibs/internal/app"
	"dibs/internal/staff"
)

type resetCommand struct {
	Name      string `arg:"" help:"The name that the person signs in to the console with."`
	PublicURL string `name:"public-url" default:"http://127.0.0.1:8080" placeholder:"URL" help:"Where the console is reached (default: ${default})."`
	app.Storage
}

func (c *resetCommand) Run(ctx context.Context) error {
	base, err := app.CleanPublicURL(c.PublicURL)
	if err != nil {
		return err
	}
	ticket, err := c.ResetPassword(ctx, c.Name)
	if err != nil {
		return err
	}
	link := base + staff.WelcomePath + ticket
	fmt.Printf("The old password no longer works. Choose a new one within a day, at:\n\n  %s\n", link)
	return nil
}
