// Package i18n puts messages into words, for the API, the pages, the command line and logs.
//
// The catalogs are in messages/, with a file for each area and language. The key "claim.notEnough" is in
// claim.en.json and claim.zh.json, and its text names a value as {{.left}}.
package i18n

import (
	"strings"

	"github.com/maypok86/otter/v2"

	"dibs/internal/sale"
)

// Language is one that has a catalog.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// Package sale cannot import the catalogs, and yet its errors must print as sentences.
func init() { sale.RegisterEnglish(English.Say) }

// Match picks the language for a tag such as zh-CN, or for the first in an Accept-Language header.
func Match(tag string) Language {
	if strings.HasPrefix(tag, string(Chinese)) {
		return Chinese
	}
	return English
}

// Has reports whether there is a message with this key.
func Has(key sale.MessageKey) bool {
	_, found := catalogs[English].texts[key]
	return found
}

// Text puts a key and its values into words.
func (l Language) Text(key sale.MessageKey, values ...sale.Value) string {
	return l.Say(sale.NewMessage(key, values...))
}

// Say puts a message into words. One that has no values costs a map lookup.
func (l Language) Say(m sale.Message) string {
	c := catalogs[l]
	if text, found := c.texts[m.Key]; found && len(m.Values) == 0 {
		return text
	}
	id, fits := recentID(l, m)
	if !fits {
		return c.render(m)
	}
	text, found := recent.GetIfPresent(id)
	if !found {
		text = c.render(m)
		recent.Set(id.detached(), text)
	}
	return text
}

// SayAll puts each message into words. The result is never nil.
func (l Language) SayAll(messages []sale.Message) []string {
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i] = l.Say(m)
	}
	return texts
}

// recent spares a rush the template: a crowd hears the same few refusals, with the same few numbers.
var recent = otter.Must(&otter.Options[messageID, string]{MaximumSize: 1024})

// messageID is a message in a form that can be compared.
type messageID struct {
	language Language
	key      sale.MessageKey
	values   [3]sale.Value
}

// detached copies the texts, because a short one may be part of a long one that the cache must not keep alive.
func (id messageID) detached() messageID {
	for i, value := range id.values {
		id.values[i].Text = strings.Clone(value.Text)
	}
	return id
}

// maxRecentValue keeps long texts, which a client may have chosen, out of the cache.
const maxRecentValue = 20

func recentID(l Language, m sale.Message) (id messageID, fits bool) {
	id = messageID{language: l, key: m.Key}
	if len(m.Values) > len(id.values) {
		return id, false
	}
	for i, value := range m.Values {
		if len(value.Text) > maxRecentValue {
			return id, false
		}
		id.values[i] = value
	}
	return id, true
}
