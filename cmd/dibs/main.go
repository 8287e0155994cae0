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
	Demo          demoCommand       `cmd:"" help:"Run a throwaway server, rehearse a rush on it, and leave a sample sale to try."`
	Serve         serveCommand      `cmd:"" help:"Run a node."`
	Token         tokenCommand      `cmd:"" help:"Print a buyer's token."`
	Rehearse      rehearseCommand   `cmd:"" help:"Send a simulated crowd to a scratch sale, and give a verdict."`
	Audit         auditCommand      `cmd:"" help:"Recount the ledger; exit 1 if it is wrong."`
	Publish       publishCommand    `cmd:"" help:"Write a sale's page as a static site."`
	VerifyDraw    verifyCommand     `cmd:"" help:"Recompute a draw; exit 1 if it differs."`
	Backup        backupCommand     `cmd:"" help:"Copy a SQLite ledger with its secrets, also while it sells."`
	Restore       restoreCommand    `cmd:"" help:"Unpack a backup into an empty --data."`
	ResetPassword resetCommand      `cmd:"" help:"Print a link with which somebody chooses a new password for the console."`
	Completion    completionCommand `cmd:"" help:"Print a script that completes commands and flags in a shell."`
	Version       versionCommand    `cmd:"" help:"Print the version."`
}

const howToStart = `Dibs hands out scarce things to a crowd that arrives all at once.

  dibs demo     Try it. Nothing is kept.
  dibs serve    Run it. The first time, it prints a link to set up its console in your browser.
  dibs --help   List every command.
`

// errFound makes the exit status 1 for a command that has printed what it found.
var errFound = errors.New("problems found")

func main() {
	if len(os.Args) == 1 {
		fmt.Print(howToStart)
		return
	}
	command := kong.Parse(new(commands),
		kong.Name("dibs"),
		kong.Description("Dibs hands out scarce things to a crowd that arrives all at once."),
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
