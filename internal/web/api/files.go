package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"dibs/internal/i18n"
	"dibs/internal/lists"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/internal/staff"
)

// UploadInput describes a route whose body is a file.
type UploadInput struct {
	DryRun   bool   `query:"dry_run" doc:"Changes nothing, and adds the columns and first rows to the answer."`
	Column   string `query:"column" doc:"The id column's heading, or its number from 1."`
	Sheet    string `query:"sheet" doc:"The name of the sheet to read; by default the first that is a list."`
	Header   string `query:"header" enum:"yes,no" doc:"Whether the first row has headings, where that is not clear."`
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
		in, err := s.readUpload(w, r, reflect.TypeFor[In]())
		if err != nil {
			return err
		}
		result, err := store(r, in)
		if err != nil {
			// A client that is still sending would not hear why.
			_, _ = io.Copy(io.Discard, in.File)
			return err
		}
		view := imported{
			Added:     result.Added,
			Updated:   result.Updated,
			Unchanged: result.Unchanged,
			Warnings:  i18n.English.SayAll(result.Warnings),
		}
		if in.DryRun {
			view.Columns = result.Columns
			view.Rows = result.Rows
		} else {
			note := noteOf(op, r)
			note.Changes = staff.UploadChange(result.Added + result.Updated)
			s.journal.Add(note)
		}
		return sendJSON(w, http.StatusOK, jsonType, noStore, view)
	})
}

// hasOption reports whether a route's input describes a parameter of the query.
func hasOption(input reflect.Type, name string) bool {
	describes := func(f reflect.StructField) bool { return name != "" && f.Tag.Get("query") == name }
	return slices.ContainsFunc(reflect.VisibleFields(input), describes)
}

func (s *server) readUpload(w http.ResponseWriter, r *http.Request, input reflect.Type) (in lists.Upload, err error) {
	for name, values := range r.URL.Query() {
		if !hasOption(input, name) {
			return in, unknownField(name)
		}
		switch name {
		case "dry_run":
			in.DryRun, err = strconv.ParseBool(cmp.Or(values[0], "true"))
		case "skip_missing":
			in.SkipMissing, err = strconv.ParseBool(cmp.Or(values[0], "true"))
		default:
			in.Choose(name, values[0])
		}
		if err != nil {
			return in, sale.RefuseField(name, "field.boolean")
		}
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return in, sale.Refuse(sale.CodeInvalid, "file.sentAsForm")
	}
	in.File = s.transfers.FileBody(w, r, sheet.MaxBytes)
	return in, nil
}

// ExportPage is the query of a list that can also be had as a file.
type ExportPage struct {
	Page
	FormatQuery
}

// FormatQuery chooses between JSON and a file.
type FormatQuery struct {
	Format sheet.Format `query:"format" enum:"json,csv,xlsx" default:"json" doc:"A file has the whole list, whatever the limit."`
}

// listing adds an operator route that answers with a page of a T, or with a file.
// The handler returns a way to make each.
func listing[In, T any](s *server, op huma.Operation, prepare func(context.Context, *In) (list[T], error)) {
	// The files are named apart from the content, or a generated client would type every page as "a page or a file".
	op.Responses = answers[T](s, map[int]string{http.StatusOK: "A page. With format, it is instead a file of the whole list."})
	op.Responses["200"].Extensions = map[string]any{"x-file-types": []string{sheet.CSV.ContentType(), sheet.XLSX.ContentType()}}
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

// list can be sent as a page of JSON or as a file. Only the function that its format needs is called.
type list[T any] struct {
	format sheet.Format
	page   func(publicURL string) (T, error)
	export func(publicURL string) lists.Export
}

func (l list[T]) send(s *server, w http.ResponseWriter, r *http.Request) error {
	publicURL := s.baseURL(r)
	if l.format == "json" {
		page, err := l.page(publicURL)
		if err != nil {
			return err
		}
		return sendJSON(w, http.StatusOK, jsonType, noStore, page)
	}
	export := l.export(publicURL)
	write := func(file io.Writer) error { return s.lists.Write(r.Context(), file, l.format, export) }
	return s.transfers.Download(w, export.Name+"."+string(l.format), l.format.ContentType(), write)
}
