// Package admission is the node's backpressure. It decides which claims may
// queue, which must wait for room and which are shed, and keeps track of those
// that are undecided.
package admission

import (
	"iter"
	"sync"

	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

// maxClaims bounds the undecided claims of one sale on one node.
const maxClaims = 4096

// Claims keeps count of one sale's undecided claims on this node.
type Claims struct {
	sale     sale.Key
	refusals *Refusals

	mu      sync.Mutex
	byBuyer map[string]int
	// undecided counts them all, and contenders those that may use stock.
	undecided, contenders int
	// room is closed when a batch has been decided. It is nil while nobody waits.
	room chan struct{}
}

// Ticket is an admitted claim's place in the counts.
type Ticket struct {
	buyer    string
	contends bool
	// detached says that the buyer was told "queued", and settled that the verdict is in.
	detached, settled bool
	verdict           error
}

// NewClaims starts with none. The refusals that buyers did not wait for go to refusals.
func NewClaims(key sale.Key, refusals *Refusals) *Claims {
	return &Claims{sale: key, refusals: refusals, byBuyer: map[string]int{}}
}

// Has reports whether a buyer has an undecided claim.
func (c *Claims) Has(buyer string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byBuyer[buyer] > 0
}

// Admit counts a claim in. With no room it returns no ticket, but a channel that
// closes when there may be some. A claim contends if it may use one of the free units.
func (c *Claims) Admit(buyer string, contends bool, freeUnits func() int64) (*Ticket, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Adding up the free units of many items and lanes takes time, so it is done only when it matters.
	beyondMargin := int64(c.contenders - relay.AdmitMargin)
	tooManyContend := contends && beyondMargin >= 0 && beyondMargin >= freeUnits()
	if c.undecided >= maxClaims || tooManyContend {
		if c.room == nil {
			c.room = make(chan struct{})
		}
		return nil, c.room
	}
	c.byBuyer[buyer]++
	c.undecided++
	if contends {
		c.contenders++
	}
	return &Ticket{buyer: buyer, contends: contends}, nil
}

// Settle counts a batch of claims out, each with its refusal or nil. Those that wait
// for room then try again, once for the batch, or they would all wake for one place.
func (c *Claims) Settle(verdicts iter.Seq2[*Ticket, error]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for t, verdict := range verdicts {
		c.countOut(t)
		t.settled = true
		t.verdict = verdict
		if t.detached {
			c.refusals.remember(c.sale, t.buyer, verdict)
		}
	}
	c.wake()
}

// Withdraw counts out a claim that could not be queued.
func (c *Claims) Withdraw(t *Ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.countOut(t)
	// While any claim is undecided, its batch will wake those that wait.
	if c.undecided == 0 {
		c.wake()
	}
}

func (c *Claims) countOut(t *Ticket) {
	c.byBuyer[t.buyer]--
	if c.byBuyer[t.buyer] == 0 {
		delete(c.byBuyer, t.buyer)
	}
	c.undecided--
	if t.contends {
		c.contenders--
	}
}

// Detach says that a claim's buyer was told "queued", and will ask for the verdict.
func (c *Claims) Detach(t *Ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t.detached = true
	if t.settled {
		c.refusals.remember(c.sale, t.buyer, t.verdict)
	}
}

// WakeWaiting lets the claims that wait for room try again.
func (c *Claims) WakeWaiting() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wake()
}

func (c *Claims) wake() {
	if c.room != nil {
		close(c.room)
		c.room = nil
	}
}
