package api

import (
	"encoding/json"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/sale"
	"dibs/internal/web/public"
)

type operatorItem struct {
	public.Item
	Total     int64 `json:"total"`
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
	Confirmed int64 `json:"confirmed"`
	Retired   int64 `json:"retired"`
	Scheduled int64 `json:"scheduled" doc:"How many of the retired ones wait for a release."`
}

func viewItem(state sale.State, index int) operatorItem {
	item := state.Sale.Items[index]
	stock := state.Stock(index)
	return operatorItem{
		Item: public.ItemOf(state.Sale, item), Total: item.Total,
		Available: stock.Available, Held: stock.Held, Confirmed: stock.Confirmed,
		Retired: stock.Retired + item.Scheduled, Scheduled: item.Scheduled,
	}
}

type operatorSale struct {
	public.Facts
	Items []operatorItem `json:"items" nullable:"false"`
}

func viewSale(state sale.State) operatorSale {
	view := operatorSale{Facts: public.FactsOf(state.Sale)}
	for i := range state.Sale.Offered() {
		view.Items = append(view.Items, viewItem(state, i))
	}
	return view
}

type order struct {
	ID         string             `json:"id"`
	Sale       string             `json:"sale"`
	Item       string             `json:"item"`
	Buyer      string             `json:"buyer"`
	Quantity   int64              `json:"quantity"`
	Status     sale.Status        `json:"status"`
	Units      []string           `json:"units" nullable:"false" doc:"The labels of the units that it owns; codes only once it is confirmed."`
	Details    map[string]details `json:"details,omitempty" doc:"The other columns of each unit, by label."`
	Amount     int64              `json:"amount" doc:"In minor units."`
	Currency   *string            `json:"currency"`
	CreatedAt  time.Time          `json:"created_at"`
	ExpiresAt  *time.Time         `json:"expires_at"`
	PaidAt     *time.Time         `json:"paid_at"`
	PaymentRef *string            `json:"payment_ref"`
	Paying     sale.Provider      `json:"paying,omitempty" doc:"The provider at which a payment of this held order is open."`
	Refunds    []refund           `json:"refunds" nullable:"false" doc:"One for each payment that goes back."`
	Pass       string             `json:"pass,omitempty" doc:"In a sale with redeem, what the owner of a confirmed order shows, unless that is a voucher's code."`
	Passes     []pass             `json:"passes,omitempty" doc:"In such an order, each code that a till takes."`
	RedeemedAt *time.Time         `json:"redeemed_at" doc:"When a code of the order was last redeemed."`
}

// viewOwnOrder is for the buyer, who is not told the names that staff sign in with.
func viewOwnOrder(o sale.Order) order {
	view := viewOrder(o)
	for i := range view.Passes {
		view.Passes[i].RedeemedBy = ""
	}
	return view
}

func viewOrder(o sale.Order) order {
	view := order{
		ID:         o.ID,
		Sale:       o.SaleID,
		Item:       o.Item,
		Buyer:      o.Buyer,
		Quantity:   o.Quantity,
		Status:     o.Status,
		Units:      []string{},
		Paying:     o.Paying(),
		Refunds:    views(o.Refunds(), viewRefund),
		Amount:     o.Amount,
		Currency:   public.OrNull(o.Currency),
		CreatedAt:  public.Time(o.CreatedAt),
		ExpiresAt:  public.TimeOrNull(o.ExpiresAt),
		PaidAt:     public.TimeOrNull(o.PaidAt),
		PaymentRef: public.OrNull(o.PaymentRef),
	}
	view.RedeemedAt = public.TimeOrNull(o.LastUse().At)
	for _, p := range o.ShownPasses() {
		view.Passes = append(view.Passes, viewPass(p))
		if !p.IsVoucher {
			view.Pass = p.Code
		}
	}
	for _, unit := range o.Shown {
		view.Units = append(view.Units, unit.Label)
		if len(unit.Details) > 0 {
			if view.Details == nil {
				view.Details = map[string]details{}
			}
			view.Details[unit.Label] = unit.Details
		}
	}
	return view
}

// details is a JSON object that keeps the order of the file's columns.
type details []sale.Detail

func (d details) MarshalJSON() ([]byte, error) {
	object := []byte{'{'}
	for i, detail := range d {
		name, _ := json.Marshal(detail.Name) // text always encodes
		value, _ := json.Marshal(detail.Value)
		if i > 0 {
			object = append(object, ',')
		}
		object = append(object, name...)
		object = append(object, ':')
		object = append(object, value...)
	}
	return append(object, '}'), nil
}

// Schema implements huma.SchemaProvider.
func (details) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: &huma.Schema{Type: huma.TypeString}}
}
