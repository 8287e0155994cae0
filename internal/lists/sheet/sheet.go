// Package sheet reads lists as people save them, in CSV, text or XLSX, and writes tables that spreadsheets open.
package sheet

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode"

	"dibs/internal/sale"
)

// Limits on one file, besides sale.MaxListRows and sale.MaxColumns.
const (
	MaxBytes    = 64 << 20
	maxUnpacked = 256 << 20
	// maxRowText bounds the text of one row, and MaxBytes that of all.
	maxRowText  = 4096
	maxHeading  = 200
	maxWarnings = 100
	// headRows is how many rows with text are searched for the header.
	headRows = 30
)

// Options say how to read a file.
type Options struct {
	// Column is the id column's heading or, in a file with no header, its number.
	Column string
	// Encoding is that of a text file with no byte-order mark; UTF-8 by default.
	Encoding string
	// Headings are those that mark the id column when Column is empty, best first.
	Headings []string
}

// Table is a file that has been read.
type Table struct {
	sale.List
	// IDColumn is the heading of the ids, and empty if the file has no header.
	IDColumn string
	Warnings []sale.Message
	unlisted int
}

// Warn adds a warning, or once there are many only counts it.
func (t *Table) Warn(key sale.MessageKey, values ...sale.Value) {
	if len(t.Warnings) < maxWarnings {
		t.Warnings = append(t.Warnings, sale.NewMessage(key, values...))
		return
	}
	t.unlisted++
	t.Warnings = append(t.Warnings[:maxWarnings], sale.NewMessage("file.moreWarnings", sale.Int("count", t.unlisted)))
}

// row is one that has text, cleaned, with no empty cell at its end.
type row struct {
	number int
	cells  []string
}

// Read reads a file whole. An error is a *sale.Error that says what to do, or the reader's own.
func Read(file io.Reader, opts Options) (*Table, error) {
	b := &builder{opts: opts, Table: new(Table), indexOfID: map[string]int{}}
	buffered := bufio.NewReader(file)
	magic, _ := buffered.Peek(8) // a short file is text, and an error is met again
	var err error
	switch {
	case bytes.HasPrefix(magic, []byte("\xD0\xCF\x11\xE0")):
		err = refuse("file.oldFormat")
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		b.spreadsheet = true
		err = readXLSX(buffered, b)
	default:
		err = readText(buffered, b)
	}
	if err == nil {
		err = b.finish()
	}
	if err != nil {
		return nil, err
	}
	return b.Table, nil
}

func refuse(key sale.MessageKey, values ...sale.Value) error {
	return sale.Refuse(sale.CodeInvalid, key, values...)
}

func tooLarge(key sale.MessageKey, values ...sale.Value) error {
	return sale.Refuse(sale.CodeTooLarge, key, values...)
}

// RefuseRow refuses a file because of one row. The message gets its number as the value "row".
func RefuseRow(number int, key sale.MessageKey, values ...sale.Value) error {
	return refuse(key, append(values, sale.Int("row", number))...)
}

// clean trims each cell, and drops the empty ones at the end.
func clean(cells []string) []string {
	for i, cell := range cells {
		cells[i] = cleanCell(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func cleanCell(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	cell = unwrapText(cell)
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, cell)
}

// unwrapText undoes the two ways to make a spreadsheet keep a cell as text: ="007" and '007.
func unwrapText(cell string) string {
	if rest, ok := strings.CutPrefix(cell, `="`); ok {
		inner, after, closed := strings.Cut(rest, `"`)
		if closed && after == "" {
			return strings.TrimSpace(inner)
		}
	}
	if inner, ok := strings.CutPrefix(cell, "'"); ok && (isFormula(inner) || isDigits(inner)) {
		return strings.TrimSpace(inner)
	}
	return cell
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
