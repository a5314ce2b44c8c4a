package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tribunal-review/tribunal/internal/report"
)

// Reference describes every operation in Markdown, under second-level headings.
func (s *Server) Reference() string {
	var resources []string
	for _, op := range s.table {
		if !slices.Contains(resources, op.Resource) {
			resources = append(resources, op.Resource)
		}
	}
	var page strings.Builder
	for _, resource := range resources {
		fmt.Fprintf(&page, "## %s\n\n", strings.ToUpper(resource[:1])+resource[1:])
		for _, op := range s.table {
			if op.Resource == resource {
				s.document(&page, op)
			}
		}
	}
	return strings.TrimSuffix(page.String(), "\n")
}

func (s *Server) document(page *strings.Builder, op *Operation) {
	tool := map[ToolSet]string{Simple: "default MCP tool", Orchestration: "orchestration MCP tool"}[op.Tools]
	if op.Streams {
		tool = "server-sent events"
	}
	fmt.Fprintf(page, "### %s\n\n`%s` · %s right · %s · answers `%s`\n\n%s\n\n",
		op.Name, op.Route, op.Right, cmp.Or(tool, "HTTP only"), strings.TrimPrefix(op.outputSchema.Ref, schemaPrefix), op.Summary)
	fields := slices.DeleteFunc(s.fields(op.inputSchema, ""), func(f field) bool { return op.inPath(f.name) && f.schema.Description == "" })
	if len(fields) == 0 {
		return
	}
	page.WriteString("| field | type | limit | |\n| --- | --- | --- | --- |\n")
	for _, f := range fields {
		note := f.schema.Description
		if f.required {
			note = strings.TrimSpace("Required. " + note)
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", f.name, s.typeName(f.schema), limit(f.schema), note)
	}
	page.WriteString("\n")
}

// limit words a field's upper bound. Those that only guard against overflow are left out.
func limit(schema *huma.Schema) string {
	switch {
	case schema.MaxLength != nil:
		return report.Number(*schema.MaxLength) + " characters"
	case schema.MaxItems != nil:
		return report.Number(*schema.MaxItems) + " items"
	case schema.Maximum != nil && *schema.Maximum < 1e6:
		return report.Number(int(*schema.Maximum))
	}
	return ""
}

func (s *Server) typeName(schema *huma.Schema) string {
	schema = s.resolve(schema)
	if schema.Items != nil {
		return "list of " + s.typeName(schema.Items)
	}
	var values []string
	for _, value := range schema.Enum {
		values = append(values, fmt.Sprint(value))
	}
	return cmp.Or(strings.Join(values, ", "), schema.Type, "any")
}
