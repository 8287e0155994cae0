package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/i18n"
	"dibs/internal/sale"
	"dibs/internal/staff"
	"dibs/internal/web/public"
)

// SaleTerms are the fields of a sale that can be edited. Null restores a default.
type SaleTerms struct {
	Title        field[string]        `json:"title,omitempty"`
	Description  field[string]        `json:"description,omitempty" doc:"Markdown."`
	Image        field[string]        `json:"image,omitempty" doc:"An http or https address."`
	Logo         field[string]        `json:"logo,omitempty" doc:"An http or https address."`
	Accent       field[string]        `json:"accent,omitempty" doc:"The colour of the page's buttons and links, as #rgb or #rrggbb."`
	TermsURL     field[string]        `json:"terms_url,omitempty" doc:"The page links to the terms at this address."`
	OpensAt      field[time.Time]     `json:"opens_at,omitempty"`
	ClosesAt     field[time.Time]     `json:"closes_at,omitempty" doc:"Null for a sale that never closes."`
	TimeZone     field[string]        `json:"time_zone,omitempty" doc:"The IANA zone to show times in; UTC by default."`
	Limit        field[int64]         `json:"limit,omitempty" doc:"Units per buyer in live orders, over all items; 1 by default."`
	HoldSeconds  field[int64]         `json:"hold_seconds,omitempty" doc:"The time to pay. With 0, the default, an order is confirmed at once."`
	Currency     field[string]        `json:"currency,omitempty" doc:"An ISO 4217 code. The first order fixes it."`
	CheckoutURL  field[string]        `json:"checkout_url,omitempty" doc:"Where a winner pays; {order} stands for the order's id."`
	SignInURL    field[string]        `json:"sign_in_url,omitempty" doc:"Where the page sends a visitor with no token."`
	Audience     field[sale.Audience] `json:"audience,omitempty" doc:"anyone with a token, the default; or roster."`
	EntryOpensAt field[time.Time]     `json:"entry_opens_at,omitempty" doc:"From then until opens_at, claims join a draw."`
	Pace         field[float64]       `json:"pace,omitempty" doc:"All claims join the line, which is served at most this many orders a second."`
	Waitlist     field[bool]          `json:"waitlist,omitempty" doc:"A claim that finds no stock joins the line."`
	Paused       field[bool]          `json:"paused,omitempty"`
	Notice       field[string]        `json:"notice,omitempty" doc:"Shown to everybody waiting."`

	SignIn       field[[]sale.Way] `json:"sign_in,omitempty" doc:"The ways that the page offers: code, email, oidc, cas, wechat or guest. By default code with a roster, and else none."`
	EmailDomains field[[]string]   `json:"email_domains,omitempty" doc:"Only addresses at these domains or their subdomains may sign in by email or oidc."`
	Challenge    field[int64]      `json:"challenge,omitempty" doc:"The largest number in the proof of work for email and guest. By default 0, or 100,000 with guest."`
	Notify       field[bool]       `json:"notify,omitempty" doc:"Mail each buyer whose address is known when their standing changes."`
	MailLanguage field[string]     `json:"mail_language,omitempty" doc:"en, the default, or zh: for buyers who have not signed in with a language of their own."`

	Groups field[[]public.Group] `json:"groups,omitempty" doc:"Up to 100. A buyer's come from the roster, the token's claim groups, or the provider."`
	Ranked field[bool]           `json:"ranked,omitempty" doc:"A claim may rank up to 10 items. The first entry fixes it."`
	Beacon field[bool]           `json:"beacon,omitempty" doc:"The draw also depends on the first drand round that is at least 60 s after opens_at."`

	Payment field[[]sale.Provider] `json:"payment,omitempty" doc:"Any of stripe, wechat and alipay. It needs a hold, a price for every item, and a currency that the provider takes."`
	Redeem  field[bool]            `json:"redeem,omitempty" doc:"The owner of a confirmed order gets a QR code, which a till takes once."`
}

func (s *server) applyTerms(in *SaleTerms, t *sale.Terms) {
	d := sale.DefaultTerms()
	in.Title.apply(&t.Title, d.Title)
	in.Description.apply(&t.Description, d.Description)
	in.Image.apply(&t.Image, d.Image)
	in.Logo.apply(&t.Logo, d.Logo)
	in.Accent.apply(&t.Accent, d.Accent)
	in.TermsURL.apply(&t.TermsURL, d.TermsURL)
	in.OpensAt.apply(&t.OpensAt, d.OpensAt)
	in.ClosesAt.apply(&t.ClosesAt, d.ClosesAt)
	in.TimeZone.apply(&t.TimeZone, d.TimeZone)
	in.Limit.apply(&t.Limit, d.Limit)
	in.HoldSeconds.apply(&t.HoldSeconds, d.HoldSeconds)
	in.Currency.apply(&t.Currency, d.Currency)
	in.CheckoutURL.apply(&t.CheckoutURL, d.CheckoutURL)
	in.SignInURL.apply(&t.SignInURL, d.SignInURL)
	in.Audience.apply(&t.Audience, d.Audience)
	in.EntryOpensAt.apply(&t.EntryOpensAt, d.EntryOpensAt)
	in.Waitlist.apply(&t.Waitlist, d.Waitlist)
	in.Pace.apply(&t.Pace, d.Pace)
	if in.Pace.value != nil && t.Pace == 0 {
		// A pace of 0 reads as "serve nobody", so it must not pass for none. The rules refuse a negative one.
		t.Pace = -1
	}
	in.Paused.apply(&t.Paused, d.Paused)
	in.Notice.apply(&t.Notice, d.Notice)
	in.SignIn.apply(&t.SignIn, d.SignIn)
	in.EmailDomains.apply(&t.EmailDomains, d.EmailDomains)
	if in.Challenge.sent {
		t.Challenge = in.Challenge.value
	}
	in.Notify.apply(&t.Notify, d.Notify)
	in.MailLanguage.apply(&t.MailLanguage, d.MailLanguage)
	applyList(in.Groups, &t.Groups, func(g public.Group) sale.Group {
		return sale.Group{ID: g.ID, Title: g.Title, OpensAt: valueOr(g.OpensAt, time.Time{}), Priority: g.Priority}
	})
	in.Payment.apply(&t.Payment, d.Payment)
	in.Redeem.apply(&t.Redeem, d.Redeem)
	in.Ranked.apply(&t.Ranked, d.Ranked)
	if in.Beacon.sent {
		s.beacon.Switch(t, valueOr(in.Beacon.value, false))
	}
}

