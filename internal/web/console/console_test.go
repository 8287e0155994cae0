package console

import (
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// sentences finds the texts in the pages and the code: whatever is quoted and begins as a sentence does.
func sentences(t *testing.T) (all []string) {
	sentence := regexp.MustCompile(`^([A-Z][a-z']*([ .,…]|$)|\{\} |PNG)`)
	add := func(quoted string) {
		if text, _ := strconv.Unquote(quoted); sentence.MatchString(text) {
			all = append(all, strings.ReplaceAll(text, "%d", "{}"))
		}
	}
	pages, _ := filepath.Glob("pages/*.html")
	for _, name := range pages {
		for _, action := range regexp.MustCompile(`\{\{("[^"]*"|[^"])*?\}\}`).FindAllString(string(file(name)), -1) {
			for _, quoted := range regexp.MustCompile(`"[^"]*"`).FindAllString(action, -1) {
				add(quoted)
			}
		}
	}
	sources, _ := filepath.Glob("*.go")
	for _, name := range sources {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(name, -1, len(source)), source, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF && !strings.HasSuffix(name, "_test.go"); _, kind, text = s.Scan() {
			if kind == token.STRING && !strings.HasSuffix(strings.TrimRight(text, "\"`"), " ") && text[0] == '"' {
				add(text)
			}
		}
	}
	return all
}

func TestEveryTextIsTranslated(t *testing.T) {
	chinese, missing := newCatalog(file("zh.json")), map[string]bool{}
	for _, text := range sentences(t) {
		if chinese.exact[text] == "" && !missing[text] {
			missing[text] = true
			t.Errorf("zh.json lacks %q", text)
		}
	}
	for english, translation := range chinese.exact {
		if strings.Count(english, "{}") != len(regexp.MustCompile(`\{\d\}`).FindAllString(translation, -1)) {
			t.Errorf("%q and %q have different values", english, translation)
		}
	}
	v := &visit{console: &console{chinese: chinese}, Lang: "zh"}
	if got := v.T("Row 4 repeats row 1, and was left out."); got != "第 4 行与第 1 行重复，已略过。" {
		t.Errorf("got %s", got)
	}
}
