package sheet

import (
	"slices"
	"strconv"

	"dibs/internal/sale"
)

// weighOtherColumns checks the id column that its heading chose against the others that could have been meant.
func (b *builder) weighOtherColumns(l *layout, header row, rows []row) error {
	chosenByNumber := isDigits(b.opts.Column)
	if !chosenByNumber && Find(l.header[l.id+1:], l.header[l.id:l.id+1]) >= 0 {
		return RefuseRow(header.number, "file.twoIDColumns", sale.Quoted("heading", l.header[l.id]))
	}
	if b.opts.Column != "" || !b.namedIDColumn {
		return nil
	}
	isWeak := func(column int) bool { return Find(l.header[column:column+1], b.opts.Weak) == 0 }
	merelyCounts := func(column int) bool { return isWeak(column) && countsRows(rows, column) }
	candidates := slices.DeleteFunc(candidatesIn(l.header, b.opts.Headings), merelyCounts)
	if len(candidates) == 0 {
		if b.opts.Secret {
			return b.noIDColumn(header)
		}
		return nil
	}
	l.id = candidates[0]
	for _, other := range candidates[1:] {
		if !isWeak(other) || isWeak(l.id) {
			b.Warn("file.otherColumn", sale.Quoted("read", l.header[l.id]), sale.Quoted("other", l.header[other]))
		}
	}
	return nil
}

// candidatesIn returns the columns that have one of the headings, best first.
func candidatesIn(header, headings []string) (columns []int) {
	for _, heading := range headings {
		if column := Find(header, []string{heading}); column >= 0 && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// countsRows reports whether a column has small numbers that rise from about 1, with gaps where rows were deleted.
func countsRows(rows []row, column int) bool {
	const longestGap = 5
	last := 0
	for _, r := range rows {
		cell := cellAt(r.cells, column)
		if last > 0 && !hasDigit(cell) {
			continue // It may be a total.
		}
		number, err := strconv.Atoi(cell)
		if err != nil || cell[0] == '0' || number <= last || number > last+longestGap {
			return false
		}
		last = number
	}
	return last > 0
}
