package shop

import (
	"bytes"
	stdhtml "html"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var safeLink = regexp.MustCompile(`(?i)^(https?://|mailto:|tel:)`)

// render turns Markdown into HTML. With no parser for HTML, markup in it is only text.
func render(markdown string) (template.HTML, error) {
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	withoutHTML := parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTML)...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(unwrapper{}, 0)),
	)
	converter := goldmark.New(goldmark.WithRendererOptions(html.WithHardWraps()), goldmark.WithParser(withoutHTML))
	var out bytes.Buffer
	err := converter.Convert([]byte(markdown), &out)
	return template.HTML(out.String()), err //nolint:gosec // goldmark has escaped it
}

// unwrapper leaves only the words of pictures, and of links that do not lead to the web.
type unwrapper struct{}

func (unwrapper) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	var unwrap []ast.Node
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			n.Level = min(n.Level+1, 6) // the title is the page's only h1
		case *ast.Image:
			unwrap = append(unwrap, n)
		case *ast.Link:
			if !safeLink.Match(n.Destination) {
				unwrap = append(unwrap, n)
			}
		case *ast.AutoLink:
			if n.AutoLinkType != ast.AutoLinkEmail && !safeLink.Match(n.URL(reader.Source())) {
				n.AppendChild(n, ast.NewString(n.Label(reader.Source())))
				unwrap = append(unwrap, n)
			}
		}
		return ast.WalkContinue, nil
	})
	for _, node := range unwrap {
		parent := node.Parent()
		for node.HasChildren() {
			parent.InsertBefore(parent, node, node.FirstChild())
		}
		parent.RemoveChild(parent, node)
	}
}

// maxSummary is about what a chat program shows under a link, in characters.
const maxSummary = 160

// tag is exact for what render returns, in which all else has its angle brackets escaped.
var tag = regexp.MustCompile(`<[^>]*>`)

// summary is the beginning of a rendered description, as plain text.
func summary(rendered template.HTML) string {
	plain := stdhtml.UnescapeString(tag.ReplaceAllString(string(rendered), ""))
	letters := []rune(strings.Join(strings.Fields(plain), " "))
	if len(letters) > maxSummary {
		return string(letters[:maxSummary]) + "…"
	}
	return string(letters)
}
