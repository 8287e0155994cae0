// Package sale holds the types and rules of a sale. It does no I/O and never
// reads the clock: callers load what a rule needs and pass the time in.
package sale

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"
)

// Key is a sale's internal id. Unlike the public id, it is never used again.
type Key int64

// Sale is what is on offer, and on which terms. One that has been loaded is
// shared between goroutines, so an edit works on a copy.
type Sale struct {
	Key       Key
	ID        string
	Rehearsal bool
	Lanes     int
	// Serial is the ledger's, and rises with each new sale.
	Serial int64
	// Revision counts edits, so that a cached copy can be told from a current one.
	Revision int64
	// Commitment is that of the seed which every sale has, in case it is given a draw.
	Commitment string
	// Erased says that its buyers' ids are gone, so that nothing more can be sold or changed.
	Erased bool
	// Members counts the buyers on the roster.
	Members int64
	Terms
	// An item's index is stable, so one that is removed leaves a blank; see Offered.
	Items []Item
}

// Terms are the parts of a sale that an operator may edit.
type Terms struct {
	Title       string
	Description string
	Image       string
	Logo        string
	Accent      string // a colour, as #rgb or #rrggbb
	TermsURL    string
	Notice      string
	OpensAt     time.Time
	ClosesAt    time.Time // zero when the sale never closes
	TimeZone    string
	Limit       int64
	Paused      bool
	// HoldSeconds is the time to pay. With 0, an order is confirmed at once.
	HoldSeconds int64
	Currency    string
	CheckoutURL string
	SignInURL   string
	Audience    Audience
	// EntryOpensAt is zero in a sale with no draw.
	EntryOpensAt time.Time
	// Pace is in orders a second, and zero in a sale with no waiting room.
	Pace     float64
	Waitlist bool
	// SignIn and Challenge are nil for their defaults; see Ways and LargestNumber.
	SignIn       []Way
	Challenge    *int64
	EmailDomains []string
	// Notify has buyers mailed when their standing changes.
	Notify bool
	// MailLanguage is for the buyers whose own is unknown. Empty means English.
	MailLanguage string
	Groups       []Group
	// Ranked lets a claim name several items, best first.
	Ranked bool
	// Beacon is nil unless the draw depends on one.
	Beacon *Chain
	// Payment has the providers that take the money. With none, that is up to the shop.
	Payment []Provider
	// Redeem gives each confirmed order passes, which a till takes once.
	Redeem bool
}

// DefaultTerms returns the value of every term that an operator leaves out.
func DefaultTerms() Terms {
	return Terms{TimeZone: "UTC", Limit: 1, Audience: AudienceAnyone}
}

// Item is one kind of thing in a sale.
type Item struct {
	ID    string
	Title string
	Price int64 // in minor units
	Image string
	// Description is plain text.
	Description string
	// Total is every unit that was put on sale, whatever became of it.
	Total int64
	// Kind and Pick never change.
	Kind Kind
	Pick Pick
	// Columns names the details of its units.
	Columns Cells
	Rules
	// LimitCeiling is the loosest Limit that any order was granted under, which the audit goes by.
	LimitCeiling int64
	// Released counts the releases that have been made. Scheduled counts the units that wait for the others,
	// which are in no lane's stock.
	Released  int
	Scheduled int64
	// RemovedUnits counts those that were taken off the list, so that no Position is used twice.
	RemovedUnits int64
}

// IsRemoved reports whether the item is the blank that a removed one has left.
func (i *Item) IsRemoved() bool { return i.ID == "" }

// Offered yields the items with their indexes, without the blanks.
func (s *Sale) Offered() iter.Seq2[int, Item] {
	return func(yield func(int, Item) bool) {
		for i := range s.Items {
			if !s.Items[i].IsRemoved() && !yield(i, s.Items[i]) {
				return
			}
		}
	}
}

