package sheet

import (
	"archive/zip"
	"path/filepath"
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

var errWorkbookRow = tooLarge("file.workbookRowTooLong", sale.Int("most", sale.MaxColumns))

func readXLSX(archive *zip.Reader, path string, choice *sheetChoice) (err error) {
	merges, err := checkParts(archive)
	if err != nil {
		return err
	}
	defer func() {
		if recover() != nil { // excelize trusts some of the numbers in a file
			err = errDamagedWorkbook
		}
	}()
	book, err := excelize.OpenFile(path, excelize.Options{
		UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: inMemory, TmpDir: filepath.Dir(path),
		ShortDatePattern: `"` + dateMark + `"yyyy-mm-dd`,
		CultureInfo:      excelize.CultureNameEnUS, // Without one, East Asian times are bare numbers.
	})
	if err != nil {
		return errDamagedWorkbook
	}
	defer func() { _ = book.Close() }()
	if len(book.GetSheetList()) == 0 {
		return errDamagedWorkbook
	}
	unifyDates(book)
	parts := sheetParts(archive)
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		err := choice.offer(name, func(b *builder) error {
			b.unseen = merges[parts[name]]
			findHiddenColumns(parts[name], &b.unseen)
			return readSheet(book, name, b)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// The built-in formats that ShortDatePattern stands for.
const (
	dateFormat     = 14
	dateTimeFormat = 22
)

// formatText is what a number format has besides its placeholders.
var formatText = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)`)

// unifyDates gives every date one format, unless it has its own that begins with the year and so cannot be misread.
func unifyDates(book *excelize.File) {
	if _, err := book.GetStyle(0); err != nil || book.Styles.CellXfs == nil { // The call loads the styles.
		return
	}
	own := map[int]string{}
	if book.Styles.NumFmts != nil {
		for _, format := range book.Styles.NumFmts.NumFmt {
			own[format.NumFmtID] = strings.ToLower(formatText.ReplaceAllString(format.FormatCode, ""))
		}
	}
	for _, style := range book.Styles.CellXfs.Xf {
		if style.NumFmtID != nil {
			*style.NumFmtID = unifiedFormat(*style.NumFmtID, own[*style.NumFmtID])
		}
	}
}

func unifiedFormat(id int, ownCode string) int {
	isBuiltInDate := (id >= 14 && id <= 17) || (id >= 27 && id <= 31) || id == 36 || (id >= 50 && id <= 58)
	isOwnDate := strings.ContainsAny(ownCode, "dy")
	beginsWithYear := strings.HasPrefix(ownCode, "yyyy") && strings.Contains(ownCode, "d")
	switch {
	case beginsWithYear:
		return id
	case isOwnDate && strings.Contains(ownCode, "h"):
		return dateTimeFormat
	case isOwnDate, isBuiltInDate && ownCode == "":
		return dateFormat
	}
	return id
}

func readSheet(book *excelize.File, name string, b *builder) error {
	rows, err := book.Rows(name)
	if err != nil {
		return errDamagedWorkbook
	}
	defer func() { _ = rows.Close() }()
	raw := rawRows{book: book, sheet: name}
	defer raw.close()
	for number := 1; rows.Next(); number++ {
		hidden := rows.GetRowOpts().Hidden
		cells, err := rows.Columns()
		if err != nil {
			return errDamagedWorkbook
		}
		if err := raw.restoreNumbers(number, cells); err != nil {
			return errDamagedWorkbook
		}
		if err := b.add(row{number: number, cells: cells, hidden: hidden}); err != nil {
			return err
		}
	}
	if rows.Error() != nil {
		return errDamagedWorkbook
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
