package api

import (
	"net/http"
	"sync"

	"github.com/segmentio/encoding/json"

	"dibs/internal/web"
)

const (
	jsonType    = "application/json"
	problemType = "application/problem+json"
	noStore     = web.NoStore
)

// headerValues are shared by all responses, whose headers are never changed in place.
var headerValues = map[string][]string{jsonType: {jsonType}, problemType: {problemType}, noStore: {noStore}}

func headerValue(text string) []string {
	if shared, found := headerValues[text]; found {
		return shared
	}
	return []string{text}
}

func send(w http.ResponseWriter, status int, contentType, cacheControl string, data []byte) {
	header := w.Header()
	header["Content-Type"] = headerValue(contentType)
	header["Cache-Control"] = headerValue(cacheControl)
	w.WriteHeader(status)
	// A client that has gone cannot be told of an error.
	_, _ = w.Write(data) //nolint:gosec // JSON, sent as such
}

// maxBuffer keeps the page of a list out of buffers, which are for the crowd's answers.
const maxBuffer = 16 << 10

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func sendJSON[T any](w http.ResponseWriter, status int, contentType, cacheControl string, value T) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data, err := json.Append((*buffer)[:0], value, json.EscapeHTML|json.SortMapKeys)
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if cap(data) <= maxBuffer {
		*buffer = data
	}
	send(w, status, contentType, cacheControl, data)
	return nil
}

// views maps things to their JSON, and none to [] rather than null.
func views[T, V any](things []T, view func(T) V) []V {
	all := make([]V, len(things))
	for i, thing := range things {
		all[i] = view(thing)
	}
	return all
}