type newSale struct {
	ID string `json:"id" doc:"1 to 64 of a-z, 0-9, - and _."`
	SaleTerms
	Lanes     *int      `json:"lanes,omitempty" doc:"Parallel queues, from 1 (the default) to 64, each with a share of the stock."`
	Rehearsal bool      `json:"rehearsal,omitempty" doc:"A scratch sale, which can be deleted with its orders."`
	Items     []newItem `json:"items" nullable:"false"`
}

// TransformSchema requires of a new sale two fields that an edit may leave out.
func (newSale) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	schema.Required = append(schema.Required, "title", "opens_at")
	schema.Properties["title"].Nullable = false
	schema.Properties["opens_at"].Nullable = false
	schema.PrecomputeMessages()
	return schema
}

type saleList struct {
	Sales []operatorSale `json:"sales" nullable:"false"`
	Next  *string        `json:"next"`
}

type auditReport struct {
	OK       bool     `json:"ok"`
	Problems []string `json:"problems" nullable:"false"`
	Warnings []string `json:"warnings" nullable:"false" doc:"Labels or codes that several items have. They leave ok true."`
}

func (s *server) saleRoutes() {
	operator(s, creating("/sales", "create-sale", "Create a sale"), s.createSale)
	operator(s, op(http.MethodGet, "/sales", "list-sales", "List sales by id"), s.listSales)
	operator(s, op(http.MethodGet, "/sales/{sale}", "read-sale", "Read a sale with its counts"), s.readSale)
	operator(s, op(http.MethodPatch, "/sales/{sale}", "edit-sale", "Change the named fields of a sale"), s.editSale)
	operator(s, op(http.MethodDelete, "/sales/{sale}", "delete-sale",
		"Delete a rehearsal, or a sale with no orders"), s.deleteSale)
	operator(s, op(http.MethodPost, "/sales/{sale}/erase", "erase-sale", "Erase personal data"), s.eraseSale)
	operator(s, op(http.MethodGet, "/sales/{sale}/audit", "audit-sale", "Recount a sale from its orders"), s.audit)
}

func saleReply(state sale.State, err error) (*body[operatorSale], error) {
	if err != nil {
		return nil, err
	}
	return reply(viewSale(state))
}

func (s *server) createSale(ctx context.Context, in *body[newSale]) (*body[operatorSale], error) {
	created := sale.Sale{
		ID:        in.Body.ID,
		Rehearsal: in.Body.Rehearsal,
		Terms:     sale.DefaultTerms(),
		Items:     views(in.Body.Items, newItem.item),
		Lanes:     valueOr(in.Body.Lanes, 1),
	}
	s.applyTerms(&in.Body.SaleTerms, &created.Terms)
	noteIn(ctx).Sale = created.ID
	return saleReply(s.admin.CreateSale(ctx, created))
}

func (s *server) listSales(ctx context.Context, in *Page) (*body[saleList], error) {
	states, err := s.admin.Sales(ctx, in.After, in.Limit+1)
	if err != nil {
		return nil, err
	}
	states, next := trimPage(states, in.Limit, func(state sale.State) string { return state.Sale.ID })
	return reply(saleList{views(states, viewSale), next})
}

func (s *server) readSale(ctx context.Context, in *SalePath) (*body[operatorSale], error) {
	return saleReply(s.admin.Sale(ctx, in.Sale))
}

func (s *server) editSale(ctx context.Context, in *struct {
	SalePath
	Body SaleTerms
}) (*body[operatorSale], error) {
	return saleReply(s.admin.EditSale(ctx, in.Sale, func(t *sale.Terms) {
		before := *t
		s.applyTerms(&in.Body, t)
		noteIn(ctx).Changes = staff.TermChanges(&before, t)
	}))
}

func (s *server) deleteSale(ctx context.Context, in *SalePath) (*struct{}, error) {
	return nil, s.admin.DeleteSale(ctx, in.Sale)
}

func (s *server) eraseSale(ctx context.Context, in *SalePath) (*body[operatorSale], error) {
	if err := s.admin.Erase(ctx, in.Sale); err != nil {
		return nil, err
	}
	return s.readSale(ctx, in)
}

func (s *server) audit(ctx context.Context, in *SalePath) (*body[auditReport], error) {
	report, err := s.admin.Audit(ctx, in.Sale)
	if err != nil {
		return nil, err
	}
	return reply(auditReport{
		OK:       len(report.Problems) == 0,
		Problems: append([]string{}, report.Problems...),
		Warnings: i18n.English.SayAll(report.Warnings),
	})
}
