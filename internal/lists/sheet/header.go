package sheet

import (
	"cmp"
	"regexp"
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
	if isDigits(opts.Column) || opts.Header == HeaderNo {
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

// isKnown reports whether a cell is a heading that lists are known to have.
func (o Options) isKnown(cell string) bool {
	return Find([]string{cell}, o.Headings) == 0 || Find([]string{cell}, o.Others) == 0
}

// layout is where the ids and the other cells are.
type layout struct {
	id int
	// header is nil if the file has none.
	header []string
	// added lists the columns that a download added to the list.
	added []int
}

// arrange finds the layout from the first rows, and returns those of them that are data.
func (b *builder) arrange(rows []row) ([]row, error) {
	widest := slices.MaxFunc(rows, func(x, y row) int { return filled(x.cells) - filled(y.cells) })
	b.TopRow = slices.Clone(widest.cells)
	at, column, err := b.locateIDs(rows, widest)
	if err != nil {
		return nil, err
	}
	if at < 0 {
		b.layout = &layout{id: column}
		b.IDNumber = column + 1
		return rows, nil
	}
	l := &layout{id: column, header: slices.Clone(rows[at].cells)}
	if column >= len(l.header) {
		return nil, b.noIDColumn(widest)
	}
	b.TopRow = rows[at].cells
	data := rows[at+1:]
	if !l.recogniseDownload() {
		data = b.takeSecondHeader(l, data)
		if err := b.weighOtherColumns(l, rows[at], data); err != nil {
			return nil, err
		}
	}
	for _, above := range rows[:at] {
		if filled(above.cells) >= filled(l.header) {
			b.Warn("file.aboveHeader", sale.Int("row", above.number))
		}
	}
	if at > 0 && filled(rows[at-1].cells) > 1 {
		l.fillHeadings(rows[at-1].cells)
	}
	b.layout = l
	b.IDColumn = l.header[l.id]
	b.IDNumber = l.id + 1
	return data, nil
}

// The headings that a download of units has before the list's own columns, and after them.
var (
	UnitsLead = []string{"unit", "status", "order"}
	UnitsEnd  = "item_title"
)

// recogniseDownload sets aside what a download of units adds, so that it comes back as the list that it was.
func (l *layout) recogniseDownload() bool {
	if l.id != 0 || len(l.header) < len(UnitsLead) || !slices.Equal(l.header[:len(UnitsLead)], UnitsLead) {
		return false
	}
	l.added = []int{1, 2}
	for column, heading := range slices.Backward(l.header) {
		if heading == UnitsEnd {
			l.added = append(l.added, column)
			break
		}
	}
	return true
}

// takeSecondHeader returns the rows under a header, less a first one that has headings too.
func (b *builder) takeSecondHeader(l *layout, rows []row) []row {
	if len(rows) < 2 || filled(rows[0].cells) < min(2, filled(l.header)) {
		return rows
	}
	second := rows[0]
	id := cellAt(second.cells, l.id)
	switch {
	case id == "" && l.spansColumnsOf(second):
		// Under a merged heading, the lower ones name the columns.
		upper := l.header
		l.header = slices.Clone(second.cells)
		l.fillHeadings(upper)
	case id != "" && !strings.EqualFold(id, l.header[l.id]) && b.repeatsHeadings(second, id, l, rows[1:]):
		b.Warn("file.secondHeader", sale.Int("row", second.number))
	default:
		return rows
	}
	return rows[1:]
}

// spansColumnsOf reports whether a row has only words, some of them where the header has no heading.
func (l *layout) spansColumnsOf(r row) bool {
	for column, cell := range r.cells {
		if cell != "" && cellAt(l.header, column) == "" {
			return !slices.ContainsFunc(r.cells, isDigits)
		}
	}
	return false
}

func (l *layout) fillHeadings(from []string) {
	for column, heading := range from {
		if column == len(l.header) {
			l.header = append(l.header, "")
		}
		l.header[column] = cmp.Or(l.header[column], heading)
	}
}

// idWord is in the headings of ids that are not known.
var idWord = regexp.MustCompile(`\b(id|no|nr|num|number|code|key)\b|\p{Han}[号號码碼]$`)

// repeatsHeadings reports whether a row has known headings, or else reads as a header above ids that all have digits.
func (b *builder) repeatsHeadings(r row, id string, l *layout, below []row) bool {
	if hasDigit(id) || b.opts.Header == HeaderYes {
		return false
	}
	if slices.ContainsFunc(r.cells, b.opts.isKnown) {
		return true
	}
	isUserName := id == strings.ToLower(id) && id != strings.ToUpper(id)
	couldBeData := isUserName || filled(r.cells) < 2 || slices.ContainsFunc(r.cells, hasDigit)
	isLikeIt := func(other row) bool {
		otherID := cellAt(other.cells, l.id)
		return !hasDigit(otherID) || sameShape(otherID, id)
	}
	if couldBeData || len(below) < 2 || slices.ContainsFunc(below, isLikeIt) {
		return false
	}
	isTranslation := hasHan(id) != hasHan(l.header[l.id])
	if !isTranslation && !idWord.MatchString(plainWords(id)) {
		// A locker may be called "Lobby", so this row stays.
		b.Warn("file.maybeHeader", sale.Int("row", r.number))
		return false
	}
	return true
}

func hasHan(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) })
}

