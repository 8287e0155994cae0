package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"dibs/internal/admin"
	"dibs/internal/lists"
	"dibs/internal/sale"
	"dibs/internal/web"
)

const ordersPerPage = 100

// found is what a search turned up.
type found struct {
	Query  string
	Member sale.Member
	Link   string
	Place  *sale.Receipt
	Units  []foundUnit
	Orders []foundOrder
}

type foundUnit struct {
	sale.ShownUnit
	Item  string
	State sale.UnitState
}

type foundOrder struct {
	sale.Order
	Name     string
	Numbered bool
}

// findPage looks for a buyer, a unit and an order by one text. Staff see no codes of either kind.
func findPage(v *visit) error {
	f := found{Query: strings.TrimSpace(v.Query("q"))}
	if v.Form != nil {
		from, _ := url.Parse(v.origin())
		f.Query = strings.TrimSpace(cmp.Or(from, new(url.URL)).Query().Get("q"))
	}
	v.initial.Set("q", f.Query)
	v.initial.Set("quantity", "1")
	if sale.CheckLabel("q", f.Query) != nil {
		return show(v, "find", "Find and assign", f)
	}
	standing, err := v.Engine.Standing(v.ctx, v.Sale.ID, sale.Identity{Buyer: f.Query})
	members, failure := v.Admin.Members(v.ctx, v.Sale, []string{f.Query})
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	if f.Member, f.Place = members[f.Query], standing.Entry; f.Member.Buyer != "" {
		f.Link = lists.Link(web.BaseURL(v.PublicURL, v.r), v.Sale.ID, f.Member)
		v.initial.Set("buyer", f.Query)
	}
	orders, ids := slices.Clone(standing.Orders), []string{strings.ToUpper(f.Query)}
	for index, item := range v.Sale.Items {
		if item.Kind == sale.KindNumbered || (item.Kind == sale.KindCodes && v.IsOwner()) {
			units, err := v.Admin.Units(v.ctx, v.Sale, index, admin.TextPage{Only: f.Query, Limit: 1})
			if err != nil {
				return err
			}
			for _, unit := range units {
				f.Units, ids = append(f.Units, foundUnit{item.Describe(unit), item.ID, unit.State()}), append(ids, unit.Owner)
			}
		}
	}
	for _, id := range ids {
		if order, err := v.Engine.Order(v.ctx, id); err != nil && sale.CodeOf(err) != sale.CodeNotFound {
			return err
		} else if order.SaleID == v.Sale.ID && !slices.ContainsFunc(orders, func(o sale.Order) bool { return o.ID == id }) {
			orders = append(orders, order)
		}
	}
	if f.Orders, err = v.describe(orders); err != nil {
		return err
	}
	return show(v, "find", "Find and assign", f)
}

func (v *visit) describe(orders []sale.Order) (described []foundOrder, err error) {
	var buyers []string
	for _, order := range orders {
		buyers = append(buyers, order.Buyer)
	}
	members, err := v.Admin.Members(v.ctx, v.Sale, buyers)
	for _, order := range orders {
		index := v.Sale.ItemIndex(order.Item)
		numbered := index >= 0 && v.Sale.Items[index].Kind == sale.KindNumbered
		if !numbered && !v.IsOwner() {
			order.Shown = nil
		}
		described = append(described, foundOrder{order, members[order.Buyer].Name, numbered})
	}
	return described, err
}

func refundsPage(v *visit) error {
	orders, err := v.Admin.Orders(v.ctx, v.Sale, admin.OrderQuery{Status: sale.StatusRefundDue, Limit: ordersPerPage})
	described, failure := v.describe(orders)
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	return show(v, "refunds", "Refunds due", described)
}

func assign(v *visit) error {
	quantity, err := wholeNumber("quantity", v.Form.Get("quantity"))
	if err != nil {
		return err
	}
	buyer := typed(v.Form, "buyer")
	outcome, err := v.Admin.Assign(v.ctx, v.Sale.ID, sale.Request{
		Identity: sale.Identity{Buyer: buyer}, Item: v.Form.Get("item"), Quantity: quantity, Unit: typed(v.Form, "unit"), Key: v.nonce(),
	})
	if err == nil {
		v.Form.Set("from", v.At("/find?q=", url.QueryEscape(buyer), "&"))
	}
	return v.done(err, outcome.Order.ID)
}

// change runs an action on the order in the address, which must be this sale's.
func (v *visit) change(action func(id string) (sale.Order, error), subject ...string) error {
	order, err := v.Engine.Order(v.ctx, v.r.PathValue("order"))
	if err == nil && order.SaleID != v.Sale.ID {
		err = sale.ErrNoOrder
	}
	if err == nil {
		_, err = action(order.ID)
	}
	return v.done(err, subject...)
}

func swap(v *visit) error {
	s := sale.Swap{From: v.Form.Get("label"), To: typed(v.Form, "to"), Restock: v.Form.Get("restock") != "false"}
	return v.change(func(id string) (sale.Order, error) { return v.Admin.Swap(v.ctx, id, s) }, s.From, "→", s.To)
}

func confirm(v *visit) error {
	return v.change(func(id string) (sale.Order, error) { return v.Admin.Confirm(v.ctx, id, sale.Payment{}) })
}

func cancel(v *visit) error {
	return v.change(func(id string) (sale.Order, error) {
		return v.Admin.CancelAsSeen(v.ctx, id, sale.Status(v.Form.Get("status")))
	})
}

func withhold(v *visit) error {
	_, _, err := v.Admin.Retire(v.ctx, v.Sale.ID, v.r.PathValue("item"), v.Form.Get("label"), v.Form.Get("retired") == "true")
	return v.done(err, v.Form.Get("label"))
}

func renewCode(v *visit) error {
	_, err := v.Admin.RenewCode(v.ctx, v.Sale.ID, v.Form.Get("member"))
	return v.done(err, v.Form.Get("member"))
}

func strike(v *visit) error {
	return v.done(v.Admin.RemoveMember(v.ctx, v.Sale.ID, v.Form.Get("member")), v.Form.Get("member"))
}
