package web

import (
	"errors"
	"io"
	"net/http"

	"dibs/internal/sale"
)

// FileBody returns a request's body, whose errors are refusals.
func (t Transfers) FileBody(w http.ResponseWriter, r *http.Request, limit int64) io.Reader {
	body := http.MaxBytesReader(w, t.Receive(w, r), limit)
	return fileBody{Reader: body, limit: limit, tooLarge: r.ContentLength > limit}
}

type fileBody struct {
	io.Reader
	limit    int64
	tooLarge bool
}

func (b fileBody) Read(p []byte) (n int, err error) {
	if !b.tooLarge {
		n, err = b.Reader.Read(p)
	}
	if _, overLimit := errors.AsType[*http.MaxBytesError](err); overLimit || b.tooLarge {
		err = sale.Refuse(sale.CodeTooLarge, "file.tooLarge", sale.Int("mib", b.limit>>20))
	} else if err != nil && !errors.Is(err, io.EOF) {
		err = sale.Refuse(sale.CodeInvalid, "file.cutShort")
	}
	return n, err
}

// Download sends a file as it is written. It returns an error only if nothing has been sent.
func (t Transfers) Download(w http.ResponseWriter, name, contentType string, write func(io.Writer) error) error {
	out, finish := t.Send(w)
	defer finish()
	file := &download{ResponseWriter: out, name: name, contentType: contentType}
	err := write(file)
	if err != nil && file.begun {
		panic(http.ErrAbortHandler) // so that half a list cannot pass for the whole
	}
	return err
}

type download struct {
	http.ResponseWriter
	name, contentType string
	begun             bool
}

func (d *download) Write(p []byte) (int, error) {
	if !d.begun {
		d.begun = true
		d.Header().Set("Content-Type", d.contentType)
		d.Header().Set("Content-Disposition", `attachment; filename="`+d.name+`"`)
	}
	return d.ResponseWriter.Write(p)
}
