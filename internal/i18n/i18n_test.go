package i18n

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dibs/internal/sale"
)

func TestTheLanguagesHaveTheSameKeysAndPlaceholders(t *testing.T) {
	// A form shows a problem beside its field, so a translation need not name the field.
	withoutField := func(text string) []string {
		return slices.DeleteFunc(placeholders(text), func(name string) bool { return name == "field" })
	}
	for key, english := range catalogs[English].texts {
		chinese := catalogs[Chinese].texts[key]
		untranslated := chinese == english && key != sale.Verbatim("").Key
		if chinese == "" || untranslated || !slices.Equal(withoutField(english), withoutField(chinese)) {
			t.Errorf("%s is %q in English, and %q in Chinese", key, english, chinese)
		}
	}
	for key := range catalogs[Chinese].texts {
		if !Has(key) {
			t.Errorf("%s has no English", key)
		}
	}
}

func TestEveryMessageRendersWithItsValues(t *testing.T) {
	for language, c := range catalogs {
		for key, text := range c.texts {
			var values []sale.Value
			for _, name := range placeholders(text) {
				values = append(values, sale.Text(name, "<"+name+">"))
			}
			want := placeholder.ReplaceAllString(text, "<$1>")
			if got := language.Text(key, values...); got != want || strings.Contains(got, "{{") {
				t.Errorf("%s in %s is %q, want %q", key, language, got, want)
			}
		}
	}
}

// Otherwise one file could replace another's message unseen.
func TestAKeyIsInTheFileOfItsArea(t *testing.T) {
	for path, source := range sources(t, "messages", ".json") {
		var texts map[string]string
		if err := json.Unmarshal([]byte(source), &texts); err != nil {
			t.Fatal(path, err)
		}
		area := withoutLastPart(withoutLastPart(filepath.Base(path)))
		for key := range texts {
			if withoutLastPart(key) != area {
				t.Errorf("%s is in %s", key, path)
			}
		}
	}
}

func withoutLastPart(dotted string) string { return strings.TrimSuffix(dotted, filepath.Ext(dotted)) }

func TestAnErrorPrintsAsEnglish(t *testing.T) {
	for want, err := range map[string]error{
		"There is no such sale. Check its id.": sale.ErrNoSale,
		"title is required.":                   sale.RefuseField("title", "field.required"),
		"claiming: Only 2 left. Ask for fewer.": fmt.Errorf("claiming: %w",
			sale.Refuse(sale.CodeNotEnough, "claim.notEnough", sale.Int("left", 2))),
	} {
		if got := err.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAValueStaysText(t *testing.T) {
	for _, text := range []string{"{{.text}}", "<b>&", "%d", strings.Repeat("long ", 100)} {
		if got := Chinese.Say(sale.Verbatim(text)); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestARepeatedRefusalRendersNoTemplate(t *testing.T) {
	soldOut := sale.NewMessage("claim.soldOut")
	overLimit := sale.NewMessage("claim.limitReached", sale.Int("limit", 1), sale.Int("owned", 1), sale.Int("asked", 1))
	for _, m := range []sale.Message{soldOut, overLimit} {
		if allocations := testing.AllocsPerRun(1000, func() { English.Say(m) }); allocations > 0 {
			t.Errorf("%s allocates %v times", m.Key, allocations)
		}
	}
}

func TestAScriptGetsAnAreaWithPlainPlaceholders(t *testing.T) {
	texts := Chinese.ForScript("shop")
	if texts["remaining"] != "剩余 {count}" || texts["notFound"] != "" {
		t.Errorf("got %q and %q", texts["remaining"], texts["notFound"])
	}
}
