package sqldb

import (
	"database/sql"
	"fmt"
	"time"
)

// Micros stores a time as microseconds since 1970, which every database compares alike. The zero time is NULL.
func Micros(t time.Time) any {
	if t.IsZero() {
		return (*int64)(nil)
	}
	return t.UnixMicro()
}

// FromMicros scans a time that Micros stored.
func FromMicros(t *time.Time) sql.Scanner { return (*storedTime)(t) }

type storedTime time.Time

func (t *storedTime) Scan(value any) error {
	switch micros := value.(type) {
	case nil:
		*t = storedTime{}
	case int64:
		*t = storedTime(time.UnixMicro(micros).UTC())
	default:
		return fmt.Errorf("a time is stored as %T", value)
	}
	return nil
}

// OrNull stores a zero value as NULL, which no unique key counts.
func OrNull[T string | int64](value T) any {
	var zero T
	if value == zero {
		return (*T)(nil)
	}
	return value
}

// FromNullable scans text, and NULL as the empty string.
func FromNullable(text *string) sql.Scanner { return (*nullableText)(text) }

type nullableText string

func (n *nullableText) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	*n = nullableText(text.String)
	return err
}
