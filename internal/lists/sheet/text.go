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

// separatorLine is how Excel lets a file name its separator.
var separatorLine = regexp.MustCompile(`^"?sep=([,;\t|])"?\r?\n`)

func readText(file io.Reader, b *builder) error {
	encoding, err := htmlindex.Get(cmp.Or(b.opts.Encoding, "utf-8"))
	if err != nil {
		return sale.RefuseField("encoding", "field.encoding")
	}
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(encoding.NewDecoder())), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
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
			return b.add(number, cells)
		})
	}
	return split(rest, separator(head, b.opts), b.add)
}

// separator returns the one that gives the widest header and, after that, splits the most rows.
func separator(head []byte, opts Options) (best rune) {
	enough, bestScore := errors.New("enough"), -1
	for _, candidate := range ",\t;|" {
		var rows []row
		score := 0
		_ = split(bytes.NewReader(head), candidate, func(number int, cells []string) error {
			splits := min(len(cells)-1, 1) // empty cells count, or they would stay on the ids
			if cells = clean(cells); len(cells) > 0 {
				rows, score = append(rows, row{number, cells}), score+splits
			}
			if len(rows) == headRows {
				return enough
			}
			return nil
		})
		if at, _ := findHeader(rows, opts); at >= 0 {
			score += (headRows + 1) * filled(rows[at].cells)
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// split calls visit for each record.
func split(text io.Reader, separator rune, visit func(number int, cells []string) error) error {
	records := func(r io.Reader, lazy bool) *csv.Reader {
		reader := csv.NewReader(r)
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace, reader.LazyQuotes = separator, -1, separator != '\t', lazy
		return reader
	}
	padding := regexp.MustCompile(`" +(` + regexp.QuoteMeta(string(separator)) + `|\r?\n|$)`)
	// A quote within a cell is only text, as in 12" shelf, and spaces after a closing one are padding.
	// One that opens a cell and is not closed is an error: reading on would swallow the rows after it.
	source := &recorder{from: text}
	reader := records(source, false)
	for {
		cells, err := reader.Read()
		raw := source.Next(int(max(0, reader.InputOffset()-source.taken)))
		source.taken += int64(len(raw))
		number := 0
		switch broken, _ := errors.AsType[*csv.ParseError](err); {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			number, _ = reader.FieldPos(0)
		case broken != nil:
			number = broken.StartLine
			bare := errors.Is(err, csv.ErrBareQuote)
			cells, err = records(bytes.NewReader(padding.ReplaceAll(raw, []byte(`"$1`))), bare).Read()
			if err != nil || (bare && strings.HasSuffix(cells[len(cells)-1], "\n")) {
				return RefuseRow(number, "file.openQuote")
			}
		default:
			return err
		}
		if err := visit(number, cells); err != nil {
			return err
		}
	}
}

// recorder keeps what has been read and not yet taken, which bounds the length of a record.
type recorder struct {
	bytes.Buffer
	from  io.Reader
	taken int64
}

func (r *recorder) Read(p []byte) (int, error) {
	// The CSV reader passes over empty lines within one record, and there may be a million.
	if blank := r.Len() - len(bytes.TrimLeft(r.Bytes(), "\r\n")); blank > 0 {
		r.Next(blank)
		r.taken += int64(blank)
	}
	if r.Len() > maxRecord {
		return 0, tooLarge("file.rowTooLong", sale.Int("kib", maxRecord>>10), sale.Int("most", sale.MaxColumns))
	}
	n, err := r.from.Read(p)
	_, _ = r.Write(p[:n]) // a buffer takes anything
	return n, err
}
