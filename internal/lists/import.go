// Package lists moves units, rosters and orders between files and the engine.
package lists

import (
	"cmp"
	"context"
	"io"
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

// The headings that files are known to have, best first.
var (
	buyerHeadings = []string{"buyer", "student id", "学号", "工号", "id", "email"}
	unitHeadings  = []string{"unit", "label", "locker", "seat", "柜号", "code", "券码", "编号", "id"}
	nameHeadings  = []string{"name", "full name", "student name", "姓名", "名字"}
	codeHeadings  = []string{"code", "personal code", "access code", "个人码", "口令", "验证码"}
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
	File             io.Reader
	Column, Encoding string
	DryRun           bool
}

// Result is what an upload did, or would do.
type Result struct {
	sale.Tally
	Warnings []sale.Message
	// Columns are those found, the ids first. Rows are the first few, in that order.
	Columns []string
	Rows    [][]string
}

// ImportUnits adds a file's units to an item, all or none.
func (l *Lists) ImportUnits(ctx context.Context, saleID, item string, upload Upload) (Result, error) {
	return l.importFile(ctx, saleID, upload, unitHeadings, func(table *sheet.Table) (sale.Tally, error) {
		tally, warnings, err := l.admin.AddUnits(ctx, saleID, item, table.List, upload.DryRun)
		table.Warnings = append(warnings, table.Warnings...)
		return tally, err
	})
}

// ImportRoster adds a file's buyers to a sale's roster, all or none.
func (l *Lists) ImportRoster(ctx context.Context, saleID string, upload Upload) (Result, error) {
	return l.importFile(ctx, saleID, upload, buyerHeadings, func(table *sheet.Table) (sale.Tally, error) {
		members, err := membersOf(table)
		if err != nil {
			return sale.Tally{}, err
		}
		return l.admin.AddMembers(ctx, saleID, members, upload.DryRun)
	})
}

// importFile reads an upload, whose ids are under one of the headings, and has store put it in the ledger.
func (l *Lists) importFile(
	ctx context.Context, saleID string, upload Upload, headings []string, store func(*sheet.Table) (sale.Tally, error),
) (result Result, err error) {
	if _, err := l.admin.Sale(ctx, saleID); err != nil {
		return result, err
	}
	readAndStore := func(file io.Reader) error {
		opts := sheet.Options{Column: upload.Column, Encoding: upload.Encoding, Headings: headings}
		table, err := sheet.Read(file, opts)
		if err != nil {
			return err
		}
		result.Columns = append([]string{cmp.Or(table.IDColumn, headings[0])}, table.Columns...)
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

// memberColumns finds the columns of a roster's names and codes. One that is missing is -1.
func memberColumns(table *sheet.Table) (name, code int) {
	name = sheet.Find(table.Columns, nameHeadings)
	code = sheet.Find(table.Columns, codeHeadings)
	hasHeader := table.IDColumn != ""
	if !hasHeader && len(table.Columns) == 1 {
		return 0, code
	}
	mayHaveNames := len(table.Columns) > code+1
	if name < 0 && mayHaveNames {
		table.Warn("file.noNames")
	}
	return name, code
}

func membersOf(table *sheet.Table) ([]sale.Member, error) {
	name, code := memberColumns(table)
	members := make([]sale.Member, len(table.Rows))
	for i, row := range table.Rows {
		cells := row.Cells.Padded(len(table.Columns))
		members[i].Buyer = row.ID
		if name >= 0 {
			members[i].Name = cells[name]
		}
		if code >= 0 {
			members[i].Code = cells[code]
		}
	}
	return members, checkCodes(table, members)
}

// checkCodes refuses a code that cannot be used, and warns of those that are shared or weak.
func checkCodes(table *sheet.Table, members []sale.Member) error {
	rowOfCode := map[string]int{}
	warnedOfWeak := false
	for i, m := range members {
		if m.Code == "" {
			continue
		}
		row := table.Rows[i].Number
		if sale.CheckCode(m.Code) != nil || sheet.Mangled(m.Code) {
			return sheet.RefuseRow(row, "file.badCode")
		}
		if earlier := rowOfCode[m.Code]; earlier != 0 {
			table.Warn("file.sharedCode", sale.Int("row", row), sale.Int("earlier", earlier))
		}
		rowOfCode[m.Code] = row
		if !warnedOfWeak && !sale.StrongCode(m.Code) {
			warnedOfWeak = true
			table.Warn("file.weakCode", sale.Int("row", row))
		}
	}
	return nil
}
