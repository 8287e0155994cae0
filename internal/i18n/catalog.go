package i18n

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"

	goi18n "github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"

	"dibs/internal/sale"
)

//go:embed messages
var files embed.FS

var catalogs = map[Language]catalog{English: mustLoad(English), Chinese: mustLoad(Chinese)}

// catalog has the messages of one language.
type catalog struct {
	localizer *goi18n.Localizer
	// texts are as the files have them, with their placeholders.
	texts map[sale.MessageKey]string
}

// mustLoad panics on a broken file, which is embedded and so fails every test.
func mustLoad(l Language) catalog {
	bundle := goi18n.NewBundle(language.Make(string(l)))
	texts := map[sale.MessageKey]string{}
	names, _ := fs.Glob(files, "messages/*."+string(l)+".json") // the pattern is well formed
	for _, name := range names {
		file, err := bundle.LoadMessageFileFS(files, name)
		if err != nil {
			panic(name + ": " + err.Error())
		}
		for _, message := range file.Messages {
			texts[sale.MessageKey(message.ID)] = message.Other
		}
	}
	return catalog{localizer: goi18n.NewLocalizer(bundle, string(l)), texts: texts}
}

// render fills in a message's template. For a key that the catalog lacks, it returns the key.
func (c catalog) render(m sale.Message) string {
	data := make(map[string]string, len(m.Values))
	for _, value := range m.Values {
		data[value.Name] = value.Text
	}
	text, err := c.localizer.Localize(&goi18n.LocalizeConfig{MessageID: string(m.Key), TemplateData: data})
	if err != nil {
		return string(m.Key)
	}
	return text
}

var placeholder = regexp.MustCompile(`\{\{\.(\w+)\}\}`)

// ForScript returns an area's messages for a page's script to fill in. The keys lack the area, and a
// placeholder is written {name}.
func (l Language) ForScript(area string) map[string]string {
	texts := map[string]string{}
	for key, text := range catalogs[l].texts {
		if name, inArea := strings.CutPrefix(string(key), area+"."); inArea {
			texts[name] = placeholder.ReplaceAllString(text, "{$1}")
		}
	}
	return texts
}
