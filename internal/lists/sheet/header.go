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
		matches := func(column string) bool { return column != "" && Plain(column) == plain }
		if i := slices.IndexFunc(columns, matches); i >= 0 {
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
	if isDigits(opts.Column) {
		return -1, -1
	}
	headings := opts.Headings
	if opts.Column != "" {
		headings = []string{opts.Column}
	}
	at, column = -1, -1
	for i, r := range rows {
		found := Find(r.cells, headings)
		if found < 0 {
			continue
		}
		if at < 0 || givesWay(rows[at], column, r) {
			at, column = i, found
		}
	}
	return at, column
}

// givesWay reports whether a row that names the id column is only a label or a title above a later one.
func givesWay(earlier row, column int, later row) bool {
	isLabel := strings.HasSuffix(earlier.cells[column], ":") || strings.HasSuffix(earlier.cells[column], "：")
	isTitle := filled(earlier.cells) == 1 && filled(later.cells) > 1
	return isLabel || isTitle
}

// layout is where the ids and the other cells are.
type layout struct {
	id int
	// header is nil if the file has none.
	header []string
}

// arrange finds the layout from the first rows, and returns those of them that are data.
func (b *builder) arrange(rows []row) ([]row, error) {
	widest := slices.MaxFunc(rows, func(x, y row) int { return filled(x.cells) - filled(y.cells) })
	at, column, err := b.locateIDs(rows, widest)
	if err != nil {
		return nil, err
	}
	if at < 0 {
		b.layout = &layout{id: column}
		return rows, nil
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
	b.layout = &layout{id: column, header: header}
	b.IDColumn = header[column]
	return rows[at+1:], nil
}

// locateIDs returns the index of the header, or -1 if there is none, and the column of the ids.
func (b *builder) locateIDs(rows []row, widest row) (at, column int, err error) {
	at, column = findHeader(rows, b.opts)
	if at >= 0 {
		return at, column, nil
	}
	number, err := strconv.Atoi(b.opts.Column)
	if err == nil && number >= 1 && number <= len(widest.cells) {
		hasKnownHeading := func(r row) bool {
			return number <= len(r.cells) && Find(r.cells[number-1:number], b.opts.Headings) == 0
		}
		return slices.IndexFunc(rows, hasKnownHeading), number - 1, nil
	}
	if b.opts.Column != "" || filled(widest.cells) > 1 {
		return -1, -1, b.noIDColumn(widest)
	}

	// The file has a lone column, with no heading that is known.
	at = guessHeading(rows)
	if at >= 0 {
		b.Warn("file.takenForHeading", sale.Int("row", rows[at].number))
	} else if !strings.ContainsAny(rows[0].lastCell(), idCharacters) {
		b.Warn("file.takenForID", sale.Int("row", rows[0].number))
	}
	return at, len(rows[len(rows)-1].cells) - 1, nil
}

const (
	// idCharacters are those of which most ids have one, and most headings none.
	idCharacters = "0123456789@"
	// maxTitleRows is how many rows of words may stand above the ids of a lone column.
	maxTitleRows = 3
)

func (r row) lastCell() string { return r.cells[len(r.cells)-1] }

func isProse(r row) bool {
	return strings.ContainsFunc(r.lastCell(), func(c rune) bool { return c == ' ' || c > unicode.MaxASCII })
}

func looksLikeID(r row) bool {
	return strings.ContainsAny(r.lastCell(), idCharacters) && !strings.Contains(r.lastCell(), " ")
}

// sameShape reports whether two texts have one length, and are both or neither in upper case.
func sameShape(a, b string) bool {
	return len(a) == len(b) && (strings.ToUpper(a) == a) == (strings.ToUpper(b) == b)
}

// titleRows counts the rows of prose at the top, if they are few and several rows with no prose follow.
func titleRows(rows []row) int {
	count := slices.IndexFunc(rows, func(r row) bool { return !isProse(r) })
	if count < 1 || count > maxTitleRows {
		return 0
	}
	rest := rows[count:]
	if len(rest) < 2 || slices.ContainsFunc(rest, isProse) {
		return 0
	}
	return count
}

// guessHeading finds the heading of a lone column: the last of the first rows that are words, if the rest are nothing
// like them. It returns -1 if there is none.
func guessHeading(rows []row) int {
	if titles := titleRows(rows); titles > 0 {
		// With no heading below the titles, the last of them is the heading.
		return titles + guessHeading(rows[titles:])
	}
	first := slices.IndexFunc(rows, looksLikeID)
	if first < 1 || first > maxTitleRows {
		return -1
	}
	heading := rows[first-1].lastCell()
	ids := 0
	for _, r := range rows[first:] {
		// A code that happens to have no digit is as long as its fellows, and in their case.
		if sameShape(r.lastCell(), heading) {
			return -1
		}
		if looksLikeID(r) {
			ids++
		}
	}
	mostAreIDs := 4*ids >= 3*len(rows[first:])
	if !mostAreIDs {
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
