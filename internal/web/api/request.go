package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	quickjson "github.com/segmentio/encoding/json"

	"dibs/internal/sale"
)

const (
	maxClaimBody = 4 << 10
	maxJSONBody  = 1 << 20
)

var errNotAnObject = sale.Refuse(sale.CodeInvalid, "request.notAnObject")

// readBuyerBody reads a small body, which may be left out.
func readBuyerBody[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	data, err := readText(w, r, maxClaimBody)
	if data == nil {
		return value, err
	}
	if quick, ok := decodeQuickly[T](data); ok {
		return quick, nil
	}
	if err := checkSyntax(data); err != nil {
		return value, err
	}
	err = decodeJSON(data, &value)
	return value, err
}

// decodeQuickly reads a good body in one pass. What is wrong with any other is left to decodeJSON to say.
func decodeQuickly[T any](data []byte) (value T, ok bool) {
	if mayOverflow(data) {
		return value, false
	}
	rest, err := quickjson.Parse(data, &value, quickjson.DisallowUnknownFields)
	return value, err == nil && len(rest) == 0
}

// mayOverflow reports whether there are digits enough for a number above 64 bits, which quickjson would wrap around.
func mayOverflow(data []byte) bool {
	const safeDigits = 18
	digits := 0
	for _, b := range data {
		if b >= '0' && b <= '9' {
			digits++
		}
	}
	return digits > safeDigits
}

// readJSON returns a body that is one well-formed JSON value, or nil for an empty one.
func readJSON(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	data, err := readText(w, r, limit)
	if data == nil {
		return nil, err
	}
	return data, checkSyntax(data)
}

// readBytes returns a body untouched.
func readBytes(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	var data []byte
	var err error
	if r.ContentLength > 0 && r.ContentLength <= maxClaimBody {
		data = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, data)
	} else if r.ContentLength <= limit {
		data, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	}
	_, overLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case overLimit || r.ContentLength > limit:
		return nil, sale.Refuse(sale.CodeTooLarge, "request.tooLarge", sale.Int("kib", limit>>10))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, unparsable("request.tooSlow")
	case err != nil:
		return nil, unparsable("request.cutShort")
	}
	return data, nil
}

// readText returns a body without the space around it, or nil for an empty one.
func readText(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	data, err := readBytes(w, r, limit)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, unparsable("request.notUTF8")
	}
	// Windows editors begin a file with a byte-order mark, which RFC 8259 lets a parser ignore.
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return nil, nil
	}
	return data, nil
}

func checkSyntax(data []byte) error {
	if json.Valid(data) {
		return nil
	}
	return unparsable("request.notJSON", sale.Text("reason", json.Unmarshal(data, new(json.RawMessage)).Error()))
}

// decodeJSON fills into from well-formed JSON, and names the field that does not fit.
func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	decoder.UseNumber() // so that a huge number is faulted in its field, and not as syntax
	err := decoder.Decode(into)
	if err == nil {
		return nil
	}
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := fieldPath(misfit.Field)
		switch {
		case field == "":
			return errNotAnObject
		case misfit.Type.Kind() == reflect.Int64, misfit.Type.Kind() == reflect.Int:
			return sale.RefuseField(field, "field.integer")
		default:
			return sale.RefuseField(field, "field.jsonType", sale.Text("type", misfit.Value))
		}
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return unknownField(strings.Trim(name, `"`))
	}
	return sale.Refuse(sale.CodeInvalid, "request.invalidBody", sale.Text("reason", err.Error()))
}

// fieldPath drops the names of embedded Go structs from a path that encoding/json reports.
func fieldPath(path string) string {
	isGoName := func(name string) bool { return name != strings.ToLower(name) }
	return strings.Join(slices.DeleteFunc(strings.Split(path, "."), isGoName), ".")
}

func unknownField(name string) *sale.Error {
	return sale.RefuseField(name, "field.unknown")
}

// idempotencyKey returns the header's value without its quotes, or "" if there is none.
func idempotencyKey(r *http.Request) (string, error) {
	values := r.Header["Idempotency-Key"]
	if len(values) == 0 {
		return "", nil
	}
	if len(values) > 1 {
		return "", sale.RefuseField("Idempotency-Key", "field.once")
	}
	key := values[0]
	if strings.HasPrefix(key, `"`) {
		if unquoted, err := strconv.Unquote(key); err == nil {
			key = unquoted
		}
	}
	return key, sale.CheckKey(key)
}

// prefersAsync reads RFC 7240's Prefer header.
func prefersAsync(r *http.Request) bool {
	for _, header := range r.Header["Prefer"] {
		for preference := range strings.SplitSeq(header, ",") {
			name, _, _ := strings.Cut(preference, ";")
			if strings.EqualFold(strings.TrimSpace(name), "respond-async") {
				return true
			}
		}
	}
	return false
}
