package sale

import "time"

// Status is where an order stands.
type Status string

// The statuses of an order.
const (
	StatusConfirmed Status = "confirmed"
	StatusCancelled Status = "cancelled"
)

// Live reports whether an order with this status owns its units.
func (s Status) Live() bool { return s == StatusConfirmed }

// Order is a granted claim.
type Order struct {
	ID       string
	SaleID   string
	Item     string
	Buyer    string
	Key      string // the claim's idempotency key, if it had one
	Quantity int64
	Status   Status
	Lane     int
	Serial   int64
	// Limit is the sale's limit when the order got its units. The audit needs
	// it, because the limit may since have been lowered.
	Limit int64
	// Retired says that the units did not go back on sale when the order ended.
	Retired   bool
	CreatedAt time.Time
	EndedAt   time.Time // when it last stopped being live
}

// count returns the count that holds the order's units.
func (o *Order) count(stock *Stock) *int64 {
	switch {
	case o.Status == StatusConfirmed:
		return &stock.Confirmed
	case o.Retired:
		return &stock.Retired
	default:
		return &stock.Available
	}
}

// Cancel ends an order. Its units go back on sale, or else are retired.
func (b *Book) Cancel(buyer, id string, restock bool) (Order, error) {
	order := b.order(buyer, id)
	if order == nil {
		return Order{}, ErrNoOrder
	}
	if order.Status.Live() {
		b.update(order, func() {
			order.Status, order.Retired, order.EndedAt = StatusCancelled, !restock, b.Now
		})
	}
	return *order, nil
}
