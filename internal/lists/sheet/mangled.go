package sheet

import (
	"regexp"
	"strings"

	"dibs/internal/sale"
)

const months = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`

var (
	// mangled is what a spreadsheet makes of an id that it took for a number, a date or a formula.
	mangled = regexp.MustCompile(`^(\d([.,]\d+)?[Ee]\+\d+|\d{4,}[.,]0+|\d{1,3}(,\d{3}){2,}(\.0+)?|` +
		`\d\d?-` + months + `|` + months + `-\d\d|\d\d?月\d\d?日|\d{4}年\d\d?月|#(N/A|[A-Z/0]+[!?]|#+))$`)
	// maybeDate is what it may have made of one, though an id can look so too.
	maybeDate = regexp.MustCompile(`(?i)^((\d\d?[- ])?` + months + `[- ](\d\d|\d{4})|\d\d?[- ]` + months + `|` +
		`(19|20)\d\d[-/年](0?[1-9]|1[012])[-/月][0-3]?\d日?|[0-3]?\d[/.][0-3]?\d[/.](19|20)\d\d)$`)
	wholeAsDecimal = regexp.MustCompile(`^\d+[.,]0+$`)
)

// Mangled reports whether a cell shows that a spreadsheet has changed it.
func Mangled(cell string) bool { return !isDigits(cell) && mangled.MatchString(cell) }

func errMangled(number int, id string) error {
	return RefuseRow(number, "file.mangledID", sale.Text("id", id))
}

// manglingCheck notices what shows only across all the ids.
type manglingCheck struct {
	rounding  roundingCheck
	decimals  int
	firstDate sale.ListRow
}

func (c *manglingCheck) observe(number int, id string) {
	c.rounding.observe(number, id)
	if !strings.ContainsAny(id, "-/., 年") {
		return
	}
	if wholeAsDecimal.MatchString(id) {
		c.decimals++
	}
	if c.firstDate.ID == "" && maybeDate.MatchString(id) {
		c.firstDate = sale.ListRow{Number: number, ID: id}
	}
}

func (b *builder) checkMangling() error {
	c := &b.mangling
	if c.decimals == b.dataRows {
		return errMangled(b.Rows[0].Number, b.Rows[0].ID)
	}
	if c.rounding.beyondChance() {
		return errMangled(c.rounding.first.Number, c.rounding.first.ID)
	}
	if c.rounding.allRounded() {
		b.Warn("file.maybeRounded", sale.Int("row", c.rounding.first.Number))
	}
	if c.firstDate.ID != "" {
		b.Warn("file.maybeDate", sale.Int("row", c.firstDate.Number), sale.Text("id", c.firstDate.ID))
	}
	return nil
}
