package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"dibs/internal/admin"
	"dibs/internal/lists"
	"dibs/internal/sale"
	"dibs/internal/staff"
)

// OrderPath is the input of a route under one order.
type OrderPath struct {
	Order string `path:"order"`
}

type orderList struct {
	Orders []order `json:"orders" nullable:"false"`
	Next   *string `json:"next"`
}

type assignment struct {
	Buyer string `json:"buyer"`
	ClaimBody
	Unit string `json:"unit,omitempty" doc:"The label of a free numbered unit."`
}

type swap struct {
	From    string `json:"from,omitempty" doc:"May be left out when the order has one unit."`
	To      string `json:"to" doc:"A free or withheld unit."`
	Restock *bool  `json:"restock,omitempty" doc:"True by default. With false, the old unit is withheld."`
}

type assigned struct {
	Status int
	Body   order
}

type cancellation struct {
	Restock *bool `json:"restock,omitempty" doc:"True by default. With false, the units are retired."`
	Refund  *bool `json:"refund,omitempty" doc:"With a built-in provider, true by default: the money goes back. Otherwise false by default, and true records that a refund is due."`
}

type confirmation struct {
	PaymentRef *string `json:"payment_ref,omitempty" nullable:"true" doc:"The payment's id at its provider. A later confirmation with another is a conflict."`
	Amount     *int64  `json:"amount,omitempty" nullable:"true" doc:"What was paid, in minor units. It must be the order's amount."`
}

type extension struct {
	ExpiresAt time.Time `json:"expires_at"`
}

type assignmentsUpload struct {
	SalePath
	UploadInput
	ItemColumn  string `query:"item_column" doc:"The heading or number of the column of items; by default one headed item."`
	UnitColumn  string `query:"unit_column" doc:"The same for units."`
	SkipMissing bool   `query:"skip_missing" doc:"Leaves out people who are not on the roster, with a warning."`
}

func (s *server) uploadAssignments(r *http.Request, in lists.Upload) (lists.Result, error) {
	return s.lists.ImportAssignments(r.Context(), r.PathValue("sale"), in)
}

func (s *server) orderRoutes() {
	upload[assignmentsUpload](s, op(http.MethodPost, "/sales/{sale}/assignments", "upload-assignments",
		"Assign orders from a file of buyers with their units or items, all or none"), s.uploadAssignments)
	listing(s, op(http.MethodGet, "/sales/{sale}/orders", "list-orders", "List a sale's orders"), s.listOrders)
	assign := creating("/sales/{sale}/orders", "assign-order",
		"Assign an order by hand, whatever the window, pause and roster")
	assign.Responses = answers[order](s, map[int]string{
		http.StatusCreated: "The new order.",
		http.StatusOK:      "A repeat.",
	})
	operator(s, assign, s.assign)
	operator(s, op(http.MethodGet, "/orders/{order}", "read-order", "Read an order"), s.readOrder)
	operator(s, op(http.MethodPost, "/orders/{order}/cancel", "cancel-order",
		"Cancel an order, or record its refund"), s.cancelOrder)
	operator(s, op(http.MethodPost, "/orders/{order}/confirm", "confirm-order",
		"Record a payment; then read the order's status"), s.confirmOrder)
	operator(s, op(http.MethodPost, "/orders/{order}/extend", "extend-order", "Move the end of a hold"), s.extendOrder)
	operator(s, op(http.MethodPost, "/sales/{sale}/extend", "extend-orders",
		"Give every held order until a time, and shorten none"), s.extendOrders)
	operator(s, op(http.MethodPost, "/orders/{order}/swap", "swap-unit",
		"Exchange one of an order's numbered units"), s.swapUnit)
}

func orderReply(ctx context.Context, o sale.Order, err error) (*body[order], error) {
	if err != nil {
		return nil, err
	}
	noteOrder(ctx, o)
	return reply(viewOrder(o))
}

// orderCursorFormat has a lane, and an order's serial in it.
const orderCursorFormat = "%d-%d"

func orderCursor(o sale.Order) string { return fmt.Sprintf(orderCursorFormat, o.Lane, o.Serial) }

// readOrderCursor takes only what orderCursor could have written, or nothing for the first page.
func readOrderCursor(text string) (admin.OrderCursor, error) {
	var after admin.OrderCursor
	if text == "" {
		return after, nil
	}
	_, _ = fmt.Sscanf(text, orderCursorFormat, &after.Lane, &after.Serial)
	if after.Lane < 0 || text != fmt.Sprintf(orderCursorFormat, after.Lane, after.Serial) {
		return after, sale.ErrBadCursor
	}
	return after, nil
}

