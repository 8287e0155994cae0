package sheet

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"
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

// Column is one of a table that is written. Cells are text, unless they are Numbers or Times.
type Column struct {
	Heading string
	Numbers bool
	// Times are in RFC 3339. A workbook has no zones, so it shows them as their own clock does.
	Times bool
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
	if err := writeLine(out, headings); err != nil {
		return err
	}
	for cells, err := range rows {
		if err != nil {
			return err
		}
		if err := writeLine(out, cells); err != nil {
			return err
		}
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
	clock, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss.000")})
	if err != nil {
		return err
	}
	out := &sheetWriter{
		book: book, columns: columns, headings: headings, textStyle: text, headingStyle: bold, timeStyle: clock,
	}
	if err := out.startSheet(); err != nil {
		return err
	}
	for cells, err := range rows {
		if err != nil {
			return err
		}
		if err := out.addRow(cells); err != nil {
			return err
		}
	}
	if err := out.stream.Flush(); err != nil {
		return err
	}
	return book.Write(w)
}

// sheetWriter streams rows into a workbook, and starts another sheet when one is full.
type sheetWriter struct {
	book                               *excelize.File
	columns                            []Column
	headings                           []string
	textStyle, headingStyle, timeStyle int

	stream  *excelize.StreamWriter
	sheets  int
	lastRow int
}

func (s *sheetWriter) startSheet() error {
	s.sheets++
	s.lastRow = 0
	name := "Sheet" + strconv.Itoa(s.sheets)
	if _, err := s.book.NewSheet(name); err != nil {
		return err
	}
	stream, err := s.book.NewStreamWriter(name)
	if err != nil {
		return err
	}
	s.stream = stream
	frozenHeader := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	return errors.Join(
		stream.SetColWidth(1, len(s.columns), 24),
		stream.SetPanes(frozenHeader),
		s.writeRow(s.headings, s.headingStyle),
	)
}

func (s *sheetWriter) addRow(cells []string) error {
	if s.lastRow == excelize.TotalRows {
		if err := errors.Join(s.stream.Flush(), s.startSheet()); err != nil {
			return err
		}
	}
	return s.writeRow(cells, s.textStyle)
}

func (s *sheetWriter) writeRow(cells []string, style int) error {
	values := make([]any, len(cells))
	for i, cell := range cells {
		values[i] = s.valueOf(s.columns[i], cell, style)
	}
	s.lastRow++
	return s.stream.SetRow("A"+strconv.Itoa(s.lastRow), values)
}

// valueOf returns a cell as excelize takes it.
func (s *sheetWriter) valueOf(column Column, cell string, textStyle int) any {
	if cell == "" {
		return nil
	}
	if column.Numbers && len(cell) <= exactDigits {
		if number, err := strconv.ParseFloat(cell, 64); err == nil {
			return number
		}
	}
	if column.Times {
		if at, err := time.Parse(time.RFC3339, cell); err == nil {
			return excelize.Cell{StyleID: s.timeStyle, Value: at}
		}
	}
	return excelize.Cell{StyleID: textStyle, Value: cell}
}
