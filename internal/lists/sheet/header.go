package sheet

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"dibs/internal/sale"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/unicode/norm"
)

// Plain reduces a heading to its letters and digits, in lower case.
func Plain(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '#' {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(heading))
}

// Find returns the column with the first of some headings that there is, or -1.
func Find(columns, headings []string) int {
	for _, heading := range headings {
		plain := Plain(heading)
		if i := slices.IndexFunc(columns, func(column string) bool { return column != "" && Plain(column) == plain }); i >= 0 {
			return i
		}
	}
	return -1
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// findHeader returns the first row that names the id column, and that column; or -1.
// A title that happens to be such a name, or a label such as "Unit:", gives way to a header below it.
func findHeader(rows []row, opts Options) (at, column int) {
	headings := opts.Headings
	if isDigits(opts.Column) {
		return -1, -1
	} else if opts.Column != "" {
		headings = []string{opts.Column}
	}
	at, column = -1, -1
	labelled := false
	for i, r := range rows {
		found := Find(r.cells, headings)
		label := found >= 0 && (strings.HasSuffix(r.cells[found], ":") || strings.HasSuffix(r.cells[found], "："))
		if found >= 0 && (at < 0 || labelled || (filled(rows[at].cells) == 1 && filled(r.cells) > 1)) {
			labelled = label
			at, column = i, found
		}
	}
	return at, column
}

// layout is where the ids and the other cells are.
type layout struct {
	id int
	// header is nil if the file has none.
	header []string
}

// arrange finds the layout from the first rows, and returns those of them that are data.
func (b *builder) arrange(rows []row) ([]row, error) {
	at, column := findHeader(rows, b.opts)
	widest := slices.MaxFunc(rows, func(x, y row) int { return filled(x.cells) - filled(y.cells) })
	switch number, err := strconv.Atoi(b.opts.Column); {
	case at >= 0:
	case err == nil && number >= 1 && number <= len(widest.cells):
		at = slices.IndexFunc(rows, func(r row) bool {
			return number <= len(r.cells) && Find(r.cells[number-1:number], b.opts.Headings) == 0
		})
		if column = number - 1; at < 0 {
			b.layout = &layout{id: column}
			return rows, nil
		}
	case b.opts.Column != "" || filled(widest.cells) > 1:
		return nil, b.noIDColumn(widest)
	default:
		if at, column = oddHeading(rows), len(rows[len(rows)-1].cells)-1; at < 0 {
			if first := rows[0].cells; !strings.ContainsAny(first[len(first)-1], "0123456789@") {
				b.Warn("file.takenForID", sale.Int("row", rows[0].number))
			}
			b.layout = &layout{id: column}
			return rows, nil
		}
		b.Warn("file.takenForHeading", sale.Int("row", rows[at].number))
	}
	header := rows[at].cells
	if column >= len(header) {
		return nil, b.noIDColumn(widest)
	}
	if Find(header[column+1:], header[column:column+1]) >= 0 {
		return nil, RefuseRow(rows[at].number, "file.twoIDColumns", sale.Quoted("heading", header[column]))
	}
	for _, above := range rows[:at] {
		if filled(above.cells) >= filled(header) {
			b.Warn("file.aboveHeader", sale.Int("row", above.number))
		}
	}
	b.layout, b.IDColumn = &layout{column, header}, header[column]
	return rows[at+1:], nil
}

// oddHeading returns the last of the first rows of a lone column that are words, if the rest are nothing like them; or -1.
func oddHeading(rows []row) int {
	text := func(r row) string { return r.cells[len(r.cells)-1] }
	isProse := func(r row) bool {
		return strings.ContainsFunc(text(r), func(r rune) bool { return r == ' ' || r > unicode.MaxASCII })
	}
	if plain := slices.IndexFunc(rows, func(r row) bool { return !isProse(r) }); plain >= 1 && plain <= 3 && len(rows) > plain+1 && !slices.ContainsFunc(rows[plain:], isProse) {
		return plain + oddHeading(rows[plain:])
	}
	isID := func(r row) bool {
		return strings.ContainsAny(text(r), "0123456789@") && !strings.Contains(text(r), " ")
	}
	first := slices.IndexFunc(rows, isID)
	if first < 1 || first > 3 {
		return -1
	}
	heading, ids := text(rows[first-1]), 0
	for _, r := range rows[first:] {
		// A code that happens to have no digit is as long as its fellows, and in their case.
		if len(text(r)) == len(heading) && (strings.ToUpper(text(r)) == text(r)) == (strings.ToUpper(heading) == heading) {
			return -1
		}
		if isID(r) {
			ids++
		}
	}
	if 4*ids < 3*len(rows[first:]) {
		return -1
	}
	return first - 1
}

func (b *builder) noIDColumn(widest row) error {
	names := make([]string, len(widest.cells))
	for i, cell := range widest.cells {
		names[i] = strconv.Quote(shorten(cell))
	}
	number, cells := sale.Int("row", widest.number), sale.Text("cells", strings.Join(names, ", "))
	if b.opts.Column != "" {
		return refuse("file.noColumn", sale.Quoted("column", shorten(b.opts.Column)), number, cells)
	}
	return refuse("file.unclearColumn", number, cells)
}

func shorten(text string) string {
	if letters := []rune(text); len(letters) > 40 {
		return string(letters[:40]) + "…"
	}
	return text
}

// name returns a column's heading, or else its letter. A heading that is repeated gets its letter too.
func (l *layout) name(column int) string {
	letter, _ := excelize.ColumnNumberToName(column + 1)
	switch {
	case column >= len(l.header) || l.header[column] == "":
		return letter
	case slices.Contains(l.header[:column], l.header[column]):
		return l.header[column] + " (" + letter + ")"
	}
	return l.header[column]
}
