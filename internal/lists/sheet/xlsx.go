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
	book, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: inMemory, TmpDir: dir})
	if err != nil {
		return errNotXLSX
	}
	defer func() { _ = book.Close() }()
	if len(book.GetSheetList()) == 0 {
		return errNotXLSX
	}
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
	// A number of 12 digits or more is shown as 1.2E+11 though it may be whole. Only then is the sheet read a second time.
	var stored *excelize.Rows
	defer func() {
		if stored != nil {
			_ = stored.Close()
		}
	}()
	for number, storedAt := 1, 0; rows.Next(); number++ {
		cells, err := rows.Columns()
		if err == nil && stored == nil && slices.ContainsFunc(cells, isShortened) {
			stored, err = book.Rows(name)
		}
		var values []string
		for ; err == nil && stored != nil && storedAt < number && stored.Next(); storedAt++ {
			values, err = stored.Columns(excelize.Options{RawCellValue: true})
		}
		if err != nil {
			return errNotXLSX
		}
		for i, value := range values[:min(len(values), len(cells))] {
			if isShortened(cells[i]) && isDigits(value) && len(value) <= exactDigits {
				cells[i] = value
			}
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
		name, size := strings.ToLower(part.Name), min(part.UncompressedSize64, maxUnpacked+1)
		isCells := strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
		if unpacked += size; isCells {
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
	closer, ended := []byte("row>"), false
	if !strings.HasPrefix(strings.ToLower(part.Name), "xl/worksheets/") {
		closer = []byte("si>")
	}
	var rest []byte
	pieces := bufio.NewScanner(data)
	pieces.Buffer(nil, inMemory)
	pieces.Split(func(text []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.Index(text, closer); i >= 0 {
			return i + len(closer), text[:i], nil
		}
		if ended = endOfCells.Match(text); ended || atEOF {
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
	for _, merge := range merged.FindAllSubmatch(slices.Concat(rest, more), -1) {
		if !bytes.Equal(merge[2], merge[3]) {
			table.Warn("file.merged", sale.Text("cells", string(merge[1])))
			break
		}
	}
	return nil
}
