package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/faults/check"
	"dibs/test/rig"
)

// shape is a kind of sale.
type shape struct {
	name string
	// fields are the sale's and each item's further ones, as JSON.
	fields, itemFields       string
	items                    []string
	limit                    int64
	numbered, draws, hasTill bool
	rules
	// ways are those by which its buyers may sign in.
	ways []check.Way
	// A hosted sale has a roster, and Dibs takes its buyers' money and mails them.
	hosted, hasBeacon bool
}

const (
	hold  = 2 * time.Second
	paid  = `"currency": "CNY", "hold_seconds": 2`
	price = `"price": 100`
)

const entryOpened = `"entry_opens_at": "2020-01-01T00:00:00Z"`

var (
	oneItem    = []string{"a"}
	threeItems = []string{"a", "b", "c"}
)

var shapes = []shape{
	{name: "plain", fields: `"lanes": 1`, itemFields: `"kind": "counted"`, items: oneItem, limit: 1},
	{name: "lanes", fields: `"lanes": 4`, itemFields: `"kind": "counted"`, items: oneItem, limit: 1},
	{name: "paid", fields: paid + `, "lanes": 2`, itemFields: price, items: []string{"a", "b"}, limit: 3},
	{name: "lockers", fields: `"lanes": 2`, itemFields: `"kind": "numbered", "pick": "random"`, items: oneItem, limit: 1, numbered: true},
	{name: "codes", fields: paid, itemFields: price + `, "kind": "codes"`, items: oneItem, limit: 1},
	{name: "queue", fields: paid + `, "waitlist": true, "pace": 500`, itemFields: price, items: oneItem, limit: 1},
	{name: "draw", fields: paid + ", " + entryOpened, itemFields: price, items: oneItem, limit: 1, draws: true},
	{
		name: "ranked", fields: paid + `, "lanes": 3, "redeem": true`, itemFields: price, items: threeItems, limit: 3, hasTill: true,
		rules: rules{ranked: true, inRelease: "a", membersOnly: "b", limited: "c", inSlot: "c"},
	},
	{
		name: "slots", fields: `"lanes": 2`, itemFields: `"kind": "numbered"`, items: threeItems, limit: 3, numbered: true,
		rules: rules{inRelease: "a", limited: "a", membersOnly: "b", inSlot: "c"},
	},
	{
		name: "ranked-draw", fields: paid + `, "waitlist": true, ` + entryOpened, itemFields: price + `, "kind": "numbered", "pick": "random"`,
		items: threeItems, limit: 1, numbered: true, draws: true,
		rules: rules{ranked: true, inRelease: "a", membersOnly: "b"},
	},
}

// selling is one sale, from its creation until it has closed.
type selling struct {
	*run
	shape
	number uint64
	began  time.Time
	// crowd is the number of its buyers.
	crowd int

	mu       sync.Mutex
	evidence *check.Sale
	// again has some claims to repeat once the sale has closed.
	again []check.Call
}

func (r *run) sell(ctx context.Context, kind shape, number uint64) error {
	s := &selling{run: r, shape: kind, number: number, crowd: r.crowd}
	if s.needsOutside() {
		s.crowd = outsideCrowd
	}
	s.evidence = &check.Sale{ID: fmt.Sprint(s.name, "-", number), Limit: s.limit, Numbered: s.numbered, Codes: s.name == "codes"}
	isNewToTheRelease := s.hasRules() || s.needsOutside()
	for isNewToTheRelease && !r.upgraded.Load() && pause(ctx, 100*time.Millisecond) {
	}
	steps := []func(context.Context) error{s.create, s.enrol, s.rush, s.reopenSlot, s.awaitBeacon, s.sellTheRest, s.close}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return fmt.Errorf("sale %s: %w", s.evidence.ID, err)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sales = append(r.sales, s.evidence)
	return nil
}

// operate repeats an operator's request until it has been answered. A conflict counts, since it may be with an earlier try.
func (s *selling) operate(ctx context.Context, method, path, key, body string) (reply client.Reply, err error) {
	err = patiently(ctx, func() error {
		reply, err = s.anyNode().api.Do(ctx, client.Request{Method: method, Path: "/v1/admin/sales" + path, Bearer: rig.AdminKey, Key: key, Body: body})
		if err == nil && reply.Status >= http.StatusMultipleChoices && (reply.Status != http.StatusConflict || path != "") {
			err = fmt.Errorf("%s %s: %s", method, path, reply.Body)
		}
		return err
	})
	return reply, err
}

func (s *selling) edit(ctx context.Context, fields string) error {
	_, err := s.operate(ctx, http.MethodPatch, "/"+s.evidence.ID, "", "{"+fields+"}")
	return err
}

