package rig

import (
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2/toxics"
)

const blackHoleType = "black_hole"

func init() { toxics.Register(blackHoleType, new(blackHole)) }

// blackHole swallows all that is sent on the connections which were made before some time.
type blackHole struct{ before atomic.Int64 }

// madeAt is the state of each connection, in nanoseconds.
type madeAt int64

func (*blackHole) NewState() any { return madeAt(time.Now().UnixNano()) }

func (h *blackHole) swallows(stub *toxics.ToxicStub) bool {
	return int64(stub.State.(madeAt)) < h.before.Load()
}

func (h *blackHole) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			if !h.swallows(stub) {
				stub.Output <- chunk
			}
		}
	}
}

// Cleanup closes a connection that may have lost data, when the toxic is removed.
func (h *blackHole) Cleanup(stub *toxics.ToxicStub) {
	if h.swallows(stub) {
		stub.Close()
	}
}

// Vanish swallows all that is sent to the server. After reappear new connections work, but the
// older ones stay open and silent, as when an address has moved or a firewall has forgotten them.
func (p *Proxy) Vanish() (reappear func(), err error) {
	const description = `{"name": "` + blackHoleType + `", "type": "` + blackHoleType + `", "stream": "upstream"}`
	toxic := p.Toxics.GetToxic(blackHoleType)
	if toxic == nil {
		toxic, err = p.Toxics.AddToxicJson(strings.NewReader(description))
		if err != nil {
			return nil, err
		}
	}
	hole := toxic.Toxic.(*blackHole)
	hole.before.Store(math.MaxInt64)
	return func() { hole.before.Store(time.Now().UnixNano()) }, nil
}
