package main

import (
	"context"
	"errors"
	"net/url"

	"dibs/test/rig"
)

// poolerSessions is fewer than the connections of the two nodes behind the pooler.
const poolerSessions = 16

// startPostgres starts a primary with a synchronous standby, and a pooler in front of whichever is the primary.
func (w *world) startPostgres(ctx context.Context) (direct, pooled server, err error) {
	w.pair, err = rig.StartPair(ctx)
	if err != nil {
		return direct, pooled, err
	}
	w.undo = append(w.undo, w.pair.Remove)
	primary := w.pair.Primary
	direct = server{w.add("database", "database", primary.Service), "--db", []url.URL{primary.URL, w.pair.Standby.URL}}
	pooler, err := rig.StartPooler(ctx, primary.URL, poolerSessions)
	if err != nil {
		return direct, pooled, err
	}
	w.pooler = poolerPart{part: w.add("pooler", "pooler", pooler.Service), pointAt: pooler.PointAt}
	w.db, err = rig.OpenSQL(w.pair.URL())
	return direct, server{w.pooler.part, "--db", []url.URL{pooler.URL}}, err
}

// poolerPart is the part that is the pooler.
type poolerPart struct {
	*part
	pointAt func(url.URL) error
}

// failOver kills or silences the primary, and promotes the standby. It returns once that has a standby of its own.
func (w *world) failOver(ctx context.Context, s strike) error {
	old := w.pair.Primary
	if s.manner == 0 {
		old.Kill()
	} else if err := old.Freeze(); err != nil {
		return err
	}
	pause(ctx, s.lasts)
	if err := w.pair.Promote(ctx); err != nil {
		return err
	}
	s.part.Service = w.pair.Primary.Service
	if err := w.movePooler(ctx); err != nil {
		return err
	}
	pause(ctx, s.lasts) // The nodes must find the new primary also while the old one says nothing.
	old.Kill()
	return w.pair.RebuildStandby(ctx)
}

func (w *world) movePooler(ctx context.Context) error {
	w.pooler.busy <- struct{}{}
	defer func() { <-w.pooler.busy }()
	w.pooler.Kill()
	return errors.Join(w.pooler.pointAt(w.pair.Primary.URL), w.pooler.restart(ctx))
}
