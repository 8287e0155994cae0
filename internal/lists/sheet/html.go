package sheet

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"dibs/internal/sale"
)

// maxHTMLToken bounds one tag, text or script.
const maxHTMLToken = 4 << 20

var (
	// markup is how the files begin that student systems call .xls.
	markup = regexp.MustCompile(`(?i)^\s*(<[?!]|mime-version:|` +
		`<(html|head|meta|title|style|link|script|body|div|form|center|h\d|p|span|font|table|tr|\w*:?workbook)[\s>/])`)
	excel2003   = regexp.MustCompile(`<(\w+:)?Workbook[\s>]`)
	metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset\s*=\s*["']?([\w-]+)`)
)

// declaredEncoding returns the one that a web page names, or nil.
func declaredEncoding(start []byte) encoding.Encoding {
	named := metaCharset.FindSubmatch(start)
	if named == nil || !markup.Match(start) || bytes.HasPrefix(bytes.ToLower(named[1]), []byte("utf")) {
		return nil
	}
	declared, _ := htmlindex.Get(string(named[1]))
	return declared
}

// readMarkup reads the rows of all a web page's tables as one sheet, since a list may be split over several.
func readMarkup(text io.Reader, head []byte, b *builder) error {
	if excel2003.Match(head) {
		return refuse("file.excel2003")
	}
	if bytes.HasPrefix(bytes.ToLower(bytes.TrimSpace(head)), []byte("mime-version:")) {
		return refuse("file.noTable")
	}
	b.spreadsheet = true
	t := &htmlTable{builder: b}
	tokens := html.NewTokenizer(text)
	tokens.SetMaxBuf(maxHTMLToken)
	for {
		var err error
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return t.end(tokens.Err())
		case html.TextToken:
			err = t.addText(tokens.Text())
		case html.StartTagToken, html.SelfClosingTagToken:
			err = t.open(tokens.Token())
		case html.EndTagToken:
			err = t.close(tokens.Token())
		case html.CommentToken, html.DoctypeToken:
		}
		if err != nil {
			return err
		}
	}
}

// htmlTable gathers rows from tags, whose ends may be left out.
type htmlTable struct {
	*builder
	current row
	text    []byte
	// span is how many columns the open cell takes, and 0 outside a cell.
	span int
	// coveredUpTo has, for each column, the last row that a cell from above takes.
	coveredUpTo [sale.MaxColumns]int
	inScript    bool
	// openTables counts those that have not ended, and filledTables those that have had a row.
	openTables, filledTables int
	tableIsEmpty             bool
}

func (t *htmlTable) open(tag html.Token) error {
	switch tag.DataAtom { //nolint:exhaustive // Other tags say nothing of a table.
	case atom.Table:
		t.openTables++
		t.tableIsEmpty = true
	case atom.Tr:
		if err := t.endRow(); err != nil {
			return err
		}
		t.current.number++
		t.current.hidden = isHidden(tag)
	case atom.Td, atom.Th:
		return t.startCell(tag)
	case atom.Br, atom.P, atom.Div:
		return t.addText([]byte(" "))
	case atom.Script, atom.Style:
		t.inScript = true
	}
	return nil
}

func (t *htmlTable) close(tag html.Token) error {
	switch tag.DataAtom { //nolint:exhaustive // Other tags say nothing of a table.
	case atom.Table:
		t.openTables--
		return t.endRow()
	case atom.Td, atom.Th:
		t.endCell()
	case atom.Script, atom.Style:
		t.inScript = false
	}
	return nil
}

func (t *htmlTable) startCell(tag html.Token) error {
	t.endCell()
	number := max(t.current.number, 1)
	for len(t.current.cells) < sale.MaxColumns && t.coveredUpTo[len(t.current.cells)] >= number {
		t.current.cells = append(t.current.cells, "")
	}
	column := len(t.current.cells)
	if column > excelize.MaxColumns {
		return errTooManyColumns(number)
	}
	t.span = min(spanOf(tag, "colspan"), sale.MaxColumns)
	if isHidden(tag) {
		t.hideColumns(column, t.span)
	}
	if rows := spanOf(tag, "rowspan"); rows > 1 {
		for covered := column; covered < min(column+t.span, sale.MaxColumns); covered++ {
			t.coveredUpTo[covered] = number + rows - 1
		}
		t.noteMergeDown(column, number, rows)
	}
	return nil
}

func attribute(tag html.Token, name string) (value string, found bool) {
	for _, attr := range tag.Attr {
		if attr.Key == name {
			return attr.Val, true
		}
	}
	return "", false
}

func spanOf(tag html.Token, name string) int {
	value, _ := attribute(tag, name)
	span, _ := strconv.Atoi(strings.TrimSpace(value))
	return min(max(span, 1), sale.MaxListRows)
}

func isHidden(tag html.Token) bool {
	_, marked := attribute(tag, "hidden")
	style, _ := attribute(tag, "style")
	return marked || strings.Contains(strings.ToLower(strings.ReplaceAll(style, " ", "")), "display:none")
}

func (t *htmlTable) addText(text []byte) error {
	if t.span == 0 || t.inScript {
		return nil
	}
	t.text = append(t.text, text...)
	if len(t.text) > maxRecord {
		return errRowTooLong
	}
	return nil
}

func (t *htmlTable) endCell() {
	if t.span == 0 {
		return
	}
	isSpace := func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }
	t.current.cells = append(t.current.cells, strings.Join(strings.FieldsFunc(string(t.text), isSpace), " "))
	t.current.cells = append(t.current.cells, make([]string, t.span-1)...)
	t.text, t.span = t.text[:0], 0
}

func (t *htmlTable) endRow() error {
	t.endCell()
	finished := t.current
	t.current.cells = nil
	if t.tableIsEmpty && filled(finished.cells) > 0 {
		t.tableIsEmpty = false
		t.filledTables++
	}
	return t.add(finished)
}

// end takes why the tokens stopped.
func (t *htmlTable) end(cause error) error {
	switch {
	case errors.Is(cause, html.ErrBufferExceeded):
		return errRowTooLong
	case !errors.Is(cause, io.EOF):
		return cause
	case t.openTables > 0:
		return refuse("file.cutShort")
	}
	if err := t.endRow(); err != nil {
		return err
	}
	if !t.hasText {
		return refuse("file.noTable")
	}
	if t.filledTables > 1 {
		t.Warn("file.severalTables", sale.Int("count", t.filledTables))
	}
	return nil
}
