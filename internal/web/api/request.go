package api

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

const (
	maxClaimBody = 4 << 10
	maxJSONBody  = 1 << 20
)

var errNotAnObject = sale.Refuse(sale.CodeInvalid, "request.notAnObject")

func bearer(r *http.Request) string {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(credential)
}

func (s *server) checkAdminKey(r *http.Request) error {
	// Hashing first hides the key's length as well.
	given := sha256.Sum256([]byte(bearer(r)))
	if subtle.ConstantTimeCompare(given[:], s.adminKey[:]) != 1 {
		return sale.Refuse(sale.CodeUnauthorized, "request.needsAdminKey")
	}
	return nil
}

func (s *server) buyer(r *http.Request) (sale.Identity, error) {
	token := bearer(r)
	if token == "" {
		return sale.Identity{}, sale.Refuse(sale.CodeUnauthorized, "token.missing")
	}
	who, err := s.tokens.Buyer(token)
	if err != nil || s.limiter == nil {
		return who, err
	}
	key := who.Buyer
	if who.Scope.Sale != 0 { // two rosters may have different people under one id
		key += "\n" + strconv.FormatInt(int64(who.Scope.Sale), 36)
	}
	if wait := s.limiter.Take(key, time.Now()); wait > 0 {
		return who, &sale.Error{
			Code: sale.CodeRateLimited, RetryAfter: wait,
			Message: sale.NewMessage("request.tooOften"),
		}
	}
	return who, nil
}

// guard authorises a request and reads its body before huma sees it, so that
// both kinds of route refuse bad input alike.
func (s *server) guard(op huma.Operation) func(huma.Context, func(huma.Context)) {
	prepare := func(w http.ResponseWriter, r *http.Request) ([]byte, error) {
		if err := s.checkAdminKey(r); err != nil {
			return nil, err
		}
		key, err := idempotencyKey(r)
		if err != nil {
			return nil, err
		}
		r.Header.Set("Idempotency-Key", key)
		data, err := readJSON(w, r, maxJSONBody)
		if err != nil {
			return nil, err
		}
		r.Body = io.NopCloser(bytes.NewReader(data))
		r.Header.Set("Content-Type", jsonType) // curl -d calls it a form
		w.Header().Set("Cache-Control", noStore)
		return data, nil
	}
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		data, err := prepare(w, r)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		if next(ctx); r.Method != http.MethodGet && ctx.Status() < http.StatusMultipleChoices {
			s.note(op, r, data)
		}
	}
}

// note puts a change in the history, with the names of its fields. Their values may be personal or secret.
func (s *server) note(op huma.Operation, r *http.Request, body []byte) {
	var fields map[string]json.RawMessage
	if r.Method == http.MethodPatch || op.OperationID == "create-sale" {
		_ = json.Unmarshal(body, &fields)
	}
	saleID := r.PathValue("sale")
	if id := fields["id"]; id != nil {
		_, fields = json.Unmarshal(id, &saleID), nil
	}
	s.journal.Add(staff.API, op.Summary, saleID, append(slices.Sorted(maps.Keys(fields)), r.PathValue("item"), r.PathValue("label"), r.PathValue("buyer"), r.PathValue("order"))...)
}

// readJSON returns a body that is one well-formed JSON value, or nil for an empty one.
func readJSON(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	var data []byte
	var err error
	if r.ContentLength <= limit {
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
	case !utf8.Valid(data):
		return nil, unparsable("request.notUTF8")
	}
	// Windows editors begin a file with a byte-order mark, which RFC 8259 lets a parser ignore.
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return nil, nil
	}
	if !json.Valid(data) {
		return nil, unparsable("request.notJSON",
			sale.Text("reason", json.Unmarshal(data, new(json.RawMessage)).Error()))
	}
	return data, nil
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
	return strings.Join(slices.DeleteFunc(strings.Split(path, "."), func(name string) bool { return name != strings.ToLower(name) }), ".")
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
