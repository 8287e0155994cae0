package engine

import (
	"cmp"
	"context"
	"time"

	"dibs/internal/engine/salecache"
	"dibs/internal/sale"
)

// screening is what a node's memory says of a claim. It can refuse, and never grant.
type screening struct {
	// state and at are what the claim was judged on.
	state sale.State
	at    time.Time
	// refusal is what a buyer with no order would be told, or nil.
	refusal error
	// refusalStands says that the ledger would refuse too, so there is no need to ask it.
	refusalStands bool
	// needsRead says that memory refuses the claim, but may be out of date.
	needsRead bool
	// knownBuyer says that the buyer may have an order, an entry or an undecided claim.
	knownBuyer bool
	// contends says that the claim may use free units, and prospect which.
	contends bool
	prospect sale.Prospect
}

// screen judges a claim with no I/O. For read, see salecache.Entry.View.
func (rt *saleRuntime) screen(request sale.Request, read sale.State, now time.Time) (screening, error) {
	// Undecided claims are looked at first, so one that commits in between is seen in one of the two.
	undecided := rt.claims.Has(request.Buyer)
	view, err := rt.entry.View(request.Buyer, read)
	if err != nil {
		return screening{}, err
	}
	stranger := sale.BuyerFacts{RosterUnread: true}
	s := screening{state: view.Latest, at: now, knownBuyer: undecided || view.MayHaveRecord}
	s.prospect, s.refusal = view.Latest.Screen(request, stranger, now)
	switch {
	case s.refusal == nil:
		s.contends = !s.prospect.Joins
	case s.knownBuyer:
		// The claim may be a winner's repeat, which only the ledger can tell.
	case !view.Fresh:
		s.needsRead = true
	default:
		refusal := s.refusal
		if read.Sale != nil {
			_, refusal = view.Basis.Screen(request, stranger, now)
		}
		if hidesNoWinner(&view, request, refusal, now) {
			s.state, s.refusal = view.Basis, refusal
			s.refusalStands = true
		}
	}
	return s, nil
}

// hidesNoWinner reports whether a buyer whom a view does not know can be given a refusal.
func hidesNoWinner(view *salecache.View, request sale.Request, refusal error, now time.Time) bool {
	if refusal == nil || !view.Complete {
		return false
	}
	// Behind a refusal of several choices, one may have been closed.
	if sale.CodeOf(refusal) != sale.CodeClosed && request.Choices == nil {
		return true
	}
	closing := view.Basis.Sale.LastClosing(now)
	return closing.IsZero() || !view.SeenUpTo.Before(closing)
}

// mayRepeat reports whether a claim that goes on to the ledger may find an order that exists.
func (s *screening) mayRepeat() bool { return s.knownBuyer || s.refusal != nil }

// rankWithRoster returns the refusal that stands, or one from the roster that ranks above it.
func (rt *saleRuntime) rankWithRoster(ctx context.Context, a *attempt, screened *screening) error {
	request := a.request
	// Only an ended token ranks above a fault in the request itself.
	unsurpassable := sale.CodeOf(screened.refusal) == sale.CodeInvalid && !request.FromRoster()
	if unsurpassable || !screened.state.Sale.NeedsRoster(request.Identity) {
		return screened.refusal
	}
	ctx, cancel := a.limitReads(ctx)
	defer cancel()
	member, err := rt.members.Get(ctx, request.Buyer)
	if err != nil {
		return err
	}
	_, err = screened.state.Screen(request, sale.BuyerFacts{Member: member}, screened.at)
	return cmp.Or(err, screened.refusal)
}
