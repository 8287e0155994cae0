package shop

import (
	"fmt"
	"strings"
	"testing"

	"dibs/internal/account/signin"
	"dibs/internal/sale"
)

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

func TestTheScriptsHaveTheServersLimits(t *testing.T) {
	for name, want := range map[string]string{
		"ranking.js": fmt.Sprintf("const mostChoices = %d\n", sale.MaxChoices),
		"scene.js":   fmt.Sprintf("const mailWindowMinutes = %g\n", signin.MailWindow.Minutes()),
	} {
		if !strings.Contains(string(file(name)), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}
