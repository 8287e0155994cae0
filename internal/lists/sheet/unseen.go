package sheet

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"dibs/internal/sale"
)

// unseen is what a sheet has that its cells' text does not show.
type unseen struct {
	hiddenColumns [sale.MaxColumns]bool
	// hiddenRows has the first few of the hiddenCount rows that were imported.
	hiddenRows  []string
	hiddenCount int
	// lowestMerge is the merge across rows that ends last, in the row mergeEnd.
	lowestMerge string
	mergeEnd    int
}

// hideColumns takes so many from an index.
func (u *unseen) hideColumns(first, count int) {
	for column := max(first, 0); column < sale.MaxColumns && column-first < count; column++ {
		u.hiddenColumns[column] = true
	}
}

func (u *unseen) noteHiddenRow(number int) {
	u.hiddenCount++
	if u.hiddenCount <= maxListed {
		u.hiddenRows = append(u.hiddenRows, strconv.Itoa(number))
	}
}

func (u *unseen) noteMerge(cells string, lastRow int) {
	if lastRow > u.mergeEnd {
		u.lowestMerge, u.mergeEnd = cells, lastRow
	}
}

// noteMergeDown takes a cell that goes down so many rows.
func (u *unseen) noteMergeDown(column, number, rows int) {
	letter, _ := excelize.ColumnNumberToName(column + 1)
	last := number + rows - 1
	u.noteMerge(fmt.Sprintf("%s%d:%s%d", letter, number, letter, last), last)
}

// warnOfUnseen also drops the hidden columns that are not wanted.
func (b *builder) warnOfUnseen() {
	if b.mergeEnd >= b.Rows[0].Number {
		b.Warn("file.merged", sale.Text("cells", b.lowestMerge))
	}
	if b.hiddenCount > 0 {
		rows := sale.Text("rows", listSome(b.hiddenRows, b.hiddenCount))
		b.Warn("file.hiddenRows", sale.Int("count", b.hiddenCount), rows)
	}
	if b.hiddenColumns[b.id] {
		b.Warn("file.hiddenColumn", sale.Quoted("heading", b.name(b.id)))
	}
	b.otherColumns = slices.DeleteFunc(b.otherColumns, func(column int) bool {
		if !b.hiddenColumns[column] {
			return false
		}
		heading := sale.Quoted("heading", shorten(b.name(column)))
		if b.opts.DropHidden {
			b.Warn("file.hiddenColumnLeftOut", heading)
		} else {
			b.Warn("file.hiddenColumn", heading)
		}
		return b.opts.DropHidden
	})
}
