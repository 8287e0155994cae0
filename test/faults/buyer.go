package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"dibs/internal/account/token"
	"dibs/internal/tools/client"
	"dibs/test/faults/check"
	"dibs/test/rig"
)

// buyer is one person, and the shop that acts for them.
type buyer struct {
	*selling
	id, bearer string
	chance     *rand.Rand
}

func (s *selling) buyerID(n int) string { return fmt.Sprint(s.number, "-", n) }

func (s *selling) newBuyer(n int) *buyer {
	id := s.buyerID(n)
	if s.isMember(n) {
		s.mu.Lock()
		s.evidence.Members[id] = true
		s.mu.Unlock()
	}
	return s.buyerNamed(id, s.random(s.number, n))
}

func (s *selling) buyerNamed(id string, chance *rand.Rand) *buyer {
	s.mu.Lock()
	defer s.mu.Unlock()
	var groups []string
	if s.evidence.Members[id] {
		groups = []string{members}
	}
	bearer, _ := token.Sign(rig.BuyerSecret, id, time.Now().Add(longest), groups...) // the id is valid
	return &buyer{s, id, bearer, chance}
}

func (b *buyer) percent(share int) bool { return b.chance.IntN(100) < share }

// act takes over a place among the active buyers, and gives it up before any long wait.
func (b *buyer) act(ctx context.Context) {
	rest := sync.OnceFunc(func() { <-b.active })
	defer rest()
	if b.offersSignIn() {
		rest()
		if !b.signIn(ctx) {
			return
		}
	}
	item := b.items[b.chance.IntN(len(b.items))]
	quantity := 1 + b.chance.Int64N(min(b.limit, 2))
	claim := check.Call{Kind: check.Claim, Buyer: b.id, Item: item, Quantity: quantity}
	if b.ranked {
		claim.Item, claim.Choices = "", b.rank()
	}
	if b.percent(50) {
		claim.Key = "first"
	}
	var others sync.WaitGroup
	defer others.Wait()
	if b.percent(20) {
		_, _ = b.anyNode().api.Do(ctx, client.Request{Method: http.MethodGet, Path: "/v1/sales/" + b.evidence.ID + "/status"})
	}
	switch style := b.chance.IntN(100); {
	case style < 15: // a double click
		others.Go(func() { b.send(ctx, claim, false) })
	case style < 20: // from another device, with its own key
		other := claim
		other.Key = "second"
		others.Go(func() { b.send(ctx, other, false) })
	case style < 30:
		b.send(ctx, claim, true)
	case style < 36:
		hasty, hangUp := context.WithTimeout(ctx, time.Duration(b.chance.IntN(30_000))*time.Microsecond)
		b.send(hasty, claim, false)
		hangUp()
		if b.percent(30) {
			return
		}
	}
	answer := b.insist(ctx, claim)
	if b.percent(30) {
		b.insist(ctx, claim)
	}
	if b.percent(4) {
		b.mu.Lock()
		b.again = append(b.again, claim)
		b.mu.Unlock()
	}
	if answer.State == "waiting" {
		rest()
		if b.percent(15) && !b.hasBeacon { // Nobody may leave while a draw waits for its beacon.
			b.insist(ctx, check.Call{Kind: check.Leave})
		}
		pause(ctx, time.Duration(b.chance.Int64N(int64(2*hold))))
		answer = b.insist(ctx, check.Call{Kind: check.Me})
	}
	switch {
	case answer.State != "won":
	case b.hosted:
		b.payAtProviders(ctx, answer.Orders[0])
	default:
		b.settle(ctx, answer.Orders[0], claim, rest)
	}
}

