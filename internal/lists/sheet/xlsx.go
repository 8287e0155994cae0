package sheet

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"dibs/internal/sale"
)

const (
	// inMemory is the size above which excelize unpacks cells to a file. What is not cells, it always holds.
	inMemory    = 4 << 20
	maxOtherXML = 8 << 20
	maxStrings  = 2_500_000
)

var errNotXLSX = refuse("file.notXLSX")

func readXLSX(upload io.Reader, b *builder) error {
	dir, err := os.MkdirTemp("", "dibs-upload-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file, err := os.CreateTemp(dir, "*.xlsx")
	if err != nil {
		return err
	}
	size, err := io.Copy(file, upload)
	if err == nil {
		err = checkParts(file, size, b.Table)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return readWorkbook(file.Name(), dir, b)
}

func readWorkbook(path, dir string, b *builder) (err error) {
	defer func() {
		if recover() != nil { // excelize trusts some of the numbers in a file
			err = errNotXLSX
		}
	}()
	opts := excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: inMemory, TmpDir: dir}
	book, err := excelize.OpenFile(path, opts)
	if err != nil {
		return errNotXLSX
	}
	defer func() { _ = book.Close() }()
	if len(book.GetSheetList()) == 0 {
		return errNotXLSX
	}
	return readFirstFilledSheet(book, b)
}

// readFirstFilledSheet reads the first visible sheet that has text, and warns of each later one.
func readFirstFilledSheet(book *excelize.File, b *builder) error {
	read := ""
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		another := errors.New("another sheet has text")
		err := readSheet(book, name, func(number int, cells []string) error {
			if len(clean(cells)) == 0 {
				return nil
			}
			if read != "" && read != name {
				return another
			}
			read = name
			return b.add(number, cells)
		})
		if errors.Is(err, another) {
			b.Warn("file.otherSheet", sale.Quoted("read", read), sale.Quoted("skipped", name))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func readSheet(book *excelize.File, name string, visit func(number int, cells []string) error) error {
	rows, err := book.Rows(name)
	if err != nil {
		return errNotXLSX
	}
	defer func() { _ = rows.Close() }()
	raw := rawRows{book: book, sheet: name}
	defer raw.close()
	for number := 1; rows.Next(); number++ {
		cells, err := rows.Columns()
		if err != nil {
			return errNotXLSX
		}
		if err := raw.restoreNumbers(number, cells); err != nil {
			return errNotXLSX
		}
		if err := visit(number, cells); err != nil {
			return err
		}
	}
	if rows.Error() != nil {
		return errNotXLSX
	}
	return nil
}

// rawRows reads a sheet a second time, without its formats. A number of 12 digits or more is shown as 1.2E+11 though
// it may be stored whole. The second reading begins only when such a cell is met.
type rawRows struct {
	book  *excelize.File
	sheet string
	rows  *excelize.Rows
	// at is the number of the last row that was read.
	at int
}

// restoreNumbers replaces a row's shortened cells with their stored digits.
func (r *rawRows) restoreNumbers(number int, cells []string) (err error) {
	if r.rows == nil {
		if !slices.ContainsFunc(cells, isShortened) {
			return nil
		}
		r.rows, err = r.book.Rows(r.sheet)
		if err != nil {
			return err
		}
	}
	var values []string
	for r.at < number && r.rows.Next() {
		r.at++
		values, err = r.rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
	}
	for i, value := range values[:min(len(values), len(cells))] {
		if isShortened(cells[i]) && isDigits(value) && len(value) <= exactDigits {
			cells[i] = value
		}
	}
	return nil
}

func (r *rawRows) close() {
	if r.rows != nil {
		_ = r.rows.Close()
	}
}

func isShortened(cell string) bool { return strings.Contains(cell, "E+") }

// checkParts refuses a workbook that would take too much memory, or that is cut
// short, of which excelize would read the beginning without a word.
func checkParts(file io.ReaderAt, size int64, table *Table) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return errNotXLSX
	}
	var unpacked, held, parsed uint64
	var streamed []*zip.File
	for _, part := range archive.File {
		name := strings.ToLower(part.Name)
		size := min(part.UncompressedSize64, maxUnpacked+1)
		isCells := strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
		unpacked += size
		if isCells {
			streamed = append(streamed, part)
		} else if !strings.HasPrefix(name, "xl/media/") && !strings.HasSuffix(name, ".xml.rels") {
			parsed += size
		}
		if !isCells || size <= inMemory {
			held += size
		}
	}
	if unpacked > maxUnpacked || held > MaxBytes || parsed > maxOtherXML {
		return tooLarge("file.workbookTooLarge", sale.Int("mib", maxUnpacked>>20))
	}
	for _, part := range streamed {
		if err := checkCells(part, table); err != nil {
			return err
		}
	}
	return nil
}

var merged = regexp.MustCompile(`mergeCell ref="([A-Z]{1,3}(\d{1,7}):[A-Z]{1,3}(\d{1,7}))"`)

var endOfCells = regexp.MustCompile(`</(\w+:)?(sheetData|sst)>|<(\w+:)?(sheetData|sst)[^<>]*/>`)

// checkCells goes through a part a row or a shared string at a time, up to the end of its cells.
func checkCells(part *zip.File, table *Table) error {
	data, err := part.Open()
	if err != nil {
		return errNotXLSX
	}
	defer func() { _ = data.Close() }()
	closer := []byte("row>")
	if !strings.HasPrefix(strings.ToLower(part.Name), "xl/worksheets/") {
		closer = []byte("si>")
	}
	ended := false
	var rest []byte
	pieces := bufio.NewScanner(data)
	pieces.Buffer(nil, inMemory)
	pieces.Split(func(text []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.Index(text, closer); i >= 0 {
			return i + len(closer), text[:i], nil
		}
		ended = endOfCells.Match(text)
		if ended || atEOF {
			rest = text
			return 0, nil, bufio.ErrFinalToken
		}
		return 0, nil, nil
	})
	for count := 0; pieces.Scan(); count++ {
		if count > 2*maxStrings {
			return tooLarge("file.tooManyTexts")
		}
	}
	if errors.Is(pieces.Err(), bufio.ErrTooLong) {
		return tooLarge("file.workbookRowTooLong", sale.Int("most", sale.MaxColumns))
	}
	if !ended {
		return errNotXLSX
	}
	more, _ := io.ReadAll(io.LimitReader(data, inMemory)) // the cells are whole
	warnOfMerges(slices.Concat(rest, more), table)
	return nil
}

// warnOfMerges looks, in the XML after a sheet's cells, for the first merge that spans rows.
func warnOfMerges(xml []byte, table *Table) {
	for _, merge := range merged.FindAllSubmatch(xml, -1) {
		if !bytes.Equal(merge[2], merge[3]) {
			table.Warn("file.merged", sale.Text("cells", string(merge[1])))
			return
		}
	}
}
