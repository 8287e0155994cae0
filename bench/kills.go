package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// kills counts the orders that were announced, and are not there after a kill -9 and a restart.
func (b *bench) kills(ctx context.Context) error {
	fmt.Println("| Announced orders lost to `kill -9` of | The server | The server and Redis |\n|---|---|---|")
	for _, c := range contenders {
		_, err := b.selling(ctx, c, func(e *entrant) (sample, error) {
			alone, err := b.lose(ctx, e, false)
			both := ""
			if err == nil && c.redis {
				both, err = b.lose(ctx, e, true)
			}
			fmt.Printf("| %s | %s | %s |\n", c, alone, both)
			return sample{}, err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", c, err)
		}
	}
	return nil
}

func (b *bench) lose(ctx context.Context, e *entrant, withRedis bool) (string, error) {
	rushing, over := context.WithCancel(ctx)
	defer over()
	const rate = 20_000 // about what the sender can manage
	all, err := b.arrive(rushing, e.URL, rate, 3, func() {
		time.Sleep(2 * time.Second)
		e.Kill()
		if withRedis {
			e.cache.Kill()
		}
		time.AfterFunc(100*time.Millisecond, over) // for the answers that were on their way
	})
	if withRedis {
		err = errors.Join(err, e.cache.Start(ctx))
	}
	err = errors.Join(err, e.Start(ctx))
	if err != nil {
		return "", err
	}
	// Whatever it can still store is not lost.
	for was, now := int64(-1), int64(0); err == nil && now != was; {
		time.Sleep(time.Second)
		was = now
		now, err = e.stored(ctx)
	}
	stored, failure := e.buyers(ctx)
	announced, lost := 0, 0
	for _, a := range all {
		if !a.won {
			continue
		}
		announced++
		if !stored[a.id] && !stored[recipeBuyer(a.token)] {
			lost++
		}
	}
	if announced == 0 {
		err = errors.Join(err, errors.New("nobody won before the kill, so nothing could be lost"))
	}
	return fmt.Sprintf("%d of %d", lost, announced), errors.Join(err, failure)
}

func (e *entrant) buyers(ctx context.Context) (map[string]bool, error) {
	rows, err := e.sql.QueryContext(ctx, `SELECT buyer FROM `+e.table())
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	buyers := map[string]bool{}
	for buyer := ""; err == nil && rows.Next(); buyers[buyer] = true {
		err = rows.Scan(&buyer)
	}
	return buyers, errors.Join(err, rows.Err())
}