// locateIDs returns the index of the header, or -1 if there is none, and the column of the ids.
func (b *builder) locateIDs(rows []row, widest row) (at, column int, err error) {
	at, column = findHeader(rows, b.opts)
	if at >= 0 {
		b.namedIDColumn = true
		return at, column, nil
	}
	number, err := strconv.Atoi(b.opts.Column)
	switch {
	case err == nil && number >= 1 && number <= len(widest.cells):
		column = number - 1
	case b.opts.Column != "" || filled(widest.cells) > 1:
		return -1, -1, b.noIDColumn(widest)
	default:
		column = len(widest.cells) - 1
	}
	return b.headerOf(rows, column), column, nil
}

// headerOf finds the header of a column that no heading chose, or returns -1.
func (b *builder) headerOf(rows []row, column int) int {
	hasCell := func(r row) bool { return cellAt(r.cells, column) != "" }
	switch b.opts.Header {
	case HeaderNo:
		return -1
	case HeaderYes:
		return slices.IndexFunc(rows, hasCell)
	}
	hasKnownHeading := func(r row) bool {
		cell := cellAt(r.cells, column)
		return cell != "" && !isPlainID(cell) && slices.ContainsFunc(r.cells, b.opts.isKnown)
	}
	top := rows[:min(len(rows), maxTitleRows+1)]
	if at := slices.IndexFunc(top, hasKnownHeading); at >= 0 {
		return at
	}
	cells := make([]row, len(rows))
	for i, r := range rows {
		cells[i] = row{cells: []string{cellAt(r.cells, column)}}
	}
	at := guessHeading(cells)
	if at >= 0 {
		b.Warn("file.takenForHeading", sale.Int("row", rows[at].number))
	} else if !strings.ContainsAny(cells[0].lastCell(), idCharacters) {
		b.Warn("file.takenForID", sale.Int("row", rows[0].number))
	}
	return at
}

func (b *builder) noIDColumn(widest row) error {
	number, cells := sale.Int("row", widest.number), sale.Text("cells", QuoteAll(widest.cells))
	if b.opts.Column != "" {
		return notAList(refuse("file.noColumn", sale.Quoted("column", shorten(b.opts.Column)), number, cells))
	}
	return notAList(refuse("file.unclearColumn", number, cells))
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
	case l.isRepeated(column):
		return l.header[column] + " (" + letter + ")"
	}
	return l.header[column]
}

func (l *layout) isRepeated(column int) bool {
	for earlier, heading := range l.header[:column] {
		if heading == l.header[column] && !slices.Contains(l.added, earlier) && (earlier != l.id || l.added == nil) {
			return true
		}
	}
	return false
}
