package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"dibs/internal/sale"
)

const (
	// headBytes is how much is looked at to find the separator.
	headBytes = 64 << 10
	// maxRecord leaves room for the empty cells of a spreadsheet's full width.
	maxRecord = 256 << 10
)

var errRowTooLong = tooLarge("file.rowTooLong", sale.Int("kib", maxRecord>>10), sale.Int("most", sale.MaxColumns))

// separatorLine is how Excel lets a file name its separator.
var separatorLine = regexp.MustCompile(`^"?sep=([,;\t|])"?\r?\n`)

func readText(file io.Reader, b *builder) error {
	encoding, err := htmlindex.Get(cmp.Or(b.opts.Encoding, "utf-8"))
	if err != nil {
		return sale.RefuseField("encoding", "field.encoding")
	}
	raw := bufio.NewReaderSize(file, headBytes)
	if b.opts.Encoding == "" {
		start, _ := raw.Peek(headBytes) // An error is met again.
		if declared := declaredEncoding(start); declared != nil {
			encoding = declared
		}
	}
	text := bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(encoding.NewDecoder())), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if markup.Match(head) {
		return readMarkup(text, head, b)
	}
	add := func(number int, cells []string) error { return b.add(row{number: number, cells: cells}) }
	var rest io.Reader = text
	if bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\r\n")) { // as Excel for Mac saves it
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
		rest = transform.NewReader(text, runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		}))
	}
	if named := separatorLine.FindSubmatch(head); named != nil {
		return split(rest, rune(named[1][0]), func(number int, cells []string) error {
			if number == 1 {
				return nil
			}
			return add(number, cells)
		})
	}
	return split(rest, separator(head, b.opts), add)
}

// separator returns the one that gives the widest header and, after that, splits the most rows.
func separator(head []byte, opts Options) (best rune) {
	bestScore := -1
	for _, candidate := range ",\t;|" {
		if score := scoreSeparator(head, candidate, opts); score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

func scoreSeparator(head []byte, candidate rune, opts Options) int {
	enough := errors.New("enough")
	var rows []row
	score := 0
	_ = split(bytes.NewReader(head), candidate, func(number int, cells []string) error {
		wasSplit := len(cells) > 1 // Empty cells count, or their separators would stay on the ids.
		cells = clean(cells)
		if len(cells) == 0 {
			return nil
		}
		rows = append(rows, row{number: number, cells: cells})
		if wasSplit {
			score++
		}
		if len(rows) == headRows {
			return enough
		}
		return nil
	})
	if at, _ := findHeader(rows, opts); at >= 0 {
		score += (headRows + 1) * filled(rows[at].cells) // One more heading outweighs all the rows.
	}
	return score
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// split calls visit for each record.
func split(text io.Reader, separator rune, visit func(number int, cells []string) error) error {
	padding := regexp.MustCompile(`" +(` + regexp.QuoteMeta(string(separator)) + `|\r?\n|$)`)
	source := &recorder{from: text}
	reader := newCSVReader(source, separator)
	for {
		cells, err := reader.Read()
		raw := source.takeUpTo(reader.InputOffset())
		broken, isBroken := errors.AsType[*csv.ParseError](err)
		var number int
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			number, _ = reader.FieldPos(0)
		case isBroken:
			number = broken.StartLine
			unpadded := padding.ReplaceAll(raw, []byte(`"$1`)) // Spaces after a closing quote are no fault.
			cells, err = readLeniently(unpadded, separator, broken)
		}
		if err != nil {
			return err
		}
		if err := visit(number, cells); err != nil {
			return err
		}
	}
}

// readLeniently reads a record again that the strict reader refused. A quote within a cell is only text, as in
// 12" shelf. One that opens a cell and is not closed is an error: reading on would swallow the rows after it.
func readLeniently(record []byte, separator rune, broken *csv.ParseError) ([]string, error) {
	reader := newCSVReader(bytes.NewReader(record), separator)
	reader.LazyQuotes = errors.Is(broken, csv.ErrBareQuote)
	cells, err := reader.Read()
	if err != nil || (reader.LazyQuotes && strings.HasSuffix(cells[len(cells)-1], "\n")) {
		return nil, RefuseRow(broken.StartLine, "file.openQuote")
	}
	return cells, nil
}

// recorder keeps what has been read and not yet taken, which bounds the length of a record.
type recorder struct {
	bytes.Buffer
	from  io.Reader
	taken int64
}

// takeUpTo returns what has been read before an offset in the file, and forgets it.
func (r *recorder) takeUpTo(offset int64) []byte {
	raw := r.Next(int(max(0, offset-r.taken)))
	r.taken += int64(len(raw))
	return raw
}

func (r *recorder) Read(p []byte) (int, error) {
	// The CSV reader passes over empty lines within one record, and there may be a million.
	if blank := r.Len() - len(bytes.TrimLeft(r.Bytes(), "\r\n")); blank > 0 {
		r.Next(blank)
		r.taken += int64(blank)
	}
	if r.Len() > maxRecord {
		return 0, errRowTooLong
	}
	n, err := r.from.Read(p)
	_, _ = r.Write(p[:n]) // a buffer takes anything
	return n, err
}
