package main

import (
	"cmp"
	"context"

	"dibs/test/rig"
)

// minShareOfRelease is how much of a release's speed today's code must keep.
const minShareOfRelease = 0.95

func (b *bench) releaseCommit() string { return cmp.Or(b.Release, rig.Releases[len(rig.Releases)-1]) }

// released returns the bench with a release in place of today's code. It is built once, from git history.
func (b *bench) released(ctx context.Context) (released *bench, err error) {
	if b.release == "" {
		b.release, err = rig.BuildRelease(ctx, b.releaseCommit(), b.dir)
	}
	other := *b
	other.dibs = b.release
	return &other, err
}

// againstRelease puts today's code beside a release that is built from git history.
func (b *bench) againstRelease(ctx context.Context) error {
	commit := b.releaseCommit()
	released, err := b.released(ctx)
	if err != nil {
		return err
	}
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}

	type pair struct {
		name           string
		release, today *subject
	}
	var pairs []pair
	var subjects []*subject
	add := func(name string, measure func(*bench) (sample, error)) {
		release := &subject{name: name + ", " + commit, run: func() (sample, error) { return measure(released) }}
		today := &subject{name: name + ", today", run: func() (sample, error) { return measure(b) }}
		pairs = append(pairs, pair{name, release, today})
		subjects = append(subjects, release, today)
	}
	for _, kind := range b.chosenLedgers() {
		add("Orders, "+ledgerNames[kind], func(version *bench) (sample, error) {
			return version.sell(ctx, contender{kind: kind}, crowd)
		})
		add("Sold out, "+ledgerNames[kind], func(version *bench) (sample, error) {
			return version.refuse(ctx, kind, crowd)
		})
	}
	if err := b.alternate(subjects...); err != nil {
		return err
	}
	for _, p := range pairs {
		atLeast(p.name+", today against "+commit, p.today.rate/p.release.rate, minShareOfRelease)
	}
	return nil
}

func (b *bench) chosenLedgers() []rig.Kind {
	if b.AllLedgers {
		return ledgers
	}
	return []rig.Kind{rig.SQLite}
}
