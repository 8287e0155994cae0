package sale

import (
	"fmt"
	"slices"
	"strconv"
)

// MessageKey names a sentence in the catalogs of package i18n, as "area.name".
type MessageKey string

// Message is something to tell a person, before it has been put into a language.
type Message struct {
	Key    MessageKey
	Values []Value
}

// Value fills the placeholder of its name in a message.
type Value struct{ Name, Text string }

// NewMessage makes a message.
func NewMessage(key MessageKey, values ...Value) Message { return Message{Key: key, Values: values} }

// Verbatim makes a message of a sentence that was worded elsewhere. It is the same in every language.
func Verbatim(sentence string) Message { return NewMessage("node.verbatim", Text("text", sentence)) }

// Text is a value that is shown as it is.
func Text[T ~string](name string, text T) Value { return Value{name, string(text)} }

// Quoted is a value that is shown in quotation marks, with its control characters escaped.
func Quoted(name, text string) Value { return Value{name, strconv.Quote(text)} }

// Int is a value that is shown in plain digits.
func Int[T ~int | ~int64](name string, n T) Value {
	return Value{name, strconv.FormatInt(int64(n), 10)}
}

// With returns a copy of the message that has the value, in place of any other of that name.
func (m Message) With(value Value) Message {
	others := slices.DeleteFunc(slices.Clone(m.Values), func(v Value) bool { return v.Name == value.Name })
	return NewMessage(m.Key, append(others, value)...)
}

// String returns the message in English, so that a log or a wrapped error reads as a sentence.
func (m Message) String() string { return inEnglish(m) }

// inEnglish shows the bare key only in a program without package i18n, such as this package's tests.
var inEnglish = func(m Message) string { return fmt.Sprint(m.Key, m.Values) }

// RegisterEnglish is for package i18n, which has the words and calls it as it is initialised.
func RegisterEnglish(say func(Message) string) { inEnglish = say }
