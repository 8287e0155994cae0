package lists

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
)

var (
	assignedUnitHeadings = slices.Concat([]string{"units", "unit", "label"}, placeHeadings)
	assignedItemHeadings = []string{"item", "物品", "building", "楼栋", "楼宇"}
	quantityHeadings     = []string{"quantity", "数量"}
)

func assignmentOptions() sheet.Options {
	opts := rosterOptions()
	opts.Repeats = true // A buyer may have several orders.
	opts.Others = slices.Concat(opts.Others, assignedUnitHeadings, assignedItemHeadings)
	return opts
}

// ImportAssignments gives each buyer in a file their units or items, all or none. A download of orders is such a file.
func (l *Lists) ImportAssignments(ctx context.Context, saleID string, upload Upload) (Result, error) {
	state, err := l.admin.Sale(ctx, saleID)
	if err != nil {
		return Result{}, err
	}
	return l.importFile(ctx, upload, assignmentOptions(), func(table *sheet.Table) (sale.Tally, error) {
		r := &assignmentReader{table: table, sale: state.Sale, skipMissing: upload.SkipMissing}
		if err := r.findColumns(upload); err != nil {
			return sale.Tally{}, err
		}
		if r.lookalikes, err = l.admin.Lookalikes(ctx, state.Sale, table.IDs()); err != nil {
			return sale.Tally{}, err
		}
		r.readRows()
		if err := l.findItemsOfUnits(ctx, r); err != nil {
			return sale.Tally{}, err
		}
		return l.admin.AssignAll(ctx, saleID, r.assignments, r.faults, upload.DryRun)
	})
}

// assignmentReader turns a table into assignments, and collects what is wrong with its rows.
type assignmentReader struct {
	table       *sheet.Table
	sale        *sale.Sale
	skipMissing bool
	// lookalikes has the roster's members by sale.LooseID.
	lookalikes map[string][]sale.Member
	// A column that is missing is -1.
	units, item, title, quantity, status int

	assignments []sale.Assignment
	faults      []sale.RowFault
	// unknownTitles are those that have had their warning.
	unknownTitles []string
}

func (r *assignmentReader) findColumns(upload Upload) (err error) {
	find := func(headings ...string) int { return sheet.Find(r.table.Columns, headings) }
	if r.units, err = chooseColumn(r.table, "unit_column", upload.UnitColumn, assignedUnitHeadings); err != nil {
		return err
	}
	r.title, r.quantity, r.status = find("item_title"), find(quantityHeadings...), -1
	// Only a download of orders has the statuses that are known here. It may have lost columns in a spreadsheet.
	if status := find("status"); r.title >= 0 || find("created_at") >= 0 || r.anyIsConfirmed(status) {
		r.status = status
	}
	if r.item, err = chooseColumn(r.table, "item_column", upload.ItemColumn, assignedItemHeadings); err != nil {
		return err
	}
	isBareList := len(r.table.Columns) == 0 && onlyItem(r.sale, func(sale.Item) bool { return true }) != ""
	if r.units < 0 && r.item < 0 && r.quantity < 0 && !isBareList {
		return sale.Refuse(sale.CodeInvalid, "file.nothingToAssign")
	}
	r.warnOfUnreadUnits()
	return nil
}

// warnOfUnreadUnits names the columns that may have been meant for the units, where none was taken for that.
func (r *assignmentReader) warnOfUnreadUnits() {
	isNumbered := func(item sale.Item) bool { return item.Kind == sale.KindNumbered }
	if r.units >= 0 || !slices.ContainsFunc(r.sale.Items, isNumbered) {
		return
	}
	known := []int{r.item, r.title, r.quantity, sheet.Find(r.table.Columns, []string{"status"}), findNames(r.table)}
	var unread []string
	for column, heading := range r.table.Columns {
		if !slices.Contains(known, column) {
			unread = append(unread, heading)
		}
	}
	if len(unread) > 0 {
		r.table.Warn("file.noUnitColumn", sale.Text("columns", sheet.QuoteAll(unread)))
	}
}

func (r *assignmentReader) cellsOf(row sale.ListRow) []string {
	return append(row.Cells.Padded(len(r.table.Columns)), row.ID)
}

func isConfirmed(status string) bool { return sheet.Plain(status) == string(sale.StatusConfirmed) }

func (r *assignmentReader) anyIsConfirmed(column int) bool {
	saysSo := func(row sale.ListRow) bool { return isConfirmed(r.cellsOf(row)[column]) }
	return column >= 0 && slices.ContainsFunc(r.table.Rows, saysSo)
}

func (r *assignmentReader) fault(row int, key sale.MessageKey, values ...sale.Value) {
	r.faults = append(r.faults, sale.RowFault{Row: row, Message: sale.NewMessage(key, values...)})
}

func (r *assignmentReader) readRows() {
	unconfirmed := 0
	for _, row := range r.table.Rows {
		cells := r.cellsOf(row)
		if r.status >= 0 && !isConfirmed(cells[r.status]) {
			unconfirmed++
		} else if buyer := r.buyerOf(row); buyer != "" {
			r.readRow(sale.Assignment{Row: row.Number, Buyer: buyer, Quantity: 1}, cells)
		}
	}
	if unconfirmed > 0 {
		r.table.Warn("file.unconfirmedRows", sale.Int("count", unconfirmed))
	}
}

