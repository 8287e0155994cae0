package main

import (
	"math"
	"math/rand/v2"
	"time"
)

// effect is what a fault does to an operation.
type effect struct {
	name string
	do   func(victim) error
	// takesTime says that it lasts as long as the seed says, and not just a moment.
	takesTime bool
	// needsServer leaves it out on SQLite.
	needsServer bool
}

func failWith(name string, err error) effect {
	return effect{name: name, do: func(victim) error { return err }}
}

var (
	failure   = failWith("error", errInjected)
	deadlock  = failWith("deadlock", errDeadlock)
	rejection = failWith("rejected row", errRejected)

	stall = effect{name: "stall", takesTime: true, do: func(v victim) error {
		select {
		case <-time.After(v.lasts):
			return nil
		case <-v.ctx.Done():
			return v.ctx.Err()
		case <-v.alive.Done():
			return errCrashed
		}
	}}
	// The node hears that the commit failed, while it is still on its way to the server.
	lateCommit = effect{name: "late commit", takesTime: true, needsServer: true, do: func(v victim) error {
		v.tx.commitAfter(v.lasts)
		return errInjected
	}}
	// The checker knows by this name that the node could not answer.
	kill = effect{name: "kill", do: func(v victim) error {
		v.crash()
		return errCrashed
	}}
)

// storeFault is a kind of fault in the seeded run.
type storeFault struct {
	effect effect
	at     point
	// weight is how often it is picked, against the others.
	weight int
	// only, unless it is nil, picks the transactions that it may strike.
	only func(*faultyTx) bool
}

// storeFaults are the kinds that the seeded run picks from. A new kind is one more row.
var storeFaults = []storeFault{
	{effect: failure, at: beforeRead, weight: 12},
	{effect: failure, at: afterRead, weight: 8},
	{effect: failure, at: beforeBegin, weight: 8},
	{effect: failure, at: afterStatement, weight: 16},
	{effect: failure, at: beforeCommit, weight: 24},
	{effect: failure, at: afterCommit, weight: 36},
	{effect: deadlock, at: afterStatement, weight: 8},
	{effect: deadlock, at: beforeCommit, weight: 8},
	{effect: rejection, at: beforeCommit, weight: 6, only: (*faultyTx).wroteOrders},
	{effect: lateCommit, at: beforeCommit, weight: 16},
	{effect: stall, at: beforeRead, weight: 6},
	{effect: stall, at: afterRead, weight: 16},
	{effect: stall, at: afterStatement, weight: 8},
	{effect: stall, at: beforeCommit, weight: 8},
	{effect: stall, at: afterCommit, weight: 16},
	{effect: kill, at: afterStatement, weight: 1},
	{effect: kill, at: beforeCommit, weight: 1},
	{effect: kill, at: afterCommit, weight: 2, only: (*faultyTx).wroteOrders},
}

func (f storeFault) fits(at point, tx *faultyTx) bool {
	return f.at == at && (f.only == nil || f.only(tx))
}

// deal returns count faults in random order. Each kind comes as often as its weight says, once in every round.
func deal(kinds []storeFault, count int, random *rand.Rand) []storeFault {
	var round, all []storeFault
	for _, kind := range kinds {
		for range kind.weight {
			round = append(round, kind)
		}
	}
	for len(all) < count {
		random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		all = append(all, round...)
	}
	return all[:count]
}

// faultLength is from 1 to 256 ms, as often under 16 as over. Unless faults are brief, one in a hundred outlasts
// the timeouts of locks, reads and leases.
func faultLength(random *rand.Rand, brief bool) time.Duration {
	if !brief && random.IntN(100) == 0 {
		return time.Duration(2000+random.IntN(4000)) * time.Millisecond
	}
	return time.Duration(math.Exp2(8*random.Float64()) * float64(time.Millisecond))
}
