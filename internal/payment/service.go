package payment

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"dibs/internal/engine"
	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/settings"
)

// DefaultRate leaves some room under the 25 calls a second that Stripe allows for each endpoint.
const DefaultRate = 20

// Ledger is what payments need of the database, besides the engine.
type Ledger interface {
	turnLedger
	followerLedger
	// PaymentWithRef returns the id of a provider's payment, or "".
	PaymentWithRef(ctx context.Context, p sale.Provider, ref string) (string, error)
	// CountRefunds counts those with a status, in all sales.
	CountRefunds(ctx context.Context, status sale.RefundStatus) (int64, error)
}

// Options are what payments work with.
type Options struct {
	Engine   *engine.Engine
	Ledger   Ledger
	Gateways map[sale.Provider]Gateway
	// Rate is the most calls a second to one endpoint of a provider, over all nodes.
	Rate int
	Log  *slog.Logger
}

// Service takes payments on one node.
type Service struct {
	Options
	// holder names this node in a lease.
	holder    string
	providers map[sale.Provider]*provider
	// RefusedNotices counts the notifications that were not believed.
	RefusedNotices atomic.Int64
}

type provider struct {
	Gateway
	name  sale.Provider
	turns *engine.Batcher[*ticket, time.Time]
	// failure is why the last call from this node failed, or nil. startFailure is the same for the last start, which
	// a provider may refuse while it answers everything else.
	failure, startFailure atomic.Pointer[error]
}

// New returns a node's service.
func New(opts Options) *Service {
	s := &Service{Options: opts, holder: rand.Text(), providers: map[sale.Provider]*provider{}}
	for name, gateway := range opts.Gateways {
		s.providers[name] = &provider{Gateway: gateway, name: name, turns: engine.NewBatcher(opts.Engine, s.turnsAt(name))}
	}
	return s
}

// gap is the time between two calls to one endpoint.
func (s *Service) gap() time.Duration { return time.Second / time.Duration(s.Rate) }

// IsSetUp reports whether a provider can be used.
func (s *Service) IsSetUp(name sale.Provider) bool {
	return s.providers[name] != nil && s.providers[name].IsSetUp()
}

// IsTest reports whether a provider is set up so that no real money moves.
func (s *Service) IsTest(name sale.Provider) bool {
	return s.IsSetUp(name) && s.providers[name].IsTest()
}

// Failure says in plain words why the last call to a provider from this node failed, or is nil.
func (s *Service) Failure(name sale.Provider) *sale.Error {
	if !s.IsSetUp(name) {
		return nil
	}
	p := s.providers[name]
	if failure := cmp.Or(p.startFailure.Load(), p.failure.Load()); failure != nil {
		return explain(*failure)
	}
	return nil
}

func explain(err error) *sale.Error {
	if RefusalIn(err).Status == http.StatusUnauthorized {
		return sale.Refuse(sale.CodeUnavailable, "connection.wrongKey", sale.Text("reason", settings.Reason(err)))
	}
	return settings.Explain(err)
}

// Test tries a provider, and says in plain words what is wrong.
func (s *Service) Test(ctx context.Context, name sale.Provider) error {
	if !s.IsSetUp(name) {
		return settings.ErrUnset
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := s.providers[name].Test(ctx)
	s.noteCall(s.providers[name], err)
	s.providers[name].startFailure.Store(nil)
	if err != nil {
		return explain(err)
	}
	return nil
}

// noteCall keeps track of a provider's health.
func (s *Service) noteCall(p *provider, err error) {
	if err == nil {
		p.failure.Store(nil)
	} else if p.failure.Swap(&err) == nil {
		s.Log.Warn("a call to a payment provider failed", "provider", p.name, "error", settings.Reason(err))
	}
}

var errNoPayment = sale.Refuse(sale.CodeNotFound, "pay.unknown")

// find reads a payment with its order.
func (s *Service) find(ctx context.Context, id string) (sale.Order, *sale.Payment, error) {
	order, err := s.Engine.Order(ctx, sale.OrderOfPayment(id))
	if sale.CodeOf(err) == sale.CodeNotFound || (err == nil && order.Payment(id) == nil) {
		err = errNoPayment
	}
	return order, order.Payment(id), err
}

// orderRule is a rule of package sale, as a command.
type orderRule func(*sale.Batch, *sale.Order) error

func (orderRule) Needs(order sale.Order) commit.Needs { return commit.PaymentNeeds(order) }

func (r orderRule) Apply(batch *sale.Batch, order *sale.Order) error { return r(batch, order) }

// change runs a rule on one of an order's payments, as that is under the lock.
func (s *Service) change(
	ctx context.Context, order sale.Order, id string, rule func(*sale.Batch, *sale.Order, *sale.Payment) error,
) (sale.Order, error) {
	return s.Engine.ChangeOrder(ctx, order, orderRule(func(batch *sale.Batch, order *sale.Order) error {
		p := order.Payment(id)
		if p == nil {
			return errNoPayment
		}
		return rule(batch, order, p)
	}))
}
