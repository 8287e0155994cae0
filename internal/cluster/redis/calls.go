package redis

import (
	"strconv"
	"sync"
)

// call is a batch that waits for verdicts. Its id is its node's, a colon and a number.
type call struct {
	id string
	// verdicts has room for a message from each entry that can carry one of its claims.
	verdicts chan string
}

type calls struct {
	mu      sync.Mutex
	count   int64
	waiting map[string]*call
}

func (cs *calls) begin(node string, claims int) *call {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.count++
	c := &call{node + ":" + strconv.FormatInt(cs.count, 10), make(chan string, claims+1)}
	cs.waiting[c.id] = c
	return c
}

func (cs *calls) end(c *call) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.waiting, c.id)
}

func (cs *calls) deliver(id, verdicts string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.waiting[id]; c != nil {
		c.offer(verdicts)
	}
}

// giveUp ends every wait, since no verdict can arrive.
func (cs *calls) giveUp() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.waiting {
		c.offer("")
	}
}

func (c *call) offer(verdicts string) {
	select {
	case c.verdicts <- verdicts:
	default:
	}
}
