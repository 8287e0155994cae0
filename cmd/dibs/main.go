// Command dibs hands out scarce things to a crowd that arrives all at once.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // so that zones work on a machine that has none installed

	"github.com/alecthomas/kong"

	"dibs/internal/app"
)

type commands struct {
	Demo       demoCommand     `cmd:"" help:"Run a throwaway server, rehearse a rush on it, and leave a sample sale to try."`
	Serve      serveCommand    `cmd:"" help:"Run a node."`
	Token      tokenCommand    `cmd:"" help:"Print a buyer's token."`
	Rehearse   rehearseCommand `cmd:"" help:"Send a simulated crowd to a scratch sale, and give a verdict."`
	Audit      auditCommand    `cmd:"" help:"Recount the ledger; exit 1 if it is wrong."`
	Publish    publishCommand  `cmd:"" help:"Write a sale's page as a static site."`
	VerifyDraw verifyCommand   `cmd:"" help:"Recompute a draw; exit 1 if it differs."`
	Version    versionCommand  `cmd:"" help:"Print the version."`
}

// errFound makes the exit status 1 for a command that has printed what it found.
var errFound = errors.New("problems found")

func main() {
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	command := kong.Parse(new(commands),
		kong.Name("dibs"),
		kong.Description("Dibs hands out scarce things to a crowd that arrives all at once. Start with: dibs demo"),
		kong.DefaultEnvars("DIBS"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	command.BindTo(ctx, (*context.Context)(nil))
	err := command.Run()
	if errors.Is(err, errFound) {
		os.Exit(1)
	}
	command.FatalIfErrorf(err)
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("dibs", app.Version())
	return err
}
