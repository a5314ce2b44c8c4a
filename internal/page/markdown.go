package page

import (
	"bytes"
	"html/template"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/tribunal-review/tribunal/internal/report"
)

// maxMarkdown is the size in bytes past which text is shown as it is, since
// deeply nested Markdown takes quadratic time.
const maxMarkdown = 64 << 10

// converter reads no HTML, so "List<String>" and "<script>" both stay text.
var converter = sync.OnceValue(func() goldmark.Markdown {
	without := func(all []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
		return slices.DeleteFunc(all, func(p util.PrioritizedValue) bool { return reflect.TypeOf(p.Value) == reflect.TypeOf(unwanted) })
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
			parser.WithASTTransformers(util.Prioritized(tamer{}, 0)),
		)),
		goldmark.WithExtensions(extension.Table, extension.Strikethrough),
	)
})

var policy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements("p", "br", "hr", "em", "strong", "del", "code", "pre", "blockquote", "ul", "ol", "li",
		"table", "thead", "tbody", "tr", "th", "td")
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("href").OnElements("a")
	p.AllowURLSchemes("http", "https")
	return p.RequireNoFollowOnLinks(true).RequireNoReferrerOnLinks(true)
})

// Markdown renders untrusted text. Nothing in the result runs, loads or styles
// anything, and it has no headings or ids that could pass for the page's own.
func Markdown(source string) template.HTML {
	source = report.Plain(source)
	var out bytes.Buffer
	if len(source) > maxMarkdown || converter().Convert([]byte(source), &out) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(source) + "</pre>")
	}
	return template.HTML(strings.TrimSpace(policy().Sanitize(out.String())))
}

// Inline renders untrusted text on one line, such as a title. Only code spans are marked up.
func Inline(source string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(report.Line(source)), "`")
	if len(parts)%2 == 0 || slices.Contains(parts[min(1, len(parts)-1):len(parts)-1], "") {
		return template.HTML(strings.Join(parts, "`"))
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, ""))
}

// tamer turns images into links, and headings into bold paragraphs.
type tamer struct{}

func (tamer) Transform(doc *ast.Document, _ text.Reader, _ parser.Context) {
	var nodes []ast.Node
	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && (n.Kind() == ast.KindImage || n.Kind() == ast.KindHeading) {
			nodes = append(nodes, n)
		}
		return ast.WalkContinue, nil
	})
	for _, n := range nodes {
		var outer, inner ast.Node
		if image, ok := n.(*ast.Image); ok {
			link := ast.NewLink()
			link.Destination = image.Destination
			outer, inner = link, link
		} else {
			outer, inner = ast.NewParagraph(), ast.NewEmphasis(2)
			outer.AppendChild(outer, inner)
		}
		for n.HasChildren() {
			inner.AppendChild(inner, n.FirstChild())
		}
		n.Parent().ReplaceChild(n.Parent(), n, outer)
	}
}
