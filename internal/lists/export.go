package lists

import (
	"context"
	"io"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"dibs/internal/admin"
	"dibs/internal/i18n/money"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
)

// pageSize is how many rows are read from the ledger at a time.
const pageSize = 1000

// Export is a table that is read from the ledger as it is written.
type Export struct {
	// Name is for the file, less its extension.
	Name    string
	columns []sheet.Column
	// next returns the rows of one page, and none at the end.
	next func(context.Context) ([][]string, error)
}

// Write writes an export in a format. While it waits for w, it holds no slot and nothing of the ledger's.
func (l *Lists) Write(ctx context.Context, w io.Writer, format sheet.Format, export Export) error {
	write := func(file io.Writer) error { return format.Write(file, export.columns, export.rows(ctx)) }
	if format == sheet.CSV {
		return write(w) // It has only a page in memory, so it needs no slot.
	}
	build := func(file io.Writer) error { return l.withSlot(ctx, func() error { return write(file) }) }
	return l.viaSpool(build, copyTo(w))
}

func (e Export) rows(ctx context.Context) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for {
			page, err := e.next(ctx)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) == 0 {
				return
			}
			for _, row := range page {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

func textColumns(headings ...string) []sheet.Column {
	columns := make([]sheet.Column, len(headings))
	for i, heading := range headings {
		columns[i].Heading = heading
	}
	return columns
}

func numberColumns(headings ...string) []sheet.Column {
	columns := textColumns(headings...)
	for i := range columns {
		columns[i].Numbers = true
	}
	return columns
}

// Link is a member's personal link. The code is in the fragment, which no server is sent.
func Link(publicURL, saleID string, m sale.Member) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	return publicURL + "/s/" + saleID + "#buyer=" + escape(m.Buyer) + "&code=" + escape(m.Code)
}

// Roster exports a sale's members with their links.
func (l *Lists) Roster(s *sale.Sale, page admin.TextPage, publicURL string) Export {
	page.Limit = pageSize
	next := func(ctx context.Context) (rows [][]string, err error) {
		members, err := l.admin.Roster(ctx, s, page)
		for _, m := range members {
			rows = append(rows, []string{m.Buyer, m.Name, m.Code, Link(publicURL, s.ID, m)})
			page.After = m.Buyer
		}
		return rows, err
	}
	return Export{Name: s.ID + "-roster", columns: textColumns("buyer", "name", "code", "link"), next: next}
}

// Units exports an item's units.
func (l *Lists) Units(s *sale.Sale, item int, page admin.TextPage) Export {
	page.Limit = pageSize
	details := s.Items[item].Columns.List()
	columns := slices.Concat(textColumns("unit", "status", "order"), textColumns(details...))
	next := func(ctx context.Context) (rows [][]string, err error) {
		units, err := l.admin.Units(ctx, s, item, page)
		for _, u := range units {
			detailCells := u.Details.Padded(len(details))[:len(details)]
			rows = append(rows, append([]string{u.Label, string(u.State()), u.Owner}, detailCells...))
			page.After = u.Label
		}
		return rows, err
	}
	return Export{Name: s.ID + "-" + s.Items[item].ID, columns: columns, next: next}
}

// Orders exports a sale's orders, with the names from its roster and the details of their units.
func (l *Lists) Orders(s *sale.Sale, query admin.OrderQuery) Export {
	query.Limit = pageSize
	details := detailHeadings(s)
	columns := slices.Concat(
		textColumns("id", "buyer", "name", "item", "status", "units"),
		textColumns(details...),
		numberColumns("quantity", "total"),
		textColumns("currency", "created_at", "expires_at", "paid_at", "payment_ref"),
	)
	localTime := timeFormatter(s)
	next := func(ctx context.Context) (rows [][]string, err error) {
		orders, err := l.admin.Orders(ctx, s, query)
		if err != nil {
			return nil, err
		}
		members, err := l.admin.Members(ctx, s, buyersOf(orders, func(o sale.Order) string { return o.Buyer }))
		for _, o := range orders {
			rows = append(rows, slices.Concat(
				[]string{o.ID, o.Buyer, members[o.Buyer].Name, o.Item, string(o.Status)},
				unitCells(o.Shown, details),
				[]string{strconv.FormatInt(o.Quantity, 10), money.Format(o.Amount, o.Currency), o.Currency},
				[]string{localTime(o.CreatedAt), localTime(o.ExpiresAt), localTime(o.PaidAt), o.PaymentRef},
			))
			query.After = admin.OrderCursor{Lane: o.Lane, Serial: o.Serial}
		}
		return rows, err
	}
	return Export{Name: s.ID + "-orders", columns: columns, next: next}
}

// detailHeadings lists the columns of all a sale's items, each once.
func detailHeadings(s *sale.Sale) []string {
	var headings []string
	for _, item := range s.Items {
		for _, heading := range item.Columns.List() {
			if !slices.Contains(headings, heading) && len(headings) < maxDetails {
				headings = append(headings, heading)
			}
		}
	}
	return headings
}

func buyersOf[T any](things []T, buyer func(T) string) []string {
	buyers := make([]string, len(things))
	for i, thing := range things {
		buyers[i] = buyer(thing)
	}
	return buyers
}

// timeFormatter writes times in a sale's zone.
func timeFormatter(s *sale.Sale) func(time.Time) string {
	zone := s.Zone()
	return func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.In(zone).Format("2006-01-02T15:04:05.000Z07:00")
	}
}

// Entries exports a sale's line, with the names from its roster.
func (l *Lists) Entries(state sale.State, after int64) Export {
	s := state.Sale
	columns := slices.Concat(
		numberColumns("number"),
		textColumns("buyer", "name", "item"),
		numberColumns("quantity", "position"),
		textColumns("status", "code", "order", "created_at"),
	)
	localTime := timeFormatter(s)
	next := func(ctx context.Context) (rows [][]string, err error) {
		entries, err := l.admin.Entries(ctx, state, after, pageSize)
		if err != nil {
			return nil, err
		}
		members, err := l.admin.Members(ctx, s, buyersOf(entries, func(e admin.Entry) string { return e.Buyer }))
		for _, e := range entries {
			position := "" // There is none before the draw.
			if e.Position != 0 {
				position = strconv.FormatInt(e.Position, 10)
			}
			rows = append(rows, []string{
				strconv.FormatInt(e.Number, 10), e.Buyer, members[e.Buyer].Name, e.ItemID,
				strconv.FormatInt(e.Quantity, 10), position,
				string(e.Status), string(e.Reason), e.Order(), localTime(e.CreatedAt),
			})
			after = e.Number
		}
		return rows, err
	}
	return Export{Name: s.ID + "-line", columns: columns, next: next}
}

// maxDetails bounds the columns that all of a sale's items add to its orders.
const maxDetails = 1000

// unitCells returns the labels and then each detail. Several units share a cell, in the same order in each.
func unitCells(units []sale.ShownUnit, details []string) []string {
	cells := make([]string, 1+len(details))
	for n, unit := range units {
		values := make([]string, len(cells))
		values[0] = unit.Label
		for _, detail := range unit.Details {
			if i := slices.Index(details, detail.Name); i >= 0 {
				values[1+i] = detail.Value
			}
		}
		for i, value := range values {
			if n > 0 {
				cells[i] += "; "
			}
			cells[i] += value
		}
	}
	return cells
}