// settle pays in time, late or never, or gives the order up and perhaps tries again.
func (b *buyer) settle(ctx context.Context, order client.Order, claim check.Call, rest func()) {
	pay, cancel := check.Call{Kind: check.Pay, Target: order.ID}, check.Call{Kind: check.Cancel, Target: order.ID}
	switch fate := b.chance.IntN(100); {
	case fate < 10:
		b.insist(ctx, cancel)
		b.insist(ctx, claim)
	case order.Status != "held" && fate < 20:
		b.insist(ctx, check.Call{Kind: check.Me})
	case order.Status != "held":
	case fate < 20:
		rest()
		pause(ctx, time.Until(order.ExpiresAt)+time.Duration(b.chance.IntN(800)-200)*time.Millisecond)
		b.insist(ctx, pay)
	case fate < 25:
		b.insist(ctx, pay)
		b.insist(ctx, cancel)
	case fate < 85:
		if paid := b.insist(ctx, pay); b.hasTill && len(paid.Orders) > 0 && paid.Orders[0].Status == "confirmed" {
			b.showAtTwoTills(ctx, paid.Orders[0])
		}
	}
}

// insist repeats a request until it has a verdict, sooner than Retry-After asks.
func (b *buyer) insist(ctx context.Context, c check.Call) *check.Call {
	for began := time.Now(); ; {
		answer := b.send(ctx, c, false)
		answer.GaveUp = answer.Undecided() && time.Since(began) > patience
		done := !answer.Undecided() || answer.GaveUp
		if done || !pause(ctx, 250*time.Millisecond) {
			return answer
		}
	}
}

func (b *buyer) request(c check.Call) client.Request {
	sale := "/v1/sales/" + b.evidence.ID
	switch c.Kind {
	case check.Me:
		return client.Request{Method: http.MethodGet, Path: sale + "/me", Bearer: b.bearer}
	case check.Leave:
		return client.Request{Method: http.MethodDelete, Path: sale + "/me/entry", Bearer: b.bearer}
	case check.Pay:
		return client.Request{Method: http.MethodPost, Path: "/v1/admin/orders/" + c.Target + "/confirm", Bearer: rig.AdminKey, Body: `{"payment_ref": "p"}`}
	case check.Checkout:
		return client.Request{Method: http.MethodPost, Path: "/v1/orders/" + c.Target + "/pay", Bearer: b.bearer, Body: fmt.Sprintf(`{"provider": %q}`, c.Provider)}
	case check.Cancel:
		return client.Request{Method: http.MethodPost, Path: "/v1/admin/orders/" + c.Target + "/cancel", Bearer: rig.AdminKey}
	default:
		return client.Request{Method: http.MethodPost, Path: sale + "/claims", Bearer: b.bearer, Key: c.Key, Body: claimBody(c)}
	}
}

// send makes one request, and records it with its answer.
func (b *buyer) send(ctx context.Context, c check.Call, async bool) *check.Call {
	node := b.anyNode()
	request := b.request(c)
	request.Async = async
	if c.Kind == check.Claim {
		b.inFlight.Add(1)
		defer b.inFlight.Add(-1)
	}
	c.Node, c.Buyer, c.Sent = node.name, b.id, time.Now()
	reply, resent, err := doNotingResend(ctx, node.api, request)
	c.Heard = time.Now()
	c.Resent = resent
	c.HungUp = err != nil && ctx.Err() != nil
	if err == nil {
		answer := reply.Answer()
		if (c.Kind == check.Pay || c.Kind == check.Cancel) && reply.Status == http.StatusOK {
			_ = json.Unmarshal(reply.Body, &answer.Order)
		}
		if c.Kind == check.Checkout {
			c.Link = linkIn(reply)
		}
		c.Status = reply.Status
		c.State, c.Code = answer.State, answer.Code
		c.Entry = answer.Entry
		c.Orders = answer.Orders
		c.RetryAfter = reply.Header.Get("Retry-After") != ""
		if answer.Order.ID != "" {
			c.Orders = []client.Order{answer.Order}
		}
	}
	if c.Kind == check.Claim && !c.Undecided() {
		b.claimed.Add(1)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.evidence.Calls = append(b.evidence.Calls, &c)
	return &c
}
