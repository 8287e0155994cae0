package api

import (
	"encoding/base64"

	"dibs/internal/sale"
)

// Page is the query of a list. huma finds the fields of exported embedded types only.
type Page struct {
	After string `query:"after" doc:"The next of the page before."`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// trimPage trims things, which were fetched with one to spare, and returns the next page's cursor.
func trimPage[T any](things []T, limit int, cursor func(T) string) ([]T, *string) {
	if len(things) <= limit {
		return things, nil
	}
	return things[:limit], new(cursor(things[limit-1]))
}

// textCursor makes a cursor of any text, which is safe in an address as it is.
func textCursor(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

// readTextCursor turns a cursor back into its text.
func readTextCursor(cursor string) (string, error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return "", sale.ErrBadCursor
	}
	return string(text), nil
}