func (s *selling) create(ctx context.Context) error {
	s.began = time.Now().Truncate(time.Millisecond)
	fields, opening := s.fields+s.signInField(), s.began.Truncate(time.Second)
	if s.hasRules() {
		fields += s.planRules()
		opening = s.began.Add(earlyAccess)
	}
	if s.draws {
		opening = s.began.Add(3 * time.Second).Truncate(time.Second)
	}
	var items []string
	for _, item := range s.items {
		itemFields := s.itemFields
		if s.hasRules() {
			itemFields += s.planItemRules(item)
		}
		items = append(items, fmt.Sprintf(`{"id": %q, %s}`, item, itemFields))
	}
	_, err := s.operate(ctx, http.MethodPost, "", "", fmt.Sprintf(`{"id": %q, "title": "Faults", "opens_at": %s, "limit": %d, %s, "items": [%s]}`,
		s.evidence.ID, timeJSON(opening), s.limit, fields, strings.Join(items, ",")))
	for _, item := range s.items {
		err = errors.Join(err, s.supplyFirst(ctx, item))
	}
	return err
}

// supply adds stock in a way that is safe to repeat.
func (s *selling) supply(ctx context.Context, item, key string, units int) error {
	path, body, sent := "/stock", fmt.Sprintf(`{"add": %d}`, units), time.Now()
	switch {
	case s.evidence.Codes:
		path, body = "/codes", fmt.Sprintf(`{"count": %d}`, units)
	case s.numbered:
		rows := []string{"locker"}
		for n := range units {
			rows = append(rows, fmt.Sprint(key, "-", item, n))
		}
		path, body = "/units", strings.Join(rows, "\n")
	}
	_, err := s.operate(ctx, http.MethodPost, "/"+s.evidence.ID+"/items/"+item+path, key+item, body)
	s.evidence.Supply = append(s.evidence.Supply, check.Supply{Item: item, Units: int64(units), Sent: sent, Heard: time.Now()})
	return err
}

// rush sends the crowd. Meanwhile the operator pauses the sale for a moment, and later adds stock.
func (s *selling) rush(ctx context.Context) (err error) {
	var buyers sync.WaitGroup
	defer buyers.Wait()
	for n := 0; n < s.crowd && err == nil; n++ {
		switch n {
		case s.crowd / 3:
			s.evidence.Pausing = time.Now()
			err = s.edit(ctx, `"paused": true`)
		case s.crowd/3 + s.crowd/50:
			err = s.edit(ctx, `"paused": false`)
			s.evidence.Resumed = time.Now()
		case s.crowd * 9 / 10:
			err = s.supply(ctx, s.items[0], "more", s.crowd/50)
		}
		if s.offersSignIn() {
			pause(ctx, signInGap)
		}
		select {
		case s.active <- struct{}{}:
			buyers.Go(func() { s.newBuyer(n).act(ctx) })
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

// sellTheRest ends holds and the line, and then has new buyers claim until each item is sold out for good.
func (s *selling) sellTheRest(ctx context.Context) error {
	if s.tamper != nil {
		if err := s.tamper(s.world, s.evidence); err != nil {
			return err
		}
	}
	fields := `"hold_seconds": 0, "pace": null, "waitlist": false`
	if s.hosted {
		fields += `, "payment": []`
		s.evidence.Money.Waiving = time.Now()
	}
	if err := s.edit(ctx, fields); err != nil {
		return err
	}
	for n, began := s.crowd, time.Now(); time.Since(began) < 2*patience; pause(ctx, 100*time.Millisecond) {
		reply, err := s.operate(ctx, http.MethodGet, "/"+s.evidence.ID, "", "")
		var counts client.Sale
		err = errors.Join(err, json.Unmarshal(reply.Body, &counts))
		if err != nil {
			return err
		}
		var buyers sync.WaitGroup
		left := int64(0)
		for _, item := range counts.Items {
			for range min(item.Available, atOnce) + 1 {
				b := s.newBuyer(n)
				n++
				buyers.Go(func() { b.insist(ctx, check.Call{Kind: check.Claim, Item: item.ID, Quantity: 1}) })
			}
			left += item.Available + item.Held + item.Scheduled
		}
		buyers.Wait()
		if left == 0 {
			return nil
		}
	}
	return errors.New("it has units that neither lapse nor sell")
}

func (s *selling) close(ctx context.Context) error {
	s.evidence.Closing = time.Now().Truncate(time.Millisecond)
	err := s.edit(ctx, fmt.Sprintf(`"closes_at": %q`, s.evidence.Closing.Format(time.RFC3339Nano)))
	var buyers sync.WaitGroup
	for _, claim := range s.again {
		buyers.Go(func() { s.buyerNamed(claim.Buyer, nil).insist(ctx, claim) })
	}
	buyers.Wait()
	return err
}
