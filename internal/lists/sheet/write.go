package sheet

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// Format is a kind of file to write.
type Format string

// The formats.
const (
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

// ContentType is the format's media type.
func (f Format) ContentType() string {
	if f == XLSX {
		return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	}
	return "text/csv; charset=utf-8"
}

// Column is one of a table that is written. Cells are text, unless they are Numbers.
type Column struct {
	Heading string
	Numbers bool
}

// Write writes a table, and stops at the first error from rows.
func (f Format) Write(w io.Writer, columns []Column, rows iter.Seq2[[]string, error]) error {
	headings := make([]string, len(columns))
	for i, column := range columns {
		headings[i] = column.Heading
	}
	if f == XLSX {
		return writeXLSX(w, columns, headings, rows)
	}
	out := bufio.NewWriter(w)
	_, _ = out.WriteString("\uFEFF") // or Excel takes the file for the local code page
	err := writeLine(out, headings)
	for cells, failure := range rows {
		if err = errors.Join(err, failure); err != nil {
			return err
		}
		err = writeLine(out, cells)
	}
	return out.Flush()
}

// isFormula reports whether a spreadsheet would run a cell of a CSV file.
func isFormula(cell string) bool {
	first, _ := utf8.DecodeRuneInString(cell)
	return cell != "" && strings.ContainsRune("=+-@＝＋－＠\t\r\n", first)
}

// writeLine quotes every cell, which encoding/csv cannot: where Excel splits at semicolons, one could begin a formula.
func writeLine(out *bufio.Writer, cells []string) error {
	quoted := make([]string, len(cells))
	for i, cell := range cells {
		if isFormula(cell) {
			cell = "'" + cell
		}
		quoted[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	_, err := out.WriteString(strings.Join(quoted, ",") + "\r\n")
	return err
}

func writeXLSX(w io.Writer, columns []Column, headings []string, rows iter.Seq2[[]string, error]) error {
	book := excelize.NewFile()
	defer func() { _ = book.Close() }()
	const textFormat = 49
	text, err := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return err
	}
	bold, err := book.NewStyle(&excelize.Style{NumFmt: textFormat, Font: &excelize.Font{Bold: true}})
	if err != nil {
		return err
	}
	var stream *excelize.StreamWriter
	sheets, last := 0, 0
	put := func(cells []string, style int) error {
		values := make([]any, len(cells))
		for i, cell := range cells {
			if number, err := strconv.ParseFloat(cell, 64); columns[i].Numbers && err == nil && len(cell) <= exactDigits {
				values[i] = number
			} else if cell != "" {
				values[i] = excelize.Cell{StyleID: style, Value: cell}
			}
		}
		last++
		return stream.SetRow("A"+strconv.Itoa(last), values)
	}
	newSheet := func() (err error) {
		sheets, last = sheets+1, 0
		name := "Sheet" + strconv.Itoa(sheets)
		if _, err := book.NewSheet(name); err != nil {
			return err
		}
		if stream, err = book.NewStreamWriter(name); err != nil {
			return err
		}
		return errors.Join(stream.SetColWidth(1, len(columns), 24),
			stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}), put(headings, bold))
	}
	if err := newSheet(); err != nil {
		return err
	}
	for cells, err := range rows {
		if err == nil && last == excelize.TotalRows {
			err = errors.Join(stream.Flush(), newSheet())
		}
		if err == nil {
			err = put(cells, text)
		}
		if err != nil {
			return err
		}
	}
	if err := stream.Flush(); err != nil {
		return err
	}
	return book.Write(w)
}
