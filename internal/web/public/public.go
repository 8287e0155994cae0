// Package public has what everybody may know of a sale, as the API, the page and a published site all show it.
package public

import (
	"time"

	"dibs/internal/i18n"
	"dibs/internal/i18n/money"
	"dibs/internal/sale"
)

// Facts is a sale apart from its items.
type Facts struct {
	ID           string          `json:"id"`
	Title        string          `json:"title"`
	Description  string          `json:"description" doc:"Markdown."`
	Image        *string         `json:"image"`
	Logo         *string         `json:"logo"`
	Accent       *string         `json:"accent"`
	TermsURL     *string         `json:"terms_url"`
	OpensAt      time.Time       `json:"opens_at"`
	ClosesAt     *time.Time      `json:"closes_at"`
	TimeZone     string          `json:"time_zone"`
	Limit        int64           `json:"limit"`
	HoldSeconds  int64           `json:"hold_seconds"`
	Currency     *string         `json:"currency"`
	Decimals     uint8           `json:"currency_decimals" doc:"An amount in minor units has this many decimals."`
	CheckoutURL  *string         `json:"checkout_url"`
	SignInURL    *string         `json:"sign_in_url"`
	Audience     sale.Audience   `json:"audience"`
	Paused       bool            `json:"paused"`
	Notice       *string         `json:"notice"`
	Lanes        int             `json:"lanes"`
	Rehearsal    bool            `json:"rehearsal"`
	EntryOpensAt *time.Time      `json:"entry_opens_at"`
	Pace         *float64        `json:"pace"`
	Waitlist     bool            `json:"waitlist"`
	SignIn       []sale.Way      `json:"sign_in" nullable:"false"`
	EmailDomains []string        `json:"email_domains" nullable:"false"`
	Challenge    int64           `json:"challenge"`
	Notify       bool            `json:"notify"`
	MailLanguage string          `json:"mail_language" enum:"en,zh"`
	Groups       []Group         `json:"groups" nullable:"false"`
	Redeem       bool            `json:"redeem"`
	Ranked       bool            `json:"ranked"`
	Beacon       bool            `json:"beacon"`
	Payment      []sale.Provider `json:"payment" nullable:"false"`
}

// FactsOf shows a sale's facts.
func FactsOf(s *sale.Sale) Facts {
	return Facts{
		ID:           s.ID,
		Title:        s.Title,
		Description:  s.Description,
		Image:        OrNull(s.Image),
		Logo:         OrNull(s.Logo),
		Accent:       OrNull(s.Accent),
		TermsURL:     OrNull(s.TermsURL),
		OpensAt:      s.OpensAt,
		ClosesAt:     TimeOrNull(s.ClosesAt),
		TimeZone:     s.TimeZone,
		Limit:        s.Limit,
		HoldSeconds:  s.HoldSeconds,
		Currency:     OrNull(s.Currency),
		Decimals:     money.Digits(s.Currency),
		CheckoutURL:  OrNull(s.CheckoutURL),
		SignInURL:    OrNull(s.SignInURL),
		Audience:     s.Audience,
		Paused:       s.Paused,
		Notice:       OrNull(s.Notice),
		Lanes:        s.Lanes,
		Rehearsal:    s.Rehearsal,
		EntryOpensAt: TimeOrNull(s.EntryOpensAt),
		Pace:         OrNull(s.Pace),
		Waitlist:     s.Waitlist,
		SignIn:       s.Ways(),
		EmailDomains: append([]string{}, s.EmailDomains...),
		Challenge:    s.LargestNumber(),
		Notify:       s.Notify,
		MailLanguage: string(i18n.Match(s.MailLanguage)),
		Groups:       groupsOf(s),
		Redeem:       s.Redeem,
		Ranked:       s.Ranked,
		Beacon:       s.Beacon != nil,
		Payment:      append([]sale.Provider{}, s.Payment...),
	}
}

// Item is an item without its counts.
type Item struct {
	ID          string    `json:"id"`
	Title       string    `json:"title"`
	DisplayName string    `json:"display_name" doc:"What buyers are told that it is: its title, or else the sale's if it is the only item, or else its id."`
	Price       int64     `json:"price" doc:"In minor units."`
	Kind        sale.Kind `json:"kind"`
	Pick        sale.Pick `json:"pick"`
	Image       *string   `json:"image"`
	Description string    `json:"description" doc:"Plain text."`
	Rules
}

// ItemOf shows one of a sale's items.
func ItemOf(s *sale.Sale, item sale.Item) Item {
	return Item{
		ID:          item.ID,
		Title:       item.Title,
		DisplayName: s.ItemTitle(item.ID),
		Price:       item.Price,
		Kind:        item.Kind,
		Pick:        item.Pick,
		Image:       OrNull(item.Image),
		Description: item.Description,
		Rules:       rulesOf(item.Rules),
	}
}

// Sale is a sale without its counts.
type Sale struct {
	Facts
	Revision int64  `json:"revision" doc:"As in the status."`
	Items    []Item `json:"items" nullable:"false"`
}

// SaleOf shows a sale.
func SaleOf(s *sale.Sale) Sale {
	view := Sale{Facts: FactsOf(s), Revision: s.Revision}
	for _, item := range s.Offered() {
		view.Items = append(view.Items, ItemOf(s, item))
	}
	return view
}

// Status is what changes while people watch.
type Status struct {
	Phase        sale.Phase   `json:"phase"`
	OpensAt      time.Time    `json:"opens_at"`
	ClosesAt     *time.Time   `json:"closes_at"`
	Notice       *string      `json:"notice"`
	Revision     int64        `json:"revision" doc:"Rises with each edit of the sale."`
	Drawn        bool         `json:"drawn" doc:"Whether a draw has been made."`
	AwaitsBeacon bool         `json:"awaits_beacon,omitempty" doc:"Entry has ended, and the draw waits for its beacon's round."`
	Items        []ItemStatus `json:"items" nullable:"false"`
}

// ItemStatus is an item's part in Status.
type ItemStatus struct {
	ID            string     `json:"id"`
	Available     int64      `json:"available"`
	MayReturn     bool       `json:"may_return" doc:"Units are held and may come back, or a release is to come."`
	Serving       int64      `json:"serving" doc:"The last position served; 0 for a sale with no line."`
	NextReleaseAt *time.Time `json:"next_release_at" doc:"Null when none is to come."`
}

// StatusOf shows a sale's counts at a time.
func StatusOf(s *sale.Sale, counts sale.Counts, now time.Time) Status {
	view := Status{
		Phase:    s.Phase(now),
		OpensAt:  s.OpensAt,
		ClosesAt: TimeOrNull(s.ClosesAt),
		Notice:   OrNull(s.Notice),
		Revision: s.Revision,
		Drawn:    counts.Drawn,
	}
	view.AwaitsBeacon = s.Beacon != nil && !counts.Drawn && !now.Before(s.OpensAt)
	for index, item := range counts.Items {
		if item.ID == "" {
			continue // It has been removed.
		}
		next := s.NextReleaseAt(index)
		view.Items = append(view.Items, ItemStatus{
			ID:            item.ID,
			Available:     item.Available,
			MayReturn:     sale.MayReturn(item.Held, next),
			NextReleaseAt: TimeOrNull(next),
			Serving:       item.Serving,
		})
	}
	return view
}

// OrNull shows a zero value as null.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Time is a time as it is shown.
func Time(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// TimeOrNull shows the zero time as null.
func TimeOrNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(Time(t))
}
