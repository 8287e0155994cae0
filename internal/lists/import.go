// Package lists moves units, rosters and orders between files and the engine.
package lists

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"dibs/internal/admin"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
)

const (
	// A node works on maxFiles at a time, because each may take much memory. Others wait for up to slotWait.
	maxFiles = 2
	slotWait = 30 * time.Second
	// previewRows is how many rows a result shows.
	previewRows = 10
)

// Lists imports and exports for one node.
type Lists struct {
	admin *admin.Admin
	slots chan struct{}
	// spooled counts the bytes in temporary files.
	spooled atomic.Int64
}

// New makes a node's Lists.
func New(a *admin.Admin) *Lists { return &Lists{admin: a, slots: make(chan struct{}, maxFiles)} }

// withSlot runs work once there is room for another file. The work must not wait for a client.
func (l *Lists) withSlot(ctx context.Context, work func() error) error {
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
		return work()
	case <-time.After(slotWait):
	case <-ctx.Done():
	}
	return sale.ErrBusy
}

// Upload is a file, and how to read it.
type Upload struct {
	File io.Reader
	sheet.Choices
	// EmailColumn and GroupColumn name a roster's columns by heading or number, where their headings are unusual.
	EmailColumn, GroupColumn string
	// ItemColumn names the column that splits a file of units among items.
	ItemColumn string
	// UnitColumn names the column of units in a file of assignments.
	UnitColumn string
	// SkipMissing leaves out the assignments of people who are not on the roster.
	SkipMissing bool
	DryRun      bool
}

// Choose takes one of the options that say how to read the file, by its name in a query. It ignores any other name.
func (u *Upload) Choose(option, value string) {
	trimmed := strings.TrimSpace(value)
	switch option {
	case "column":
		u.Column = trimmed
	case "sheet":
		u.Sheet = trimmed
	case "header":
		u.Header = sheet.Header(value)
	case "encoding":
		u.Encoding = value
	case "email_column":
		u.EmailColumn = trimmed
	case "group_column":
		u.GroupColumn = trimmed
	case "item_column":
		u.ItemColumn = trimmed
	case "unit_column":
		u.UnitColumn = trimmed
	}
}

// Result is what an upload did, or would do.
type Result struct {
	sale.Tally
	Warnings []sale.Message
	// Columns are those found, the ids first. Rows are the first few, in that order.
	Columns []string
	Rows    [][]string
	// Found is set even when the file is refused.
	sheet.Found
}

// ImportUnits adds a file's units to an item, all or none.
func (l *Lists) ImportUnits(ctx context.Context, saleID, item string, upload Upload) (Result, error) {
	state, err := l.admin.Sale(ctx, saleID)
	if err != nil {
		return Result{}, err
	}
	index := state.Sale.ItemIndex(item)
	if index < 0 {
		return Result{}, sale.ErrNoItem
	}
	kind := state.Sale.Items[index].Kind
	opts := unitOptions(kind)
	return l.importFile(ctx, upload, opts, func(table *sheet.Table) (sale.Tally, error) {
		if isDownloadOfPeople(table) {
			return sale.Tally{}, sale.Refuse(sale.CodeInvalid, "file.peopleAsUnits")
		}
		tally, warnings, err := l.admin.AddUnits(ctx, saleID, item, table.List, upload.DryRun)
		if upload.DryRun && tally.Updated > 0 && kind == sale.KindNumbered {
			warnings = append(warnings, sale.NewMessage("file.unitsReplaced", sale.Int("count", tally.Updated)))
		}
		table.Warnings = append(warnings, table.Warnings...)
		return tally, err
	})
}

// isDownloadOfPeople recognises Dibs's own roster, orders and entries, which winners must never be shown.
func isDownloadOfPeople(table *sheet.Table) bool {
	has := func(heading string) bool { return table.IDColumn == heading || slices.Contains(table.Columns, heading) }
	return has("buyer") && has("name") && (has(linkHeading) || has("status"))
}

// ImportRoster adds a file's buyers to a sale's roster, all or none.
func (l *Lists) ImportRoster(ctx context.Context, saleID string, upload Upload) (Result, error) {
	state, err := l.admin.Sale(ctx, saleID)
	if err != nil {
		return Result{}, err
	}
	return l.importFile(ctx, upload, rosterOptions(), func(table *sheet.Table) (sale.Tally, error) {
		members, err := membersOf(table, upload)
		if err != nil {
			return sale.Tally{}, err
		}
		onRoster, err := l.admin.Lookalikes(ctx, state.Sale, table.IDs())
		if err != nil {
			return sale.Tally{}, err
		}
		warnOfLookalikes(table, onRoster)
		warnOfUnknownGroups(table, state.Sale, members)
		warnOfNoAddresses(table, state.Sale, members)
		tally, err := l.admin.AddMembers(ctx, saleID, members, upload.DryRun)
		if tally.Recoded > 0 {
			warning := sale.NewMessage("file.codesReplaced", sale.Int("count", tally.Recoded))
			table.Warnings = slices.Insert(table.Warnings, 0, warning)
		}
		if tally.Regrouped > 0 {
			table.Warn("file.groupsReplaced", sale.Int("count", tally.Regrouped))
		}
		if tally.Updated > 0 && len(state.Sale.Groups) > 0 && state.Line().Waiting() > 0 {
			table.Warn("file.entriesKeepGroups")
		}
		return tally, err
	})
}

// importFile reads an upload, and has store put it in the ledger.
func (l *Lists) importFile(
	ctx context.Context, upload Upload, opts sheet.Options, store func(*sheet.Table) (sale.Tally, error),
) (result Result, err error) {
	opts.Choices = upload.Choices
	readAndStore := func(file io.Reader) error {
		table, err := sheet.Read(file, opts)
		result.Found = table.Found
		if err != nil {
			return err
		}
		result.Columns = append([]string{cmp.Or(table.IDColumn, opts.Headings[0])}, table.Columns...)
		for _, row := range table.Rows[:min(len(table.Rows), previewRows)] {
			result.Rows = append(result.Rows, append([]string{row.ID}, row.Cells.Padded(len(table.Columns))...))
		}
		result.Tally, err = store(table)
		result.Warnings = table.Warnings
		return err
	}
	err = l.viaSpool(copyFrom(upload.File), func(file io.Reader) error {
		return l.withSlot(ctx, func() error { return readAndStore(file) })
	})
	return result, err
}
