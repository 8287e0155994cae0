package payment

import (
	"context"
	"net/http"
	"time"

	"dibs/internal/sale"
)

// startTimeout leaves the page, which waits for 10 s, time to hear the answer.
const startTimeout = 6 * time.Second

// Request is a buyer's press of Pay.
type Request struct {
	Who      sale.Identity
	OrderID  string
	Provider sale.Provider
	Payer    Payer
	// Site is the address of Dibs. ReturnURL is the buyer's page, by default the sale's own.
	Site, ReturnURL string
}

// Pay returns what a buyer does to pay for their held order. It is safe to repeat.
func (s *Service) Pay(ctx context.Context, r Request) (Action, error) {
	order, err := s.Engine.OwnOrder(ctx, r.OrderID, r.Who)
	if err != nil {
		return Action{}, err
	}
	current, p, err := s.providerOf(ctx, order, r.Provider)
	if err != nil {
		return Action{}, err
	}
	flow, err := p.Flow(r.Payer)
	if err != nil {
		return Action{}, err
	}
	wish := sale.PayRequest{Identity: r.Who, Provider: p.name, IsTest: p.IsTest(), Flow: flow, ReturnURL: r.ReturnURL}
	if wish.ReturnURL == "" {
		wish.ReturnURL = sale.PageURL(r.Site, order.SaleID)
	}
	order, err = s.Engine.ChangeOrder(ctx, order, orderRule(func(b *sale.Batch, o *sale.Order) error { return b.BeginPayment(o, wish) }))
	if err != nil {
		return Action{}, err
	}
	c := Charge{Payment: *order.LatestPayment(), Currency: order.Currency, Title: titleOf(current, order), Site: r.Site}
	if c.Status == sale.PaymentNew {
		if c.Payment, err = s.start(ctx, p, order, c, flow, r.Payer); err != nil {
			return Action{}, err
		}
	}
	action, err := p.Present(c)
	action.DoneURL = c.DoneURL()
	return action, err
}

func (s *Service) providerOf(ctx context.Context, order sale.Order, name sale.Provider) (*sale.Sale, *provider, error) {
	offers := func(current *sale.Sale) bool { return current.TakesPaymentBy(name) }
	current, err := s.Engine.SaleIf(ctx, order.SaleID, offers)
	switch {
	case err != nil:
		return nil, nil, err
	case !offers(current):
		return nil, nil, sale.ErrProviderNotOffered
	case !s.IsSetUp(name):
		return nil, nil, sale.Refuse(sale.CodeUnavailable, "pay.notSetUp")
	}
	return current, s.providers[name], nil
}

// titleOf is what the provider shows the buyer.
func titleOf(current *sale.Sale, order sale.Order) string {
	if item := current.ItemIndex(order.Item); item >= 0 && current.Items[item].Title != "" {
		return current.Title + " · " + current.Items[item].Title
	}
	return current.Title
}

// start has the provider make a new payment, and returns it as stored with its link.
func (s *Service) start(ctx context.Context, p *provider, order sale.Order, c Charge, flow sale.Flow, payer Payer) (sale.Payment, error) {
	var err error
	if !flow.IsLocal {
		if c.Payment, err = s.awaitTurn(ctx, p, order, c.Payment, flow); err != nil {
			return c.Payment, err
		}
	}
	ctx = context.WithoutCancel(ctx) // A buyer who hangs up finds the link when they press again.
	calling, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	started, err := p.Start(calling, c, payer)
	if !flow.IsLocal || err != nil {
		s.noteCall(p, err)
	}
	if err != nil {
		p.startFailure.Store(new(err))
		return c.Payment, s.failStart(ctx, order, c.ID, err)
	}
	p.startFailure.Store(nil)
	order, err = s.Engine.ChangeOrder(ctx, order, orderRule(func(b *sale.Batch, o *sale.Order) error {
		return b.OpenPayment(o, c.ID, started.Handle, started.Link)
	}))
	if err != nil {
		return c.Payment, err
	}
	return *order.Payment(c.ID), nil
}

// failStart keeps a payment whose outcome is unknown, so that the next press repeats it under the same id.
func (s *Service) failStart(ctx context.Context, order sale.Order, id string, cause error) error {
	if RefusalIn(cause).Status != 0 {
		_, err := s.Engine.ChangeOrder(ctx, order, orderRule(func(b *sale.Batch, o *sale.Order) error {
			b.AbandonPayment(o, id)
			return nil
		}))
		if err != nil {
			return err
		}
	}
	if RefusalIn(cause).Status == http.StatusTooManyRequests {
		return sale.ErrBusy // The page then asks again by itself.
	}
	return sale.Refuse(sale.CodeUnavailable, "pay.providerDown")
}

// Return has the provider asked about a payment whose buyer has come back, and returns the address of their page.
func (s *Service) Return(ctx context.Context, id string) (string, error) {
	order, p, err := s.find(ctx, id)
	if err == nil && p.ReturnURL == "" {
		err = errNoPayment
	}
	if err != nil {
		return "", err
	}
	if p.CanBeHurried(s.Engine.Now()) {
		// If this fails, the buyer should still see their page, and the next query comes anyway.
		_, _ = s.change(ctx, order, id, hurry)
	}
	return p.ReturnURL, nil
}

func hurry(b *sale.Batch, o *sale.Order, p *sale.Payment) error {
	b.Hurry(o, p)
	return nil
}
