package sheet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"dibs/internal/sale"
)

var (
	// mangled is what a spreadsheet makes of an id that it took for a number, a date or a formula.
	mangled = regexp.MustCompile(`^(\d([.,]\d+)?[Ee]\+\d+|\d\d?-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)|\d\d?月\d\d?日|#(N/A|[A-Z/0]+[!?]|#+))$`)
	// frame is a line that only frames a list, as when it was pasted from a chat.
	frame = regexp.MustCompile("^(```\\w*|[-=_]{3,})$")
	// footer is the start of a line that sums a list up.
	footer = regexp.MustCompile(`(?i)^((grand )?total|sum|合计|总计|小计|共计?)($|[\s:：]|\d+[人个条名])`)
)

// builder makes a table of rows, as they come.
type builder struct {
	*Table
	opts Options
	// spreadsheet says that no separator can have split a cell.
	spreadsheet bool

	// head holds the first rows, until there is a layout.
	head []row
	*layout
	// otherColumns lists the file's columns that have had text, apart from the ids.
	otherColumns []int
	// indexOfID has the place in Rows of each id.
	indexOfID map[string]int
	// dataRows and textBytes count towards the limits on a file.
	dataRows, textBytes int
	rounding            roundingCheck
}

// add takes the next row of a file, whatever it holds.
func (b *builder) add(number int, cells []string) error {
	cells = clean(cells)
	isFrame := len(cells) == 1 && frame.MatchString(cells[0])
	if len(cells) == 0 || isFrame {
		return nil
	}
	r := row{number, cells}
	if err := b.checkText(r); err != nil {
		return err
	}
	if b.layout != nil {
		return b.take(r)
	}
	b.head = append(b.head, r)
	if len(b.head) == headRows {
		return b.takeHead()
	}
	return nil
}

// checkText refuses a row that is damaged or too large, and counts its text towards the file's.
func (b *builder) checkText(r row) error {
	if len(r.cells) > sale.MaxColumns {
		return tooLarge("file.tooManyColumns", sale.Int("row", r.number), sale.Int("most", sale.MaxColumns))
	}
	if slices.ContainsFunc(r.cells, isDamaged) {
		if b.spreadsheet {
			return RefuseRow(r.number, "file.damagedCharacter")
		}
		return RefuseRow(r.number, "file.wrongEncoding", sale.Text("encoding", cmp.Or(b.opts.Encoding, "UTF-8")))
	}
	size := 0
	for _, cell := range r.cells {
		size += len(cell)
	}
	b.textBytes += size
	if size > maxRowText || b.textBytes > MaxBytes {
		return tooLarge("file.tooMuchText",
			sale.Int("row", r.number), sale.Int("kib", maxRowText>>10), sale.Int("mib", MaxBytes>>20))
	}
	return nil
}

func isDamaged(cell string) bool {
	return strings.ContainsFunc(cell, func(r rune) bool { return r == unicode.ReplacementChar || unicode.IsControl(r) })
}

// takeHead finds the layout from the first rows, and takes those of them that are data.
func (b *builder) takeHead() error {
	rows, err := b.arrange(b.head)
	if err != nil {
		return err
	}
	for _, r := range rows {
		if err := b.take(r); err != nil {
			return err
		}
	}
	return nil
}

// take adds a row of data.
func (b *builder) take(r row) error {
	id := cellAt(r.cells, b.id)
	repeatsHeader := b.header != nil && strings.EqualFold(id, b.IDColumn) // Two files may have been joined.
	if repeatsHeader {
		return nil
	}
	if isTotal(r, id) {
		b.Warn("file.totalRow", sale.Int("row", r.number))
		return nil
	}
	if err := b.checkRow(r, id); err != nil {
		return err
	}
	b.dataRows++
	if b.dataRows > sale.MaxListRows {
		return tooLarge("file.tooManyRows", sale.Int("most", sale.MaxListRows))
	}
	b.rounding.observe(r.number, id)
	readsLikeNote := filled(r.cells) == 1 && filled(b.header) > 1 && strings.ContainsAny(id, " :：")
	if readsLikeNote {
		b.Warn("file.noteRow", sale.Int("row", r.number))
	}
	b.keepFilledColumns(r.cells)
	return b.store(r, id)
}

