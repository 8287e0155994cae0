// Command bench measures Dibs against baselines, in turn and under the same
// load, and prints the ratios. docs/performance.md explains the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"dibs/test/rig"
)

type commands struct {
	Run    runCommand    `cmd:"" default:"withargs" help:"Run the benchmark."`
	Fixed  fixedCommand  `cmd:"" hidden:"" help:"Serve the fixed reply."`
	Recipe recipeCommand `cmd:"" hidden:"" help:"Serve one of the usual recipes."`
}

type runCommand struct {
	Suites      []string `arg:"" optional:"" enum:"compare,arrivals,kills,refusals,full,holds,lanes,units,files,redis,overload,reads,line,console" help:"Suites to run, of ${enum}; all by default."`
	Seconds     int      `default:"10" help:"Length of each run."`
	Runs        int      `default:"3" help:"Runs of each subject; the median counts."`
	Connections int      `default:"256" help:"Connections that wrk keeps busy."`
	Stored      int64    `default:"1000000" help:"Orders in the ledger that is not empty."`
	Rate        int      `default:"4000" help:"Claims a second in the arrivals suite."`
	Chart       string   `default:"docs/compare.svg" help:"Where the compare suite draws its chart."`
}

// bench is what the suites share.
type bench struct {
	runCommand
	dir             string
	dibs, self, wrk string // programs
}

func main() {
	command := kong.Parse(new(commands), kong.Name("bench"))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	command.BindTo(ctx, (*context.Context)(nil))
	err := command.Run()
	stop()
	command.FatalIfErrorf(err)
}

func (c *runCommand) Run(ctx context.Context) (err error) {
	if c.Seconds < 1 || c.Seconds > 60 || c.Runs < 1 || c.Runs > 15 || c.Connections < 1 || c.Rate < 1 || c.Rate > 200_000 {
		return errors.New("--seconds must be from 1 to 60, --runs from 1 to 15, --rate from 1 to 200000, and --connections 1 or more")
	}
	b := &bench{runCommand: *c}
	if b.wrk, err = rig.Find("wrk", "wrk"); err != nil {
		return err
	}
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "dibs-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := os.WriteFile(b.loadScript(), loadScript, 0o600); err != nil {
		return err
	}
	if b.dibs, err = rig.Build(ctx, "dibs/cmd/dibs", b.dir); err != nil {
		return err
	}
	for _, suite := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"compare", b.compare}, {"arrivals", b.arrivals}, {"kills", b.kills}, {"refusals", b.refusing}, {"full", b.full},
		{"holds", b.holds}, {"lanes", b.lanes}, {"units", b.units}, {"files", b.files},
		{"redis", b.redis}, {"overload", b.overload}, {"reads", b.reads}, {"line", b.line}, {"console", b.console},
	} {
		if len(c.Suites) == 0 || slices.Contains(c.Suites, suite.name) {
			fmt.Printf("\n## %s: %d cores\n\n", suite.name, runtime.NumCPU())
			if err := suite.run(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// lasting returns the bench with runs of another length.
func (b *bench) lasting(seconds int) *bench {
	other := *b
	other.Seconds = seconds
	return &other
}

// folder makes a new folder for one server.
func (b *bench) folder() (string, error) { return os.MkdirTemp(b.dir, "") }
