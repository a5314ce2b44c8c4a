// Package page holds what tribunal's web pages share: the stylesheet, the
// finding card, and Markdown made safe for a browser.
package page

import (
	_ "embed"
	"html/template"

	"github.com/tribunal-review/tribunal/internal/report"
)

// Stylesheet has the design tokens and the shared components. It follows the
// system's theme, unless the root element has data-theme="light" or "dark".
//
//go:embed style.css
var Stylesheet string

//go:embed components.html
var components string

// Templates parses a page's own templates beside the shared ones. Those are
// "finding" and "folded", a card that is open or folded, and their parts
// "finding-head", "finding-body" and "excerpt"; each takes a report.Entry.
func Templates(text string, funcs template.FuncMap) (*template.Template, error) {
	t, err := template.New("page").Funcs(template.FuncMap{
		"markdown": Markdown,
		"inline":   Inline,
		"plain":    report.Plain,
	}).Funcs(funcs).Parse(components)
	if err != nil {
		return nil, err
	}
	return t.Parse(text)
}
