package console

import (
	"strconv"
	"strings"
	"time"

	"dibs/internal/i18n/money"
	"dibs/internal/sale"
)

// Time writes a time with its zone, which is a sale's, or with nil UTC.
func (req *request) Time(s *sale.Sale, t time.Time) string {
	if s == nil {
		return timeIn(time.UTC, t)
	}
	return timeIn(s.Zone(), t)
}

func timeIn(zone *time.Location, t time.Time) string {
	return t.In(zone).Format("2006-01-02 15:04:05 ") + zone.String()
}

// Price writes an amount of the sale's currency.
func (req *request) Price(minor int64) string {
	if minor == 0 {
		return req.T("console.free")
	}
	return money.WithCode(minor, req.Sale.Currency)
}

// Phase names a sale's.
func (req *request) Phase(s *sale.Sale) string { return req.Word(string(s.Phase(req.Engine.Now()))) }

// ItemName is what people are told that an item is.
func (req *request) ItemName(id string) string { return req.Sale.ItemTitle(id) }

// ItemCount counts those on offer.
func (req *request) ItemCount() (count int) {
	for range req.Sale.Offered() {
		count++
	}
	return count
}

// ItemStock says what is left of the item at an index.
func (req *request) ItemStock(index int) string {
	return req.stockText(req.Stock(index), req.Sale.Items[index].Scheduled)
}

// SaleStock says what is left of all of a sale's items.
func (req *request) SaleStock(state sale.State) string {
	return req.stockText(state.Sum(), state.Sale.Scheduled())
}

func (req *request) stockText(stock sale.Stock, scheduled int64) string {
	text := req.T("console.stockLeft", sale.Int("left", stock.Available), sale.Int("total", stock.Total()+scheduled))
	if scheduled > 0 {
		text += " · " + req.T("console.releases.scheduled", sale.Int("count", scheduled))
	}
	return text
}

// Span writes a length of time in its two largest units.
func (req *request) Span(d time.Duration) string {
	const day = 24 * time.Hour
	count := func(name string, d, unit time.Duration) sale.Value { return sale.Int(name, d/unit) }
	switch {
	case d >= day:
		return req.T("console.span.days", count("days", d, day), count("hours", d%day, time.Hour))
	case d >= time.Hour:
		return req.T("console.span.hours", count("hours", d, time.Hour), count("minutes", d%time.Hour, time.Minute))
	case d >= time.Minute:
		return req.T("console.span.minutes", count("minutes", d, time.Minute), count("seconds", d%time.Minute, time.Second))
	}
	return req.T("console.span.seconds", sale.Text("seconds", strconv.FormatFloat(d.Seconds(), 'f', 1, 64)))
}

// who names a buyer as the roster does, or else by their id.
func (req *request) who(buyer string) string {
	if sale.CheckBuyer("buyer", buyer) != nil {
		return buyer
	}
	members, _ := req.Admin.Members(req.ctx, req.Sale, []string{buyer}) // The id will do if the ledger fails.
	return withName(buyer, members[buyer].Name)
}

func withName(buyer, name string) string {
	if name == "" {
		return buyer
	}
	return name + " (" + buyer + ")"
}

// what names the things in an order. It leaves out vouchers, which are secret.
func (req *request) what(order sale.Order) string {
	name := req.ItemName(order.Item)
	if labels := order.Units.List(); req.isNumbered(order.Item) && len(labels) > 0 {
		return name + " " + strings.Join(labels, ", ")
	}
	return name + " × " + strconv.FormatInt(order.Quantity, 10)
}

func (req *request) isNumbered(item string) bool {
	index := req.Sale.ItemIndex(item)
	return index >= 0 && req.Sale.Items[index].Kind == sale.KindNumbered
}
