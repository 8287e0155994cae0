// Command faults sells to a crowd from real processes while it harms them, and then
// checks the promises. docs/reliability.md explains the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"dibs/test/rig"
)

type command struct {
	Ledgers []string      `arg:"" optional:"" enum:"sqlite,postgres,mysql" help:"Ledgers to run on, of ${enum}; all by default."`
	Seed    uint64        `default:"1" help:"Chooses the faults and what each buyer does."`
	Passes  int           `default:"3" help:"How often each kind of fault hits each part, on each ledger."`
	Claims  int64         `default:"340000" help:"The fewest claims to send to each ledger."`
	Soak    time.Duration `help:"Instead, sell for this long on SQLite with no fault, and watch memory, goroutines and the log."`
	Seeded  int           `placeholder:"FAULTS" help:"Instead, run the nodes in this process, and inject so many faults at the store's boundary."`
}

func main() {
	var c command
	parsed := kong.Parse(&c, kong.Name("faults"))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := c.run(ctx)
	stop()
	parsed.FatalIfErrorf(err)
}

func (c *command) run(ctx context.Context) (err error) {
	passesFit := c.Passes >= 0 && c.Passes <= 20
	soakFits := c.Soak == 0 || (c.Soak >= time.Minute && c.Soak <= time.Hour)
	if !passesFit || !soakFits || c.Claims > 5_000_000 {
		return errors.New("--passes must be from 0 to 20, --claims at most 5000000, and --soak from 1m to 1h")
	}
	if c.Seeded < 0 || c.Seeded > 50_000 {
		return errors.New("--seeded must be from 1 to 50000")
	}
	dir, err := os.MkdirTemp("", "dibs-faults-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	p := plan{seed: c.Seed, dir: dir, claims: c.Claims, crowd: 2000, log: os.Stderr}
	if c.Seeded > 0 {
		return runSeeded(ctx, p, c.ledgers(), c.Seeded)
	}
	p.dibs, err = rig.Build(ctx, "dibs/cmd/dibs", dir)
	if err != nil {
		return err
	}
	if c.Soak > 0 {
		return soak(ctx, p, c.Soak)
	}
	if err := p.buildRelease(ctx); err != nil {
		return err
	}
	var results []*result
	for _, p.ledger = range c.ledgers() {
		p.tiers = true
		p.outsideSales = outsideShapes
		p.passes = c.Passes
		r, err := p.run(ctx)
		if err != nil {
			return fmt.Errorf("on %s with --seed %d: %w", p.ledger, c.Seed, err)
		}
		if err := r.judge(); err != nil {
			return err
		}
		results = append(results, r)
	}
	printHits(results)
	printSignIns(results)
	printOutside(results)
	printTotals(results...)
	return nil
}

// ledgers returns those that were named, or else all.
func (c *command) ledgers() (kinds []rig.Kind) {
	for _, kind := range []rig.Kind{rig.SQLite, rig.PostgreSQL, rig.MySQL} {
		if len(c.Ledgers) == 0 || slices.Contains(c.Ledgers, kind.String()) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// buildRelease makes the nodes begin as the last release. Without the project's history it only says so.
func (p *plan) buildRelease(ctx context.Context) (err error) {
	p.release, err = rig.BuildRelease(ctx, rig.Releases[len(rig.Releases)-1], p.dir)
	if errors.Is(err, rig.ErrNoHistory) {
		_, err = fmt.Fprintln(p.log, "there will be no upgrade:", err)
	}
	return err
}
