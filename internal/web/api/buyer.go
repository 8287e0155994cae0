package api

import (
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/engine"
	"dibs/internal/sale"
	"dibs/internal/web/public"
)

// Wish is what a claim or an assignment asks for.
type Wish struct {
	Item     string `json:"item,omitempty" doc:"May be left out when the sale has one item."`
	Quantity *int64 `json:"quantity,omitempty" doc:"1 by default. Granted whole or not at all."`
}

func (w Wish) request(who sale.Identity, key string) sale.Request {
	request := sale.Request{Identity: who, Item: w.Item, Quantity: 1, Key: key}
	if w.Quantity != nil {
		request.Quantity = *w.Quantity
	}
	return request
}

// KeyHeader is the input of a route that honours an idempotency key.
type KeyHeader struct {
	Key string `header:"Idempotency-Key" doc:"Marks a repeat: 1 to 128 characters, quoted or bare."`
}

type claimInput struct {
	SalePath
	KeyHeader
	Prefer string `header:"Prefer" doc:"With respond-async, a new claim is answered as soon as it is queued."`
	Body   *Wish
}

type verdict struct {
	State sale.BuyerState `json:"state" enum:"won,lost,queued,waiting"`
	Order *order          `json:"order,omitempty"`
	*Receipt
}

type standing struct {
	State    sale.BuyerState `json:"state" enum:"won,waiting,queued,lost,none"`
	Orders   []order         `json:"orders" nullable:"false"`
	Position *int64          `json:"position" doc:"Null unless the buyer has a place in the line, and it has been drawn."`
	*Receipt
	Code *string `json:"code" doc:"With lost, a refusal's code or the fate of an order or entry."`
}

func (s *server) buyerRoutes() {
	forBuyer := func(id, method, path, summary string) huma.Operation {
		return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, Tags: []string{"Buyer"}, Security: security(buyerScheme)}
	}
	claim := forBuyer("claim", http.MethodPost, "/v1/sales/{sale}/claims", "Claim units")
	claim.Responses = answers[verdict](s, map[int]string{
		http.StatusCreated:  "Won. The order is committed.",
		http.StatusOK:       "A repeat. The state is lost if that order is no longer live.",
		http.StatusAccepted: "Undecided, or in the line. Poll the route in Location, or repeat the claim.",
	})
	direct[claimInput, body[verdict]](s, claim, s.claim)
	direct[SalePath, body[standing]](s, forBuyer("read-me", http.MethodGet, "/v1/sales/{sale}/me", "Read how this buyer fares"), s.me)
	direct[OrderPath, body[order]](s, forBuyer("give-up-order", http.MethodPost, "/v1/orders/{order}/cancel", "Give up one's own held order, or a free numbered one"), s.giveUp)
}

func (s *server) decide(w http.ResponseWriter, r *http.Request, saleID string) (none engine.Verdict, err error) {
	buyer, err := s.buyer(r)
	if err != nil {
		return none, err
	}
	key, err := idempotencyKey(r)
	if err != nil {
		return none, err
	}
	wish, err := buyerBody[Wish](w, r)
	if err != nil {
		return none, err
	}
	return s.engine.Claim(r.Context(), saleID, wish.request(buyer, key), prefersAsync(r))
}

func (s *server) claim(w http.ResponseWriter, r *http.Request) error {
	began, saleID := time.Now(), r.PathValue("sale")
	result, err := s.decide(w, r, saleID)
	if s.engine.Observe(saleID, result, err, time.Since(began)); err != nil {
		return err
	}
	if result.Queued || result.Receipt != nil {
		w.Header().Set("Location", "/v1/sales/"+saleID+"/me")
		w.Header().Set("Retry-After", retryAfter)
		view := verdict{State: sale.BuyerQueued, Receipt: viewReceipt(result.Receipt)}
		if result.Receipt != nil {
			view.State = sale.BuyerWaiting
		}
		return sendJSON(w, http.StatusAccepted, jsonType, noStore, view)
	}
	view := verdict{State: sale.BuyerWon, Order: new(viewOrder(result.Order))}
	if !result.Order.Status.Live() {
		view.State = sale.BuyerLost
	}
	return sendJSON(w, outcomeStatus(result.Outcome), jsonType, noStore, view)
}

func outcomeStatus(outcome sale.Outcome) int {
	if outcome.Repeat {
		return http.StatusOK
	}
	return http.StatusCreated
}

func (s *server) me(w http.ResponseWriter, r *http.Request) error {
	buyer, err := s.buyer(r)
	if err != nil {
		return err
	}
	result, err := s.engine.Standing(r.Context(), r.PathValue("sale"), buyer)
	if err != nil {
		return err
	}
	if result.State == sale.BuyerQueued {
		w.Header().Set("Retry-After", retryAfter)
	}
	view := standing{State: result.State, Orders: views(result.Orders, viewOrder), Code: public.OrNull(result.Reason)}
	if view.Receipt = viewReceipt(result.Entry); view.Receipt != nil {
		view.Position = view.Receipt.Position
	}
	return sendJSON(w, http.StatusOK, jsonType, noStore, view)
}

func (s *server) giveUp(w http.ResponseWriter, r *http.Request) error {
	buyer, err := s.buyer(r)
	if err != nil {
		return err
	}
	if _, err := buyerBody[struct{}](w, r); err != nil {
		return err
	}
	result, err := s.engine.GiveUp(r.Context(), r.PathValue("order"), buyer)
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, jsonType, noStore, viewOrder(result))
}

// buyerBody reads a body that may be left out.
func buyerBody[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	data, err := readJSON(w, r, maxClaimBody)
	if data != nil {
		err = decodeJSON(data, &value)
	}
	return value, err
}
