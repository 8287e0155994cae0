package sheet

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"dibs/internal/sale"
)

// An OpenDocument spreadsheet is read as a stream of XML. The libraries for it hold all its cells in memory, and
// repeat rows as often as a file asks.

const (
	// maxDepth bounds the nesting of elements.
	maxDepth = 100
	// maxRepeat is more rows or columns than a sheet has.
	maxRepeat = 1 << 24
)

type odsReader struct {
	decoder *xml.Decoder
	source  *tokenLimit
	depth   int
	// hiddenStyles has the names of the styles of hidden sheets.
	hiddenStyles map[string]bool
}

// tokenLimit fails once one token has taken too many bytes.
type tokenLimit struct {
	io.Reader
	used int
}

func (t *tokenLimit) Read(p []byte) (int, error) {
	if t.used > inMemory {
		return 0, errWorkbookRow
	}
	n, err := t.Reader.Read(p)
	t.used += n
	return n, err
}

func readODS(content *zip.File, choice *sheetChoice) error {
	if content.UncompressedSize64 > maxUnpacked {
		return errWorkbookSize
	}
	data, err := content.Open()
	if err != nil {
		return errDamagedWorkbook
	}
	defer func() { _ = data.Close() }()
	o := &odsReader{source: &tokenLimit{Reader: data}, hiddenStyles: map[string]bool{}}
	o.decoder = xml.NewDecoder(o.source)
	style := ""
	return o.within(0, func(e xml.StartElement) error {
		switch e.Name.Local {
		case "style":
			style = attrOf(e, "name")
		case "table-properties":
			if attrOf(e, "display") == "false" && len(o.hiddenStyles) < maxSheets {
				o.hiddenStyles[style] = true
			}
		case "table":
			return o.offerSheet(e, choice)
		}
		return nil
	}, nil)
}

// within visits each element that begins, and each text, until the element at a depth ends.
func (o *odsReader) within(depth int, element func(xml.StartElement) error, text func(xml.CharData)) error {
	for o.depth >= depth {
		o.source.used = 0
		token, err := o.decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && depth == 0:
			return nil
		case errors.Is(err, errWorkbookRow):
			return errWorkbookRow
		case err != nil || o.depth > maxDepth:
			return errDamagedWorkbook
		}
		switch token := token.(type) {
		case xml.StartElement:
			o.depth++
			err = element(token)
		case xml.EndElement:
			o.depth--
		case xml.CharData:
			if text != nil {
				text(token)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *odsReader) skip(depth int) error {
	return o.within(depth, func(xml.StartElement) error { return nil }, nil)
}

func attrOf(e xml.StartElement, name string) string {
	for _, attr := range e.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

func countOf(e xml.StartElement, name string) int {
	count, _ := strconv.Atoi(attrOf(e, name))
	return min(max(count, 1), maxRepeat)
}

func isCollapsed(e xml.StartElement) bool {
	visibility := attrOf(e, "visibility")
	return visibility == "collapse" || visibility == "filter"
}

func (o *odsReader) offerSheet(e xml.StartElement, choice *sheetChoice) error {
	depth := o.depth
	if !o.hiddenStyles[attrOf(e, "style-name")] {
		name := cmp.Or(attrOf(e, "name"), "Sheet")
		if err := choice.offer(name, func(b *builder) error { return o.readSheet(depth, b) }); err != nil {
			return err
		}
	}
	return o.skip(depth)
}

func (o *odsReader) readSheet(depth int, b *builder) error {
	columns, number := 0, 1
	return o.within(depth, func(e xml.StartElement) error {
		switch e.Name.Local {
		case "table-column":
			count := countOf(e, "number-columns-repeated")
			if isCollapsed(e) {
				b.hideColumns(columns, count)
			}
			columns += count
		case "table-row":
			cells, err := o.readRow(number, b)
			count := countOf(e, "number-rows-repeated")
			// A second copy shows that the row is repeated, and more would show nothing else.
			for i := 0; i < min(count, 2) && err == nil; i++ {
				err = b.add(row{number: number + i, cells: slices.Clone(cells), hidden: isCollapsed(e)})
			}
			number += count
			return err
		}
		return nil
	}, nil)
}

func (o *odsReader) readRow(number int, b *builder) (cells []string, err error) {
	column := 0
	err = o.within(o.depth, func(e xml.StartElement) error {
		text, err := o.readCell(e, number)
		count := countOf(e, "number-columns-repeated")
		if rows := countOf(e, "number-rows-spanned"); rows > 1 {
			b.noteMergeDown(column, number, rows)
		}
		if text != "" && e.Name.Local == "table-cell" {
			if column+count > sale.MaxColumns {
				return errTooManyColumns(number)
			}
			cells = append(cells, make([]string, column-len(cells))...)
			cells = append(cells, slices.Repeat([]string{text}, count)...)
		}
		column += count
		return err
	}, nil)
	return cells, err
}

// readCell returns a cell as it is shown, but for a date or a shortened number.
func (o *odsReader) readCell(cell xml.StartElement, number int) (string, error) {
	var text strings.Builder
	write := func(more string) {
		if text.Len() <= maxRowText { // Any more is refused anyway.
			text.WriteString(more)
		}
	}
	cellDepth := o.depth
	err := o.within(cellDepth, func(e xml.StartElement) error {
		switch e.Name.Local {
		case "annotation", "frame":
			return o.skip(o.depth)
		case "s":
			room := max(maxRowText+1-text.Len(), 0)
			write(strings.Repeat(" ", min(countOf(e, "c"), room)))
		case "p", "tab", "line-break":
			write(" ")
		}
		return nil
	}, func(data xml.CharData) {
		if o.depth > cellDepth {
			write(string(data))
		}
	})
	if text.Len() > maxRowText {
		return "", errTooMuchText(number)
	}
	shown := strings.TrimSpace(text.String())
	value := attrOf(cell, "value")
	if date := attrOf(cell, "date-value"); date != "" {
		date = strings.TrimSuffix(strings.TrimSuffix(date, "Z"), ".000")
		return dateMark + strings.Replace(strings.TrimSuffix(date, "T00:00:00"), "T", " ", 1), err
	}
	if isShortened(shown) && isDigits(value) && len(value) <= exactDigits {
		return value, err
	}
	return cmp.Or(shown, value), err
}
