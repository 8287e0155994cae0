package main

import (
	"context"
	"encoding/json"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/faults/check"
	"dibs/test/rig/cashier"
)

// linkIn returns what the answer to a checkout has the buyer pay by, or "".
func linkIn(reply client.Reply) string {
	var action cashier.Action
	_ = json.Unmarshal(reply.Body, &action) // The checker finds an answer with no link.
	return action.Link()
}

// payAtProviders pays in time, around the deadline, twice or never, and may have the order cancelled before or after.
func (b *buyer) payAtProviders(ctx context.Context, order client.Order) {
	payments := []func(){b.checkOut(ctx, order)}
	if b.percent(20) {
		payments = append(payments, b.checkOut(ctx, order))
	}
	cancel := check.Call{Kind: check.Cancel, Target: order.ID}
	switch fate := b.chance.IntN(100); {
	case fate < 10:
		b.insist(ctx, cancel)
	case fate < 20:
		defer b.insist(ctx, cancel)
	case fate < 45:
		pause(ctx, time.Until(order.ExpiresAt)+time.Duration(b.chance.IntN(2000)-500)*time.Millisecond)
	case fate < 55:
		return
	}
	for _, pay := range payments {
		pay()
	}
}

// checkOut presses Pay for any provider, and returns how the buyer then pays there.
func (b *buyer) checkOut(ctx context.Context, order client.Order) (pay func()) {
	provider := b.outside.cashiers[b.chance.IntN(len(b.outside.cashiers))]
	answer := b.insist(ctx, check.Call{Kind: check.Checkout, Target: order.ID, Provider: provider.Name})
	return func() {
		if answer.Link != "" {
			provider.Pay(answer.Link)
		}
	}
}
