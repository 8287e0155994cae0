package test

import (
	"slices"
	"time"
)

// modelLine is the documented behaviour of a draw and a waiting list.
type modelLine struct {
	waitlist, draw, drawn bool
	// line has those who wait, in their order.
	line    []*modelEntry
	entries []*modelEntry
}

type modelEntry struct {
	wish   modelOrder
	number int64
}

func (m *model) closed() bool { return !m.closes.IsZero() && !m.now.Before(m.closes) }

func (m *model) place(buyer string) int {
	return slices.IndexFunc(m.line, func(e *modelEntry) bool { return e.wish.buyer == buyer })
}

func (m *model) mayCover(wish modelOrder) bool {
	held := m.units(func(o *modelOrder) bool { return o.item == wish.item && o.status == "held" })
	return m.waitlist || m.available(wish.item)+held >= wish.quantity
}

// wanted adds up those in the line whom the free units of an item could serve.
func (m *model) wanted(item string) (units int64) {
	for _, e := range m.line {
		if e.wish.item == item && e.wish.quantity <= m.available(item) {
			units += e.wish.quantity
		}
	}
	return units
}

// rejoin answers a buyer who is in the line.
func (m *model) rejoin(wish modelOrder) string {
	switch mine := m.line[m.place(wish.buyer)].wish; {
	case mine.item == wish.item && mine.quantity == wish.quantity && (wish.key == "" || wish.key == mine.key):
		return "202 waiting"
	case wish.key != "" && wish.key == mine.key:
		return "422 key_reused"
	}
	return "409 conflict"
}

func (m *model) join(wish modelOrder) string {
	e := &modelEntry{wish, int64(len(m.entries)) + 1}
	if i := slices.IndexFunc(m.entries, func(e *modelEntry) bool { return e.wish.buyer == wish.buyer }); i >= 0 && m.draw && !m.drawn {
		e, m.entries[i].wish = m.entries[i], wish
	} else {
		m.entries = append(m.entries, e)
	}
	m.line = append(m.line, e)
	return "202 waiting"
}

func (m *model) leave(buyer string) {
	m.line = slices.DeleteFunc(m.line, func(e *modelEntry) bool { return e.wish.buyer == buyer })
}

// serve does what the line does by itself.
func (m *model) serve() {
	if m.draw && !m.drawn {
		return
	}
	for _, e := range slices.Clone(m.line) {
		wish := e.wish
		if m.closed() || m.paused || m.now.Before(m.opens) || m.available(wish.item) < wish.quantity {
			continue
		}
		if m.find(func(o *modelOrder) bool { return o.buyer == wish.buyer && o.key == wish.key }) != nil {
			wish.key = ""
		}
		if m.leave(wish.buyer); m.owned(wish.buyer)+wish.quantity <= m.limit {
			m.grant(wish, m.hold)
		}
	}
	m.line = slices.DeleteFunc(m.line, func(e *modelEntry) bool { return m.closed() || (!m.paused && !m.mayCover(e.wish)) })
}

func (m *model) grant(wish modelOrder, hold time.Duration) *modelOrder {
	if wish.status = "confirmed"; hold > 0 {
		wish.status, wish.expires = "held", m.now.Add(hold)
	}
	m.orders = append(m.orders, &wish)
	return &wish
}
