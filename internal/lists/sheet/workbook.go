package sheet

import (
	"archive/zip"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dibs/internal/sale"
)

// dateMark begins the text of a cell that a workbook holds as a date. It is no character, so no text has it.
const dateMark = "\uFDD0"

var (
	errDamagedWorkbook = refuse("file.notXLSX")
	errWorkbookSize    = tooLarge("file.workbookTooLarge", sale.Int("mib", maxUnpacked>>20))
	// errEnough stops the reading of a sheet that is not wanted.
	errEnough = errors.New("enough of the sheet has been read")

	aboutTheList = regexp.MustCompile(`(?i)instruction|read ?me|guide|^help|^notes?$|说明|须知|指南`)
)

// readArchive reads a workbook of either kind from a temporary file, since an archive begins at its end.
func readArchive(upload io.Reader, choice *sheetChoice) error {
	dir, err := os.MkdirTemp("", "dibs-upload-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file, err := os.CreateTemp(dir, "*.xlsx")
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	size, err := io.Copy(file, upload)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return errDamagedWorkbook
	}
	if content := findPart(archive, "content.xml"); content != nil {
		return readODS(content, choice)
	}
	return readXLSX(archive, file.Name(), choice)
}

func findPart(archive *zip.Reader, name string) *zip.File {
	for _, part := range archive.File {
		if strings.EqualFold(strings.ReplaceAll(part.Name, `\`, "/"), name) {
			return part
		}
	}
	return nil
}

// sheetChoice is offered a workbook's visible sheets in turn, and reads the one that was asked for or else the
// first that is a list.
type sheetChoice struct {
	opts     Options
	withText []string
	// chosen has been read, with the result err. Until it is settled, it is the first sheet that was passed over.
	chosen  *builder
	err     error
	settled bool
}

// maxSheets bounds the sheets that are looked at.
const maxSheets = 1000

// offer has read put a sheet's rows into a builder, until that returns an error.
func (c *sheetChoice) offer(name string, read func(*builder) error) error {
	b := newBuilder(c.opts)
	b.Sheet = name
	b.spreadsheet = true
	wasAskedFor := strings.EqualFold(strings.TrimSpace(name), c.opts.Sheet)
	b.onlyLookForText = c.settled || (c.opts.Sheet != "" && !wasAskedFor)
	err := read(b)
	if !b.hasText {
		return err
	}
	c.withText = append(c.withText, name)
	if len(c.withText) > maxSheets {
		return errWorkbookSize
	}
	if b.onlyLookForText {
		return nil
	}
	if err == nil {
		err = b.finish()
	}
	isAboutAnother := aboutTheList.MatchString(name) && !b.namedIDColumn
	c.settled = wasAskedFor || (!errors.Is(err, errNotAList) && !isAboutAnother)
	if c.settled || c.chosen == nil {
		c.chosen, c.err = b, err
	}
	return nil
}

// result takes the error of going through the workbook.
func (c *sheetChoice) result(readErr error) (*Table, error) {
	table := new(Table)
	if c.chosen != nil {
		table = c.chosen.Table
	}
	table.Sheets = c.withText
	sheets := sale.Text("sheets", QuoteAll(c.withText))
	switch {
	case readErr != nil:
		return table, readErr
	case len(c.withText) == 0:
		return table, errEmpty
	case c.chosen == nil:
		return table, refuse("file.noSheet", sale.Quoted("sheet", shorten(c.opts.Sheet)), sheets)
	case !c.settled && len(c.withText) > 1:
		return table, refuse("file.unclearSheet", sheets)
	}
	others := slices.DeleteFunc(slices.Clone(c.withText), func(name string) bool { return name == table.Sheet })
	if len(others) > 0 && c.opts.Sheet == "" {
		table.Warn("file.otherSheet", sale.Quoted("read", table.Sheet), sale.Text("skipped", QuoteAll(others)))
	}
	return table, c.err
}

// maxListed bounds the things that a message lists.
const maxListed = 20

// QuoteAll lists some names for a message.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(shorten(name))
	}
	return listSome(quoted, len(names))
}

// listSome joins the first of so many texts.
func listSome(texts []string, count int) string {
	list := strings.Join(texts[:min(len(texts), maxListed)], ", ")
	if count > maxListed {
		return list + ", …"
	}
	return list
}
