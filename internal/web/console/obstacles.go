package console

import (
	"context"
	"slices"

	"dibs/internal/sale"
)

// Addresses tells whom on a roster mail can reach.
type Addresses interface {
	AnyMemberHasAddress(ctx context.Context, key sale.Key) (bool, error)
	// MembersWithoutAddress lists the first, by buyer.
	MembersWithoutAddress(ctx context.Context, key sale.Key, limit int) ([]sale.Member, error)
}

// Obstacles tells templates why the sale's link would be of no use to whoever got it.
func (req *request) Obstacles() (texts []string) {
	if req.Sale.Erased {
		return nil
	}
	if key := req.signInObstacle(); key != "" {
		texts = append(texts, req.T(key))
	}
	if req.hasNoStock() {
		texts = append(texts, req.T("console.live.noStock"))
	}
	return texts
}

// signInObstacle says why nobody could sign in at the sale's link.
func (req *request) signInObstacle() (key sale.MessageKey) {
	s := req.Sale
	connected := slices.DeleteFunc(slices.Clone(s.Ways()), func(way sale.Way) bool { return !req.SignIn.IsSetUp(way) })
	hasRoster := s.Audience == sale.AudienceRoster
	switch {
	case hasRoster && s.Members == 0:
		return "console.ways.emptyRoster"
	case s.SignInURL != "":
		return key
	case len(s.Ways()) == 0:
		return "console.ways.none"
	case len(connected) == 0:
		return "console.ways.notSetUp"
	case hasRoster && slices.Equal(connected, []sale.Way{sale.WayEmail}) && req.rosterLacksAddresses():
		return "console.ways.noAddresses"
	}
	return key
}

func (req *request) rosterLacksAddresses() bool {
	found, err := req.Addresses.AnyMemberHasAddress(req.ctx, req.Sale.Key)
	return err == nil && !found // A ledger that fails is shown as that.
}

// BrokenWays tells templates of each of the sale's ways to sign in that is not connected, or fails.
func (req *request) BrokenWays() (texts []string) {
	if req.Sale.Erased {
		return nil
	}
	for _, way := range req.Sale.Ways() {
		label := sale.Text("way", req.T(wayLabels[way]))
		if !req.SignIn.IsSetUp(way) {
			texts = append(texts, req.T("console.ways.wayNotSetUp", label))
		} else if req.wayFails(way) {
			texts = append(texts, req.T("console.ways.wayFails", label))
		}
	}
	return texts
}

func (req *request) wayFails(way sale.Way) bool {
	if way == sale.WayEmail {
		mailer, _ := req.Mail.State(req.ctx) // A ledger that fails is shown as that.
		return mailer.Failure != ""
	}
	return way.HasProvider() && req.SignIn.Failure(way) != ""
}

func (req *request) hasNoStock() bool { return offersNothing(req.Sum(), req.Sale.Scheduled()) }

// offersNothing reports whether every unit is withheld, or there is none, and no release will bring any.
func offersNothing(stock sale.Stock, scheduled int64) bool {
	return stock.Total()-stock.Retired+scheduled == 0
}
