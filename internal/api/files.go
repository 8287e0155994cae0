package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"dibs/internal/lists"
	"dibs/internal/sale"
	"dibs/internal/sheet"
)

// fileTimeout is how long a file may take to come or go.
const fileTimeout = 10 * time.Minute

var errFileTooLarge = sale.Errorf(sale.CodeTooLarge, "The file is over %d MiB. Split it, and upload the parts one after another.", sheet.MaxBytes>>20)

// UploadInput describes a route whose body is a file.
type UploadInput struct {
	DryRun   bool   `query:"dry_run" doc:"Changes nothing, and adds the columns and first rows to the answer."`
	Column   string `query:"column" doc:"The id column's heading or, in a file with no header, its number from 1."`
	Encoding string `query:"encoding" doc:"That of a text file with no byte-order mark; UTF-8 by default."`
	RawBody  []byte
}

type imported struct {
	Added     int        `json:"added"`
	Updated   int        `json:"updated"`
	Unchanged int        `json:"unchanged"`
	Warnings  []string   `json:"warnings" nullable:"false"`
	Columns   []string   `json:"columns,omitempty" doc:"With dry_run, those found, the ids first."`
	Rows      [][]string `json:"rows,omitempty" doc:"With dry_run, the first ten."`
}

// upload adds an operator route whose body is a file.
func upload[In any](s *server, op huma.Operation, store func(*http.Request, lists.Upload) (lists.Result, error)) {
	direct[In, body[imported]](s, forOperator(op), func(w http.ResponseWriter, r *http.Request) error {
		if err := s.checkAdminKey(r); err != nil {
			return err
		}
		in, err := readUpload(w, r)
		if err != nil {
			return err
		}
		result, err := store(r, in)
		if err != nil {
			// A client that is still sending would not hear why.
			_, _ = io.Copy(io.Discard, in.File)
			return err
		}
		view := imported{Added: result.Added, Updated: result.Updated, Unchanged: result.Unchanged, Warnings: append([]string{}, result.Warnings...)}
		if in.DryRun {
			view.Columns, view.Rows = result.Columns, result.Rows
		}
		return sendJSON(w, http.StatusOK, jsonType, noStore, view)
	})
}

func readUpload(w http.ResponseWriter, r *http.Request) (in lists.Upload, err error) {
	for name, values := range r.URL.Query() {
		switch name {
		case "column":
			in.Column = strings.TrimSpace(values[0])
		case "encoding":
			in.Encoding = values[0]
		case "dry_run":
			if in.DryRun, err = strconv.ParseBool(cmp.Or(values[0], "true")); err != nil {
				return in, sale.Invalid(name, "must be true or false")
			}
		default:
			return in, unknownField(name)
		}
	}
	if r.ContentLength > sheet.MaxBytes {
		return in, errFileTooLarge
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return in, sale.Errorf(sale.CodeInvalid, "Send the file itself as the body, not a form: with curl, --data-binary @FILE.")
	}
	allowFile(w)
	in.File = fileBody{http.MaxBytesReader(w, r.Body, sheet.MaxBytes)}
	return in, nil
}

func allowFile(w http.ResponseWriter) {
	control, deadline := http.NewResponseController(w), time.Now().Add(fileTimeout)
	_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline)
}

// fileBody words the errors of reading a request.
type fileBody struct{ io.Reader }

func (b fileBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if _, overLimit := errors.AsType[*http.MaxBytesError](err); overLimit {
		err = errFileTooLarge
	} else if err != nil && !errors.Is(err, io.EOF) {
		err = unparsable("The file was cut short, and nothing was imported. Send it again.")
	}
	return n, err
}

// ExportPage is the query of a list that can also be had as a file.
type ExportPage struct {
	Page
	Format sheet.Format `query:"format" enum:"json,csv,xlsx" default:"json" doc:"A file has the whole list, whatever the limit."`
}

// listing adds an operator route that answers with a page of a T, or with a file.
// The handler returns a way to make each.
func listing[In, T any](s *server, op huma.Operation, prepare func(context.Context, *In) (list[T], error)) {
	op.Responses = answers[T](s, map[int]string{http.StatusOK: "A page, or with format the whole list."})
	for _, format := range []sheet.Format{sheet.CSV, sheet.XLSX} {
		op.Responses["200"].Content[format.ContentType()] = &huma.MediaType{}
	}
	operator(s, op, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		l, err := prepare(ctx, in)
		return &huma.StreamResponse{Body: func(c huma.Context) {
			r, w := humago.Unwrap(c)
			if err := l.send(s, w, r); err != nil {
				s.fail(w, r, err)
			}
		}}, err
	})
}

type list[T any] struct {
	format sheet.Format
	page   func(publicURL string) (T, error)
	export func(publicURL string) lists.Export
}

func (l list[T]) send(s *server, w http.ResponseWriter, r *http.Request) error {
	publicURL := cmp.Or(s.publicURL, "http://"+r.Host)
	if l.format == "json" {
		page, err := l.page(publicURL)
		if err != nil {
			return err
		}
		return sendJSON(w, http.StatusOK, jsonType, noStore, page)
	}
	allowFile(w)
	export := l.export(publicURL)
	file := &download{ResponseWriter: w, name: export.Name, format: l.format}
	err := s.lists.Write(r.Context(), file, l.format, export)
	if err != nil && file.begun {
		panic(http.ErrAbortHandler) // so that half a list cannot pass for the whole
	}
	return err
}

// download sends its headers with the first byte, so that an early error can still be a problem.
type download struct {
	http.ResponseWriter
	name   string
	format sheet.Format
	begun  bool
}

func (d *download) Write(p []byte) (int, error) {
	if !d.begun {
		d.begun = true
		d.Header().Set("Content-Type", d.format.ContentType())
		d.Header().Set("Content-Disposition", `attachment; filename="`+d.name+"."+string(d.format)+`"`)
	}
	return d.ResponseWriter.Write(p)
}
