// Package lists moves units, rosters and orders between files and the engine.
package lists

import (
	"cmp"
	"context"
	"io"
	"time"

	"dibs/internal/engine"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
)

const (
	// A node works on atOnce files at a time, because each may take much memory. Others wait for up to turnWait.
	atOnce   = 2
	turnWait = 30 * time.Second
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
	engine *engine.Engine
	turns  chan struct{}
}

// New makes a node's Lists.
func New(e *engine.Engine) *Lists { return &Lists{engine: e, turns: make(chan struct{}, atOnce)} }

// inTurn runs work once there is room for another file.
func (l *Lists) inTurn(ctx context.Context, work func() error) error {
	select {
	case l.turns <- struct{}{}:
		defer func() { <-l.turns }()
		return work()
	case <-time.After(turnWait):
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
	return l.read(ctx, saleID, upload, unitHeadings, func(table *sheet.Table) (sale.Tally, error) {
		return l.engine.AddUnits(ctx, saleID, item, table.List, upload.DryRun)
	})
}

// ImportRoster adds a file's buyers to a sale's roster, all or none.
func (l *Lists) ImportRoster(ctx context.Context, saleID string, upload Upload) (Result, error) {
	return l.read(ctx, saleID, upload, buyerHeadings, func(table *sheet.Table) (sale.Tally, error) {
		members, err := membersOf(table)
		if err != nil {
			return sale.Tally{}, err
		}
		return l.engine.AddMembers(ctx, saleID, members, upload.DryRun)
	})
}

func (l *Lists) read(ctx context.Context, saleID string, upload Upload, headings []string, store func(*sheet.Table) (sale.Tally, error)) (result Result, err error) {
	if _, err := l.engine.Sale(ctx, saleID); err != nil {
		return result, err
	}
	err = l.inTurn(ctx, func() error {
		table, err := sheet.Read(upload.File, sheet.Options{Column: upload.Column, Encoding: upload.Encoding, Headings: headings})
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
	})
	return result, err
}

func membersOf(table *sheet.Table) ([]sale.Member, error) {
	name, code := sheet.Find(table.Columns, nameHeadings), sheet.Find(table.Columns, codeHeadings)
	if table.IDColumn == "" && len(table.Columns) == 1 {
		name = 0
	} else if name < 0 && len(table.Columns) > max(0, code+1) {
		table.Warn("file.noNames")
	}
	members, weak, codes := make([]sale.Member, len(table.Rows)), false, map[string]int{}
	for i, row := range table.Rows {
		m, cells := sale.Member{Buyer: row.ID}, row.Cells.Padded(len(table.Columns))
		if name >= 0 {
			m.Name = cells[name]
		}
		if code >= 0 && cells[code] != "" {
			if m.Code = cells[code]; sale.CheckCode(m.Code) != nil || sheet.Mangled(m.Code) {
				return nil, sheet.RefuseRow(row.Number, "file.badCode")
			}
			if earlier := codes[m.Code]; earlier != 0 {
				table.Warn("file.sharedCode", sale.Int("row", row.Number), sale.Int("earlier", earlier))
			}
			if codes[m.Code] = row.Number; !weak && !sale.StrongCode(m.Code) {
				weak = true
				table.Warn("file.weakCode", sale.Int("row", row.Number))
			}
		}
		members[i] = m
	}
	return members, nil
}
