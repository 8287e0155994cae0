package store

import (
	"context"
	"fmt"
	"time"

	"github.com/segmentio/encoding/json"

	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

// The events of one transaction are one row, so they cost a rush almost nothing.
var eventsTable = sqldb.Table{Name: "dibs_events", Columns: []string{"happened_at", "size", "changes"}}

// change is a stored event. It has only what can change in an order's life; the
// rest, and everything personal, is read from the order itself.
type change struct {
	Order     string      `json:"o"`
	Status    sale.Status `json:"s"`
	Updated   bool        `json:"u,omitempty"`
	ExpiresAt int64       `json:"e,omitempty"`
	Paid      bool        `json:"p,omitempty"`
	HasRef    bool        `json:"r,omitempty"`
	Units     sale.Cells  `json:"l,omitempty"`
}

func changeOf(e sale.Event) change {
	c := change{
		Order:   e.Order.ID,
		Status:  e.Order.Status,
		Updated: e.Updated,
		Paid:    !e.Order.PaidAt.IsZero(),
		HasRef:  e.Order.PaymentRef != "",
		Units:   e.Order.Units,
	}
	if !e.Order.ExpiresAt.IsZero() {
		c.ExpiresAt = e.Order.ExpiresAt.UnixMicro()
	}
	return c
}

// rewind returns an order as it was just after the change.
func (c change) rewind(order sale.Order) sale.Order {
	order.Status = c.Status
	order.Units = c.Units
	order.ExpiresAt = time.Time{}
	if c.ExpiresAt != 0 {
		order.ExpiresAt = time.UnixMicro(c.ExpiresAt).UTC()
	}
	if !c.Paid {
		order.PaidAt = time.Time{}
	}
	if !c.HasRef {
		order.PaymentRef = ""
	}
	return order
}

func writeEvents(s *sqldb.Session, at time.Time, events []sale.Event) error {
	if len(events) == 0 {
		return nil
	}
	changes := make([]change, len(events))
	for i, event := range events {
		changes[i] = changeOf(event)
	}
	data, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	s.Write(eventsTable, sqldb.Row{sqldb.Micros(at), int64(len(events)), string(data)})
	return nil
}

// Events lists the events with numbers above after.
func (st *Store) Events(ctx context.Context, after int64, limit int) ([]sale.Event, error) {
	s := st.db.Reader(ctx)
	end, found, err := eventPageEnd(s, after, limit)
	if err != nil || !found {
		return nil, err
	}
	stored, err := readEvents(s, after, end, limit)
	if err != nil {
		return nil, err
	}
	return withOrders(s, stored)
}

// eventPageEnd returns the last number of the row that fills a page. Rows may be large, so it reads only their sizes.
func eventPageEnd(s *sqldb.Session, after int64, limit int) (end int64, found bool, err error) {
	count := 0
	visit := func(row sqldb.Scanner) error {
		var last, size int64
		err := row.Scan(&last, &size)
		if count < limit {
			end = last
			count += int(min(size, last-after))
		}
		return err
	}
	const query = `SELECT last_number, size FROM dibs_events WHERE last_number > ? ORDER BY last_number LIMIT ?`
	err = s.Each(visit, query, after, limit)
	return end, count != 0, err
}

// storedEvent is an event without its order.
type storedEvent struct {
	change
	number int64
	at     time.Time
}

// readEvents reads up to limit events with numbers above after, from the rows up to end.
func readEvents(s *sqldb.Session, after, end int64, limit int) ([]storedEvent, error) {
	var events []storedEvent
	visit := func(row sqldb.Scanner) error {
		var last int64
		var at time.Time
		var data []byte
		if err := row.Scan(&last, sqldb.FromMicros(&at), &data); err != nil {
			return err
		}
		var changes []change
		if err := json.Unmarshal(data, &changes); err != nil {
			return fmt.Errorf("the events up to %d are damaged: %w", last, err)
		}
		first := last - int64(len(changes)) + 1
		for i, c := range changes {
			number := first + int64(i)
			if number > after && len(events) < limit {
				events = append(events, storedEvent{change: c, number: number, at: at})
			}
		}
		return nil
	}
	const query = `SELECT last_number, happened_at, changes FROM dibs_events ` +
		`WHERE last_number > ? AND last_number <= ? ORDER BY last_number`
	err := s.Each(visit, query, after, end)
	return events, err
}

// withOrders gives each event its order, as that was just after the event.
func withOrders(s *sqldb.Session, stored []storedEvent) ([]sale.Event, error) {
	ids := make([]string, len(stored))
	for i, e := range stored {
		ids[i] = e.Order
	}
	found, err := findOrders(s, ids)
	if err != nil {
		return nil, err
	}
	current := indexOrders(found)
	events := make([]sale.Event, len(stored))
	rewound := make([]*sale.Order, len(stored))
	for i, e := range stored {
		order := current[e.Order]
		order.ID = e.Order // so that the event of an order lost to damage still names it
		events[i] = sale.Event{Number: e.number, At: e.at, Updated: e.Updated, Order: e.rewind(order)}
		rewound[i] = &events[i].Order
	}
	return events, showUnitsOfAnySale(s, rewound)
}