func cellAt(cells []string, column int) string {
	if column < len(cells) {
		return cells[column]
	}
	return ""
}

// isTotal reports whether a row sums the list up. One that only begins with such a word, and has an id, is data.
func isTotal(r row, id string) bool {
	first := cmp.Or(r.cells...)
	if !footer.MatchString(first) {
		return false
	}
	hasOwnID := id != "" && id != first
	return !hasOwnID || footer.FindString(first) == first
}

func (b *builder) checkRow(r row, id string) error {
	hasHeader := b.header != nil
	switch {
	case id == "":
		return RefuseRow(r.number, "file.noID", sale.Text("column", b.name(b.id)))
	case mangled.MatchString(id):
		return errMangled(r.number, id)
	case sale.CheckLabel("id", id) != nil:
		return RefuseRow(r.number, "file.longID", sale.Text("column", b.name(b.id)))
	case hasHeader && !b.spreadsheet && len(r.cells) > len(b.header):
		return RefuseRow(r.number, "file.extraCells")
	case !hasHeader && b.opts.Column == "" && filled(r.cells) > 1:
		return b.noIDColumn(r)
	}
	return nil
}

func errMangled(number int, id string) error {
	return RefuseRow(number, "file.mangledID", sale.Text("id", id))
}

func (b *builder) keepFilledColumns(cells []string) {
	for column, cell := range cells {
		if cell != "" && column != b.id && !slices.Contains(b.otherColumns, column) {
			b.otherColumns = append(b.otherColumns, column)
		}
	}
}

// store adds a row to the table. A second row with its id is left out if it is the same, and refused if it is not.
func (b *builder) store(r row, id string) error {
	r.cells[b.id] = ""
	cells := sale.JoinCells(r.cells)
	index, repeated := b.indexOfID[id]
	if !repeated {
		id = strings.Clone(id) // Otherwise it would keep its whole line in memory.
		b.indexOfID[id] = len(b.Rows)
		b.Rows = append(b.Rows, sale.ListRow{Number: r.number, ID: id, Cells: cells})
		return nil
	}
	earlier := b.Rows[index]
	if earlier.Cells != cells {
		return RefuseRow(r.number, "file.conflictingRow", sale.Int("earlier", earlier.Number))
	}
	b.Warn("file.repeatedRow", sale.Int("row", r.number), sale.Int("earlier", earlier.Number))
	return nil
}

// finish makes the checks that need the whole file, and settles the columns.
func (b *builder) finish() error {
	if b.layout == nil && len(b.head) > 0 {
		if err := b.takeHead(); err != nil {
			return err
		}
	}
	if len(b.Rows) == 0 {
		return refuse("file.empty")
	}
	if b.rounding.beyondChance() {
		return errMangled(b.rounding.first.Number, b.rounding.first.ID)
	}
	if b.rounding.allRounded() {
		b.Warn("file.maybeRounded", sale.Int("row", b.rounding.first.Number))
	}
	return b.settleColumns()
}

// settleColumns keeps the columns that have a heading or text, in the file's order.
func (b *builder) settleColumns() error {
	b.keepFilledColumns(b.header)
	slices.Sort(b.otherColumns)
	for _, column := range b.otherColumns {
		name := b.name(column)
		if len(name) > maxHeading || slices.Contains(b.Columns, name) {
			return refuse("file.badHeading", sale.Quoted("heading", shorten(name)), sale.Int("most", maxHeading))
		}
		b.Columns = append(b.Columns, name)
	}
	kept := make([]string, len(b.otherColumns))
	for i := range b.Rows {
		cells := b.Rows[i].Cells.List()
		for n, column := range b.otherColumns {
			kept[n] = cellAt(cells, column)
		}
		b.Rows[i].Cells = sale.JoinCells(kept)
	}
	return nil
}

// Mangled reports whether a cell shows that a spreadsheet has changed it.
func Mangled(cell string) bool { return mangled.MatchString(cell) }
