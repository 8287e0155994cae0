package sheet

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"dibs/internal/sale"
)

var (
	// mangled is what a spreadsheet makes of an id that it took for a number, a date or a formula.
	mangled = regexp.MustCompile(`^(\d([.,]\d+)?[Ee]\+\d+|\d\d?-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)|\d\d?月\d\d?日|#(N/A|[A-Z/0]+[!?]|#+))$`)
	// rule is a line that only frames a list, as when it was pasted from a chat.
	rule = regexp.MustCompile("^(```\\w*|[-=_]{3,})$")
	// footer is the start of a line that sums a list up.
	footer = regexp.MustCompile(`(?i)^((grand )?total|sum|合计|总计|小计|共计?)($|[\s:：]|\d+[人个条名])`)
)

// exactDigits is how many digits of a number a spreadsheet keeps.
const exactDigits = 15

// builder makes a table of rows, as they come.
type builder struct {
	*Table
	opts Options
	// spreadsheet says that no separator can have split a cell.
	spreadsheet bool

	// head holds the first rows, until there is a layout.
	head []row
	*layout
	// others lists the file's columns that have had text, apart from the ids.
	others     []int
	seen       map[string]int // the place in Rows of each id
	rows, size int
	// long counts the ids of over exactDigits, rounded those with only zeros after them, and
	// byChance how many such there should be. The first of them is firstRounded.
	long, rounded, byChance float64
	firstRounded            sale.ListRow
}

func (b *builder) add(number int, cells []string) error {
	if cells = clean(cells); len(cells) == 0 || (len(cells) == 1 && rule.MatchString(cells[0])) {
		return nil
	}
	if len(cells) > sale.MaxColumns {
		return tooLarge("file.tooManyColumns", sale.Int("row", number), sale.Int("most", sale.MaxColumns))
	}
	size := 0
	for _, cell := range cells {
		if size += len(cell); strings.ContainsFunc(cell, func(r rune) bool { return r == unicode.ReplacementChar || unicode.IsControl(r) }) {
			if b.spreadsheet {
				return RefuseRow(number, "file.damagedCharacter")
			}
			return RefuseRow(number, "file.wrongEncoding", sale.Text("encoding", cmp.Or(b.opts.Encoding, "UTF-8")))
		}
	}
	if b.size += size; size > maxRowText || b.size > MaxBytes {
		return tooLarge("file.tooMuchText",
			sale.Int("row", number), sale.Int("kib", maxRowText>>10), sale.Int("mib", MaxBytes>>20))
	}
	if b.layout != nil {
		return b.take(row{number, cells})
	}
	if b.head = append(b.head, row{number, cells}); len(b.head) == headRows {
		return b.takeHead()
	}
	return nil
}

func (b *builder) takeHead() error {
	rows, err := b.arrange(b.head)
	for _, r := range rows {
		if err == nil {
			err = b.take(r)
		}
	}
	return err
}

// take adds a row of data.
func (b *builder) take(r row) error {
	id, first := "", r.cells[slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })]
	if b.id < len(r.cells) {
		id = r.cells[b.id]
	}
	switch {
	case b.header != nil && strings.EqualFold(id, b.IDColumn): // the header again, as where two files were joined
		return nil
	case footer.MatchString(first) && (id == "" || id == first || footer.FindString(first) == first):
		b.Warn("file.totalRow", sale.Int("row", r.number))
		return nil
	case id == "":
		return RefuseRow(r.number, "file.noID", sale.Text("column", b.name(b.id)))
	case mangled.MatchString(id):
		return errMangled(r.number, id)
	case sale.CheckLabel("id", id) != nil:
		return RefuseRow(r.number, "file.longID", sale.Text("column", b.name(b.id)))
	case !b.spreadsheet && b.header != nil && len(r.cells) > len(b.header):
		return RefuseRow(r.number, "file.extraCells")
	case b.header == nil && b.opts.Column == "" && filled(r.cells) > 1:
		return b.noIDColumn(r)
	}
	if b.rows++; b.rows > sale.MaxListRows {
		return tooLarge("file.tooManyRows", sale.Int("most", sale.MaxListRows))
	}
	b.watchRounding(r.number, id)
	if filled(r.cells) == 1 && filled(b.header) > 1 && strings.ContainsAny(id, " :：") {
		b.Warn("file.noteRow", sale.Int("row", r.number))
	}

	for column, cell := range r.cells {
		if cell != "" && column != b.id && !slices.Contains(b.others, column) {
			b.others = append(b.others, column)
		}
	}
	r.cells[b.id] = ""
	cells := sale.JoinCells(r.cells)
	if earlier, repeated := b.seen[id]; !repeated {
		id = strings.Clone(id) // or it would keep its whole line in memory
		b.seen[id] = len(b.Rows)
		b.Rows = append(b.Rows, sale.ListRow{Number: r.number, ID: id, Cells: cells})
	} else if same := b.Rows[earlier]; same.Cells == cells {
		b.Warn("file.repeatedRow", sale.Int("row", r.number), sale.Int("earlier", same.Number))
	} else {
		return RefuseRow(r.number, "file.conflictingRow", sale.Int("earlier", same.Number))
	}
	return nil
}

func errMangled(number int, id string) error {
	return RefuseRow(number, "file.mangledID", sale.Text("id", id))
}

func (b *builder) watchRounding(number int, id string) {
	if len(id) <= exactDigits || !isDigits(id) || id[0] == '0' {
		return
	}
	b.long, b.byChance = b.long+1, b.byChance+math.Pow10(exactDigits-len(id))
	if strings.Trim(id[exactDigits:], "0") == "" {
		if b.rounded++; b.rounded == 1 {
			b.firstRounded = sale.ListRow{Number: number, ID: id}
		}
	}
}

// finish keeps the columns that have a heading or text, in the file's order.
func (b *builder) finish() error {
	if b.layout == nil && len(b.head) > 0 {
		if err := b.takeHead(); err != nil {
			return err
		}
	}
	if len(b.Rows) == 0 {
		return refuse("file.empty")
	}
	// Either refusal would be wrong for about one file in a thousand.
	switch all := b.rounded > 0 && b.rounded == b.long; {
	case all && math.Pow(b.byChance/b.long, b.long) < 0.002, b.rounded > 4+2*b.byChance:
		return errMangled(b.firstRounded.Number, b.firstRounded.ID)
	case all:
		b.Warn("file.maybeRounded", sale.Int("row", b.firstRounded.Number))
	}
	for column, heading := range b.header {
		if heading != "" && column != b.id && !slices.Contains(b.others, column) {
			b.others = append(b.others, column)
		}
	}
	slices.Sort(b.others)
	for _, column := range b.others {
		name := b.name(column)
		if len(name) > maxHeading || slices.Contains(b.Columns, name) {
			return refuse("file.badHeading", sale.Quoted("heading", shorten(name)), sale.Int("most", maxHeading))
		}
		b.Columns = append(b.Columns, name)
	}
	kept := make([]string, len(b.others))
	for i := range b.Rows {
		cells := b.Rows[i].Cells.List()
		for n, column := range b.others {
			if kept[n] = ""; column < len(cells) {
				kept[n] = cells[column]
			}
		}
		b.Rows[i].Cells = sale.JoinCells(kept)
	}
	return nil
}

// Mangled reports whether a cell shows that a spreadsheet has changed it.
func Mangled(cell string) bool { return mangled.MatchString(cell) }
