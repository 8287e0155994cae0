package cashier

import (
	"math/rand/v2"
	"sync"
	"time"
)

// Misbehave has a cashier fail a fifth of its calls, and lose, repeat and delay notifications. Those that are still
// to be sent are counted in pending.
func Misbehave(pending *sync.WaitGroup, longestDelay time.Duration) func(*Rules) {
	return func(r *Rules) {
		r.Fault = func(string) Fault {
			return map[int]Fault{0: Down, 1: Unheard}[rand.IntN(10)] //nolint:gosec // It is no secret.
		}
		r.Deliver = func(send func() int) {
			for range rand.IntN(3) { //nolint:gosec // It is no secret.
				pending.Go(func() {
					time.Sleep(rand.N(longestDelay)) //nolint:gosec // It is no secret.
					send()
				})
			}
		}
	}
}