func (s *server) listOrders(ctx context.Context, in *struct {
	SalePath
	ExportPage
	Buyer  string      `query:"buyer"`
	Status sale.Status `query:"status" enum:"held,confirmed,expired,cancelled,refund_due"`
}) (list[orderList], error) {
	after, err := readOrderCursor(in.After)
	if err != nil {
		return list[orderList]{}, err
	}
	state, err := s.admin.Sale(ctx, in.Sale)
	if err != nil {
		return list[orderList]{}, err
	}
	query := admin.OrderQuery{Buyer: in.Buyer, Status: in.Status, After: after, Limit: in.Limit + 1}
	return list[orderList]{
		format: in.Format,
		page: func(string) (orderList, error) {
			orders, err := s.admin.Orders(ctx, state.Sale, query)
			orders, next := trimPage(orders, in.Limit, orderCursor)
			return orderList{views(orders, viewOrder), next}, err
		},
		export: func(string) lists.Export { return s.lists.Orders(state.Sale, query) },
	}, nil
}

func (s *server) assign(ctx context.Context, in *struct {
	SalePath
	KeyHeader
	Body assignment
}) (*assigned, error) {
	request := in.Body.request(sale.Identity{Buyer: in.Body.Buyer}, in.Key)
	request.Unit = in.Body.Unit
	outcome, err := s.admin.Assign(ctx, in.Sale, request)
	if err != nil {
		return nil, err
	}
	noteOrder(ctx, outcome.Order)
	return &assigned{outcomeStatus(outcome), viewOrder(outcome.Order)}, nil
}

func (s *server) readOrder(ctx context.Context, in *OrderPath) (*body[order], error) {
	o, err := s.engine.Order(ctx, in.Order)
	return orderReply(ctx, o, err)
}

func (s *server) cancelOrder(ctx context.Context, in *struct {
	OrderPath
	Body *cancellation
}) (*body[order], error) {
	asked := valueOr(in.Body, cancellation{})
	o, err := s.admin.Cancel(ctx, in.Order, sale.Cancellation{Restock: valueOr(asked.Restock, true), Refund: asked.Refund})
	noteStatus(ctx, o)
	return orderReply(ctx, o, err)
}

func (s *server) confirmOrder(ctx context.Context, in *struct {
	OrderPath
	Body *confirmation
}) (*body[order], error) {
	var p sale.Confirmation
	if in.Body != nil {
		p.Amount = in.Body.Amount
		p.Ref = valueOr(in.Body.PaymentRef, "")
	}
	o, err := s.admin.Confirm(ctx, in.Order, p)
	noteStatus(ctx, o)
	return orderReply(ctx, o, err)
}

func (s *server) extendOrder(ctx context.Context, in *struct {
	OrderPath
	Body extension
}) (*body[order], error) {
	before, err := s.engine.Order(ctx, in.Order)
	if err != nil {
		return nil, err
	}
	noteIn(ctx).Changes = staff.DeadlineChange(before.ExpiresAt, in.Body.ExpiresAt)
	o, err := s.admin.Extend(ctx, in.Order, in.Body.ExpiresAt)
	return orderReply(ctx, o, err)
}

type extended struct {
	Extended int `json:"extended" doc:"How many deadlines were moved."`
}

func (s *server) extendOrders(ctx context.Context, in *struct {
	SalePath
	Body extension
}) (*body[extended], error) {
	state, err := s.admin.Sale(ctx, in.Sale)
	if err != nil {
		return nil, err
	}
	count, err := s.admin.ExtendAll(ctx, state.Sale, in.Body.ExpiresAt)
	if err != nil {
		return nil, err
	}
	noteIn(ctx).Changes = staff.DeadlineChange(time.Time{}, in.Body.ExpiresAt)
	noteCount(ctx, count)
	return reply(extended{count})
}

func (s *server) swapUnit(ctx context.Context, in *struct {
	OrderPath
	Body swap
}) (*body[order], error) {
	exchange := sale.Swap{From: in.Body.From, To: in.Body.To, Restock: valueOr(in.Body.Restock, true)}
	// A missing order is left to Swap, which refuses a bad label first.
	if before, err := s.engine.Order(ctx, in.Order); err == nil {
		noteIn(ctx).Changes = staff.SwapChange(before, exchange)
	}
	o, err := s.admin.Swap(ctx, in.Order, exchange)
	return orderReply(ctx, o, err)
}
