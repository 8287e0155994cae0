package shop

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryMessageIsTranslated(t *testing.T) {
	var en, zh map[string]string
	if json.Unmarshal(file("en.json"), &en) != nil || json.Unmarshal(file("zh.json"), &zh) != nil || !slices.Equal(slices.Sorted(maps.Keys(en)), slices.Sorted(maps.Keys(zh))) {
		t.Fatal("the languages have different messages")
	}
	values := func(text string) []string {
		return slices.Sorted(slices.Values(regexp.MustCompile(`\{\w+\}`).FindAllString(text, -1)))
	}
	for name := range en {
		if zh[name] == en[name] || !slices.Equal(values(en[name]), values(zh[name])) {
			t.Errorf("%s is %q and %q", name, en[name], zh[name])
		}
	}
	code := string(slices.Concat(file("basics.js"), file("buyer.js"), file("scene.js"), file("view.js"), file("sale.html")))
	for _, use := range regexp.MustCompile(`(say\(|name: |problem: |button: |data-text=)['"](\w+)['"]`).FindAllStringSubmatch(code, -1) {
		if use[2] != "item" && (en[use[2]] == "" || (use[1] == "name: " && en[use[2]+"Advice"] == "")) {
			t.Errorf("%s has no message", use[2])
		}
	}
}

func TestMarkupInADescriptionStaysText(t *testing.T) {
	for markdown, want := range map[string]string{
		"<script>x()</script>":                    "&lt;script&gt;x()&lt;/script&gt;",
		"a <b onclick=x>b</b>":                    "a &lt;b onclick=x&gt;b&lt;/b&gt;",
		"[*a*](javascript:x()) <javascript:x()>":  "<em>a</em> javascript:x()",
		"[a](JaVa&#115;cript:x) [b](data:text/x)": "a b",
		"![a](https://other.example/a.png)":       "a",
		"**a** [b](https://shop.example)":         `<strong>a</strong> <a href="https://shop.example">b</a>`,
	} {
		if got, err := render(markdown); err != nil || strings.TrimSpace(string(got)) != "<p>"+want+"</p>" {
			t.Errorf("%s gives %s, %v", markdown, got, err)
		}
	}
}
