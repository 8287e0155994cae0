package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"dibs/test/faults/check"
	"dibs/test/rig"
)

var (
	partKinds = []string{"node", "worker", "database", "pooler", "redis", "memcached", "zookeeper", "mail", "login", "openid", "providers", "drand"}
	// inProcess are the kinds of part that run in this process, so that only their network can be harmed.
	inProcess  = []string{"openid", "providers", "drand"}
	faultKinds = []string{"kill", "freeze", "delay", "cut", "silence", "flush", "roll back", "failover", "upgrade"}
)

// timesInPass says how often a pass has a kind of fault for a kind of part. Upgrades come once, before the first pass.
func (w *world) timesInPass(fault, part string) int {
	switch {
	case fault == "upgrade",
		(fault == "kill" || fault == "freeze") && slices.Contains(inProcess, part),
		fault == "flush" && !slices.Contains([]string{"redis", "memcached", "zookeeper"}, part),
		fault == "roll back" && part != "redis",
		fault == "failover" && (part != "database" || w.pair == nil):
		return 0
	case fault == "failover":
		return 2 // once from a dead primary, and once from a silent one
	default:
		return 1
	}
}

// strike is a fault that has been planned.
type strike struct {
	kind       string
	part       *part
	gap, lasts time.Duration
	// after is the number of claims that it waits for, which spreads the faults over them all.
	after int64
	// manner chooses among the ways to do it.
	manner int
}

// schedule has each kind of fault for each kind of part in every pass, in random order.
func (r *run) schedule(random *rand.Rand) (all []strike) {
	for range r.passes {
		var pass []strike
		for _, kind := range partKinds {
			parts := slices.DeleteFunc(slices.Clone(r.parts), func(p *part) bool { return p.kind != kind })
			if len(parts) == 0 {
				continue
			}
			for _, fault := range faultKinds {
				for turn := range r.timesInPass(fault, kind) {
					s := r.planStrike(random, fault, parts[random.IntN(len(parts))])
					if fault == "failover" {
						s.manner = turn
					}
					pass = append(pass, s)
				}
			}
		}
		random.Shuffle(len(pass), func(i, j int) { pass[i], pass[j] = pass[j], pass[i] })
		all = append(all, pass...)
	}
	return all
}

func (r *run) planStrike(random *rand.Rand, fault string, target *part) strike {
	s := strike{kind: fault, part: target, manner: random.IntN(3)}
	s.gap = time.Duration(500+random.IntN(2000)) * time.Millisecond
	s.lasts = time.Duration(100+random.IntN(2000)) * time.Millisecond
	if r.brief {
		s.gap, s.lasts = s.gap/2, s.lasts/2
	} else if random.IntN(4) == 0 {
		s.lasts += 5 * time.Second // past the timeouts of locks, leases and sessions
	}
	return s
}

// upgradeAll replaces the nodes of the release one by one. No other
// fault comes meanwhile, since a release need not survive the newer kinds.
func (r *run) upgradeAll(ctx context.Context, random *rand.Rand) error {
	for _, i := range random.Perm(len(r.parts)) {
		if r.parts[i].installToday == nil {
			continue
		}
		s := r.planStrike(random, "upgrade", r.parts[i])
		pause(ctx, s.gap+s.lasts)
		if err := r.strike(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// harm carries out the strikes, two at a time. It never has two on one part, or two on the network.
func (r *run) harm(ctx context.Context, strikes []strike) error {
	next, errs := make(chan strike, len(strikes)), make([]error, 2)
	for i, s := range strikes {
		s.after = r.claims * int64(i+1) / int64(len(strikes))
		next <- s
	}
	close(next)
	var wg sync.WaitGroup
	var network sync.Mutex
	for i := range errs {
		wg.Go(func() {
			for s := range next {
				for r.claimed.Load() < s.after && pause(ctx, 10*time.Millisecond) {
				}
				if errs[i] != nil || !pause(ctx, s.gap) {
					return
				}
				onNetwork := s.kind == "delay" || s.kind == "cut" || s.kind == "silence"
				s.part.busy <- struct{}{}
				if onNetwork {
					network.Lock()
				}
				errs[i] = r.strike(ctx, s)
				<-s.part.busy
				if onNetwork {
					network.Unlock()
				}
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (r *run) strike(ctx context.Context, s strike) error {
	if s.part.Service != nil && s.part.Ended() { // A kill would start it again, and so hide the crash.
		return fmt.Errorf("%s ended by itself:\n%s", s.part.name, s.part.Log())
	}
	if s.kind == "roll back" {
		if err := s.part.Tell(ctx, "SAVE"); err != nil {
			return err
		}
		pause(ctx, s.lasts)
	}
	f := check.Fault{Kind: s.kind, Part: s.part.kind, Name: s.part.name}
	for f.InFlight = r.inFlight.Load(); f.InFlight < fewInFlight; f.InFlight = r.inFlight.Load() {
		if !pause(ctx, time.Millisecond) {
			return nil
		}
	}
	f.Begin = time.Now()
	err := s.do(ctx, r.world)
	f.End = time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = append(r.faults, f)
	_, _ = fmt.Fprintf(r.log, "%s, %d claims so far: %s\n", r.ledger, r.claimed.Load(), f)
	return err
}

// do returns once the part is back.
func (s strike) do(ctx context.Context, w *world) (err error) {
	p := s.part
	switch s.kind {
	case "kill":
		p.Kill()
		pause(ctx, s.lasts)
		return p.restart(ctx)
	case "freeze":
		defer p.Thaw()
		err = p.Freeze()
	case "roll back":
		p.Kill()
		return errors.Join(p.restart(ctx), os.Remove(filepath.Join(p.Dir, "dump.rdb")))
	case "flush":
		if command := map[string]string{"redis": "FLUSHALL", "memcached": "flush_all"}[p.kind]; command != "" {
			return p.Tell(ctx, command)
		}
		p.Kill()
		return errors.Join(os.RemoveAll(filepath.Join(p.Dir, "data")), p.restart(ctx))
	case "upgrade":
		p.Stop()
		p.installToday()
		return p.restart(ctx)
	case "failover":
		return w.failOver(ctx, s)
	case "silence":
		for _, link := range p.links {
			reappear, err := link.Vanish()
			if err != nil {
				return err
			}
			defer reappear()
		}
	case "delay":
		for _, link := range p.links {
			defer link.Heal()
			err = errors.Join(err, link.Delay([]time.Duration{30, 300, 1200}[s.manner]*time.Millisecond))
		}
	case "cut":
		for _, link := range p.links {
			if s.manner == 0 {
				link.Stop()
				defer func() { err = errors.Join(err, patiently(ctx, link.Start)) }()
			} else {
				defer link.Heal()
				err = errors.Join(err, []func(*rig.Proxy) error{1: (*rig.Proxy).Silence, 2: (*rig.Proxy).Deafen}[s.manner](link))
			}
		}
	}
	pause(ctx, s.lasts)
	return err
}

// restart tries again, as a supervisor would: a node does not start while its database is away.
func (p *part) restart(ctx context.Context) error {
	return patiently(ctx, func() error { return p.Start(ctx) })
}
