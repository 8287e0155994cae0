package test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/faults/check"
	"dibs/test/rig"
	"dibs/test/rig/cashier"
)

var payerCount = flag.Int("payers", 240, "how many buyers pay through faults")

const (
	shortHold    = 4 * time.Second
	payerGap     = 20 * time.Millisecond
	betweenKills = 6 * time.Second
)

func (all cashiers) books() check.Books {
	return cashier.ReadBooks(slices.Collect(maps.Values(all))...)
}

// checkMoney compares the providers' books with the ledger's orders.
func (p *paying) checkMoney() (err error) {
	for _, mismatch := range p.all.books().Compare(p.orders()) {
		err = errors.Join(err, errors.New(mismatch.Cause))
	}
	return err
}

// persist repeats a request until it has a verdict, also while its node is down.
func (c *cluster) persist(r client.Request) (reply client.Reply) {
	for deadline := time.Now().Add(rig.Patience); reply.Status == 0 && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		reply = c.insist(r)
	}
	return reply
}

// shopAround is one buyer, who pays near the end of their hold and may do something awkward besides.
func (p *paying) shopAround(n int) {
	random := rand.New(rand.NewPCG(1, uint64(n))) //nolint:gosec // It is seeded on purpose.
	order := p.persist(claimIn(drop, buyer(n), "first", fmt.Sprintf(`{"quantity": %d}`, 2+n%2))).Answer().Order
	var payments []func()
	for range 1 + random.IntN(5)/4 {
		provider := providerNames[random.IntN(len(providerNames))]
		var action cashier.Action
		if reply := p.persist(payRequest(order, provider)); reply.Status == http.StatusOK && json.Unmarshal(reply.Body, &action) == nil {
			payments = append(payments, func() { p.all[provider].Pay(action.Link()) })
		}
	}
	time.Sleep(time.Until(order.ExpiresAt) + time.Duration(random.IntN(3000)-2000)*time.Millisecond)
	switch random.IntN(8) {
	case 0:
		p.persist(giveUp(order.Buyer, order.ID))
	case 1:
		p.persist(claimIn(drop, buyer(n), "second", `{"quantity": 2}`)) // If this wins, the first order cannot come back.
	case 2:
		defer p.persist(orderRequest(order.ID, "cancel", ""))
	}
	for _, pay := range payments {
		pay()
	}
}

func TestMoneyAddsUpThroughFaults(t *testing.T) {
	slow(t)
	t.Parallel()
	all := startCashiers(t)
	c := start(t, setup{ledger: rig.PostgreSQL, nodes: 2, processes: true, flags: []string{"--rate-limit", "0"}, env: all.addresses().Environ(200)})
	p := &paying{c, all, all["stripe"]}
	p.openSale(drop, 5**payerCount, "CNY", 1999, `"limit": 3`, fmt.Sprintf(`"hold_seconds": %.0f`, shortHold.Seconds()))
	var buyers, notifications sync.WaitGroup
	all.set(func(r *cashier.Rules) { r.Site = func() string { return c.next().URL } })
	all.set(cashier.Misbehave(&notifications, shortHold))

	done := make(chan struct{})
	go func() {
		for n := range *payerCount {
			buyers.Go(func() { p.shopAround(n) })
			time.Sleep(payerGap)
		}
		buyers.Wait()
		close(done)
	}()
	kills := 0
	for isOver := false; !isOver; kills++ {
		select {
		case <-done:
			isOver = true
		case <-time.After(betweenKills):
		}
		victim := c.nodes[kills%len(c.nodes)].server
		victim.Kill()
		rig.Need(t, victim.Start(t.Context()))
	}
	notifications.Wait()
	all.set(func(r *cashier.Rules) { r.Fault = nil })

	err := errors.New("nothing was checked")
	for deadline := time.Now().Add(3 * rig.Patience); err != nil && time.Now().Before(deadline); time.Sleep(time.Second) {
		err = p.checkMoney()
		if open := decode[struct{ Payments []struct{} }](c, c.admin(http.MethodGet, "/sales/drop/payments?refund=open", "")); len(open.Payments) > 0 {
			err = errors.Join(err, errors.New("refunds are still open"))
		}
	}
	t.Logf("%d orders; %s; %d kills", len(c.orders()), all.books(), kills)
	if err != nil {
		t.Fatalf("%.3000s", err)
	}
	c.balanced(int(c.item().Available))

	p.loseNotifications()
	for _, provider := range all {
		trades, _ := provider.Books()
		for _, trade := range trades {
			if len(trade.Refunds) > 0 {
				provider.RefundInDashboard(trade.ID, trade.Amount)
				if p.checkMoney() == nil {
					t.Error("the checker misses a double refund")
				}
				return
			}
		}
	}
	t.Error("nothing was refunded")
}
