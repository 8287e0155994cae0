package main

import (
	"context"
	"fmt"

	"dibs/internal/app"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write. It holds the secrets, so keep it safe."`
	app.Storage
	app.Secrets
}

func (c *backupCommand) Run(ctx context.Context) error {
	c.ReadVariables()
	missing, err := c.Backup(ctx, c.File, c.Secrets)
	if err != nil {
		return err
	}
	fmt.Println("Wrote", c.File)
	for _, variable := range missing {
		fmt.Printf("It lacks %s, which is neither set here nor kept in %s. "+
			"Set it for this command, or again for the restored node.\n", variable, c.Data)
	}
	return nil
}

type restoreCommand struct {
	File string `arg:"" help:"A file from dibs backup."`
	app.Storage
}

func (c *restoreCommand) Run(ctx context.Context) error {
	if err := c.Restore(ctx, c.File); err != nil {
		return err
	}
	fmt.Printf("Restored into %s. "+
		"Orders made after the backup are not in it, and their units will be on sale again.\n", c.Data)
	return nil
}