// onlyItem returns the index of the sale's one item, or -1 if it has several.
func (s *Sale) onlyItem() int {
	only := -1
	for i := range s.Items {
		if s.Items[i].IsRemoved() {
			continue
		}
		if only >= 0 {
			return -1
		}
		only = i
	}
	return only
}

// Phase says whether a sale takes claims.
type Phase string

// The phases of a sale.
const (
	PhaseUpcoming Phase = "upcoming"
	PhaseEntry    Phase = "entry"
	PhaseOpen     Phase = "open"
	PhasePaused   Phase = "paused"
	PhaseClosed   Phase = "closed"
)

// Phase returns the sale's phase at a time. The cases rank as refusals do.
func (t *Terms) Phase(now time.Time) Phase {
	entryHasOpened := t.HasDraw() && !now.Before(t.EntryOpensAt)
	switch {
	case t.closedAt(now):
		return PhaseClosed
	case t.Paused:
		return PhasePaused
	case now.Before(t.OpensAt) && entryHasOpened:
		return PhaseEntry
	case now.Before(t.OpensAt):
		return PhaseUpcoming
	default:
		return PhaseOpen
	}
}

func (t *Terms) closedAt(now time.Time) bool { return hasCome(t.ClosesAt, now) }

// HasDraw reports whether claims before the opening enter one.
func (t *Terms) HasDraw() bool { return !t.EntryOpensAt.IsZero() }

// Zone is the time zone to show times in.
func (t *Terms) Zone() *time.Location {
	zone, err := time.LoadLocation(t.TimeZone)
	if err != nil {
		// The name was checked on a node with a newer database of zones.
		return time.UTC
	}
	return zone
}

// Images returns the addresses of all the pictures on a sale's page.
func (s *Sale) Images() []string {
	images := []string{s.Image, s.Logo}
	for _, item := range s.Items {
		images = append(images, item.Image)
	}
	return slices.DeleteFunc(images, func(address string) bool { return address == "" })
}

// ItemIndex returns the position of an item in Items, or -1.
func (s *Sale) ItemIndex(id string) int {
	for i := range s.Items {
		if s.Items[i].ID == id && id != "" {
			return i
		}
	}
	return -1
}

// ItemID returns the id of the item at an index.
func (s *Sale) ItemID(item int) string { return s.Items[item].ID }

// ItemIDs returns the ids of the items at some indexes.
func (s *Sale) ItemIDs(items []int) (ids []string) {
	for _, item := range items {
		ids = append(ids, s.ItemID(item))
	}
	return ids
}

// New checks a sale that is about to be created and returns its first state,
// with each item's Total available or scheduled.
func New(s Sale) (State, error) {
	if err := errors.Join(checkID("id", s.ID), s.clean(s.Lanes)); err != nil {
		return State{}, err
	}
	if err := s.checkRehearsal(s.Rehearsal); err != nil {
		return State{}, err
	}
	if len(s.Items) == 0 {
		return State{}, RefuseField("items", "field.noItems")
	}
	if len(s.Items) > MaxItems {
		return State{}, RefuseField("items", "field.tooManyItems", Int("most", MaxItems))
	}
	if err := checkRange("lanes", int64(s.Lanes), 1, MaxLanes); err != nil {
		return State{}, err
	}
	for i, item := range s.Items {
		path := fmt.Sprintf("items[%d].", i)
		if err := s.Items[i].clean(path, &s.Terms); err != nil {
			return State{}, err
		}
		if err := s.checkReleasesAtOnce(path, &s.Items[i]); err != nil {
			return State{}, err
		}
		if s.ItemIndex(item.ID) != i {
			return State{}, RefuseField(path+"id", "field.repeatedItem", Quoted("item", item.ID))
		}
	}
	return State{Sale: &s, Lanes: s.newLanes()}, nil
}

// PageURL is the address of a sale's buyer page, on the site where Dibs is served.
func PageURL(site, saleID string) string { return site + "/s/" + saleID }
