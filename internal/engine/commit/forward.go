package commit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

// relayWait is how long claims wait for a worker elsewhere, takeover included, before this node decides them itself.
const relayWait = 3 * time.Second

// ErrNoRoom says that the gate turned a claim away, which is worth screening again. It wraps
// sale.ErrBusy, so that errors.Is can tell it from other causes, and a buyer still hears "busy".
var ErrNoRoom = fmt.Errorf("%w", sale.ErrBusy)

// Relayed is how a claim goes through the relay.
type Relayed struct {
	// Claim names its item.
	Claim *Claim
	// Uses is how many units the gate should set aside for it.
	Uses int64
	// Async says that its buyer was told "queued", and so would not send it again after ErrNoRoom.
	Async bool
}

// forward has some claims decided on another node, and itself decides whatever
// comes back undecided. A claim keeps its id, so it cannot buy twice.
func (qs *Queues) forward(lane int, requests []*Request) {
	var sent, answered, undecided []*Request
	for _, r := range requests {
		if r.abandoned.Load() {
			undecided = append(undecided, r)
		} else {
			sent = append(sent, r)
		}
	}
	state := qs.entry.State()
	anyRefused := false
	for i, result := range qs.send(state, lane, sent) {
		if sent[i].takeResult(result) {
			answered = append(answered, sent[i])
		} else {
			sent[i].mayWinElsewhere = true
			undecided = append(undecided, sent[i])
		}
		anyRefused = anyRefused || result.Refusal != nil
	}
	qs.entry.NoteGap() // Orders were made that this node has not seen.
	qs.answer(answered)
	if anyRefused {
		// They passed the screen here, so this node is behind.
		qs.node.Cache.RefreshSoon(state.Sale.ID)
	}
	if len(undecided) > 0 {
		qs.commit(lane, undecided)
	}
}

// send returns a result for each request. If the relay fails, they are all undecided.
func (qs *Queues) send(state sale.State, lane int, requests []*Request) []relay.Result {
	allUndecided := make([]relay.Result, len(requests))
	to := qs.node.OpenRelay()
	if to == nil || len(requests) == 0 {
		return allUndecided
	}
	route := relay.Route{SaleID: state.Sale.ID, Sale: state.Sale.Key, Lane: lane, Lanes: state.Sale.Lanes}
	batch := relay.Batch{Route: route, Counts: state.Counts()}
	for _, r := range requests {
		batch.Claims = append(batch.Claims, r.relayed.Claim.Claim)
		batch.Uses = append(batch.Uses, r.relayed.Uses)
	}
	ctx, cancel := context.WithTimeout(qs.node.Health.WhileReachable(), relayWait)
	defer cancel()
	results, err := to.Decide(ctx, batch)
	if err != nil {
		return allUndecided
	}
	return results
}

// takeResult stores what came back for a claim, and reports whether that answers it.
func (r *Request) takeResult(result relay.Result) (answered bool) {
	claim := r.relayed.Claim
	switch {
	case result.NoRoom && !r.relayed.Async:
		r.err = ErrNoRoom
	case result.Refusal != nil:
		r.err = result.Refusal
	case result.Receipt != nil:
		claim.Outcome = result.Outcome
	case result.Order.ID != "":
		// The gate merges identical claims, so the order may be that of a twin.
		wonByTwin := result.Order.ID != claim.Claim.ID
		claim.Outcome = sale.Outcome{Order: result.Order, Repeat: result.Repeat || wonByTwin}
	default:
		return false
	}
	return true
}

// admitDoubt takes back "busy", which says that nothing came of a claim, if that is not known.
func (r *Request) admitDoubt() {
	if r.mayWinElsewhere && errors.Is(r.err, sale.ErrBusy) {
		r.err = sale.ErrUnavailable
	}
}
