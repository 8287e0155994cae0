package main

import (
	"errors"
	"fmt"
	"time"

	"dibs/internal/account/token"
	"dibs/internal/app"
)

type tokenCommand struct {
	Buyer string        `arg:"" help:"The buyer's id."`
	TTL   time.Duration `default:"24h" help:"How long the token is valid."`
	app.Storage
	BuyerSecret string `placeholder:"SECRET" help:"The node's buyer secret, if it is not in the data folder."`
}

func (c *tokenCommand) Run() error {
	if c.TTL < time.Second {
		return errors.New("--ttl must be a second or more")
	}
	secret, err := c.FindBuyerSecret(c.BuyerSecret)
	if err != nil {
		return err
	}
	signed, err := token.Sign(secret, c.Buyer, time.Now().Add(c.TTL))
	if err != nil {
		return err
	}
	_, err = fmt.Println(signed)
	return err
}
