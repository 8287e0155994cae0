package console

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// catalog translates English sentences, also those that the use cases have filled in.
// In a key, {} stands for any text; a translation has {1}, {2} and so on.
type catalog struct {
	exact    map[string]string
	patterns []*regexp.Regexp
	results  []string
}

func newCatalog(data []byte) (c catalog) {
	if err := json.Unmarshal(data, &c.exact); err != nil {
		panic(err) // it is embedded
	}
	for _, key := range slices.SortedFunc(maps.Keys(c.exact), func(a, b string) int { return len(b) - len(a) }) {
		if strings.Contains(key, "{}") {
			c.patterns = append(c.patterns, regexp.MustCompile(`^`+strings.ReplaceAll(regexp.QuoteMeta(key), `\{\}`, `(.*?)`)+`$`))
			c.results = append(c.results, strings.ReplaceAll(c.exact[key], "{", "${"))
		}
	}
	return c
}

// T puts a sentence in the page's language, with values for its {}. One that the catalog lacks stays English.
func (v *visit) T(english string, values ...any) string {
	for _, value := range values {
		english = strings.Replace(english, "{}", fmt.Sprint(value), 1)
	}
	if v.Lang == "en" {
		return english
	}
	if chinese, found := v.chinese.exact[english]; found {
		return chinese
	}
	for i, pattern := range v.chinese.patterns {
		if pattern.MatchString(english) {
			return pattern.ReplaceAllString(english, v.chinese.results[i])
		}
	}
	return english
}