// buyerOf returns the id that a row's buyer has in the sale, or "" for somebody who is missing from its roster.
func (r *assignmentReader) buyerOf(row sale.ListRow) string {
	member := sale.Meant(row.ID, r.lookalikes[sale.LooseID(row.ID)])
	number, buyer := sale.Int("row", row.Number), sale.Quoted("buyer", row.ID)
	switch {
	case member.Buyer != "":
		return member.Buyer
	case r.sale.Audience != sale.AudienceRoster:
		return r.sale.BuyerID(row.ID)
	case r.skipMissing:
		r.table.Warn("file.skippedOffRoster", number, buyer)
	default:
		r.fault(row.Number, "file.offRoster", number, buyer)
	}
	return ""
}

// readRow adds an assignment for each unit of a row, or else one for its quantity.
func (r *assignmentReader) readRow(a sale.Assignment, cells []string) {
	name := cellAt(cells, r.item)
	a.Item = r.itemOf(name, cellAt(cells, r.title))
	if a.Item == "" {
		a.Item = onlyItem(r.sale, func(sale.Item) bool { return true })
	}
	labels := strings.FieldsFunc(cellAt(cells, r.units), func(c rune) bool { return c == ';' || c == '；' })
	index := r.sale.ItemIndex(a.Item)
	takesUnits := index < 0 || r.sale.Items[index].Kind == sale.KindNumbered
	if len(labels) > 0 && (takesUnits || r.status < 0) {
		for _, label := range labels {
			a.Unit = strings.TrimSpace(label)
			r.assignments = append(r.assignments, a)
		}
		return
	}
	quantity, err := parseQuantity(cmp.Or(cellAt(cells, r.quantity), "1"))
	namesNothing := r.units >= 0 && name == "" && cellAt(cells, r.quantity) == ""
	switch {
	case namesNothing:
		r.table.Warn("file.nothingInRow", sale.Int("row", a.Row))
	case err != nil || quantity < 1 || quantity > sale.MaxQuantity:
		r.fault(a.Row, "file.badAssignment", sale.Int("row", a.Row))
	default:
		a.Quantity = quantity
		r.assignments = append(r.assignments, a)
	}
}

// parseQuantity also takes 2.0 and 2.00, as a spreadsheet may write 2. It refuses 2.000, which may be two thousand.
func parseQuantity(cell string) (int64, error) {
	text := norm.NFKC.String(cell)
	if whole, fraction, _ := strings.Cut(text, "."); fraction == "0" || fraction == "00" {
		text = whole
	}
	return strconv.ParseInt(text, 10, 64)
}

// itemOf returns the id of a row's item, or else its name. The console numbers its items, so last year's id may be
// another item's now. A title is the safer sign, and an id that comes with an unknown one gets a warning.
func (r *assignmentReader) itemOf(name, title string) string {
	if id := itemTitled(r.sale, title); id != "" {
		return id
	}
	id := itemCalled(r.sale, name)
	if id == "" {
		return name
	}
	item := r.sale.Items[r.sale.ItemIndex(id)]
	isOtherTitle := title != "" && !sameName(title, item.Title) && !sameName(title, item.Name())
	if isOtherTitle && !slices.Contains(r.unknownTitles, title) && len(r.unknownTitles) < sale.MaxItems {
		r.unknownTitles = append(r.unknownTitles, title)
		r.table.Warn("file.otherTitle", sale.Quoted("title", title), sale.Text("item", item.Name()))
	}
	return id
}

// findItemsOfUnits gives a row that names only a unit the one item that has it.
func (l *Lists) findItemsOfUnits(ctx context.Context, r *assignmentReader) error {
	var labels []string
	for _, a := range r.assignments {
		if a.Item == "" && a.Unit != "" {
			labels = append(labels, a.Unit)
		}
	}
	itemsOf := map[string][]string{}
	for index, item := range r.sale.Offered() {
		if len(labels) == 0 || item.Kind != sale.KindNumbered {
			continue
		}
		units, err := l.admin.UnitsByLabel(ctx, r.sale, index, labels)
		if err != nil {
			return err
		}
		for _, unit := range units {
			itemsOf[unit.Label] = append(itemsOf[unit.Label], item.ID)
		}
	}
	var complete []sale.Assignment
	for _, a := range r.assignments {
		items := itemsOf[a.Unit]
		if a.Item == "" && len(items) == 1 {
			a.Item = items[0]
		}
		row := sale.Int("row", a.Row)
		switch {
		case a.Item != "":
			complete = append(complete, a)
		case a.Unit != "" && len(items) == 0:
			r.fault(a.Row, "file.unitInNoItem", row, sale.Quoted("unit", a.Unit))
		default:
			r.fault(a.Row, "file.whichItem", row)
		}
	}
	r.assignments = complete
	return nil
}
