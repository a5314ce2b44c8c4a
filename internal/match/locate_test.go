package match

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

const source = `func load(id int) (*User, error) {
	row, err := db.Find(id)
	if err != nil {
		return nil, err
	}

	key := "[masked:generic-api-key]"
	total := price(row,
		taxRate)
	if err != nil {
		return nil, errors.New("no")
	}
	token := "hunter2hunter2"
	-1: "minus",
	404: "not found",
	name := "caf` + "\xe9" + `"
	call(args...)
}`

func TestLocate(t *testing.T) {
	lines := strings.Split(source, "\n")
	for _, c := range []struct {
		name, quote string
		near        int
		want        string
	}{
		{"wrong line", "row, err := db.Find(id)", 90, "2-2"},
		{"no line", "db.Find(id)", 0, "2-2"},
		{"twice, near the first", "if err != nil {", 5, "3-3"},
		{"twice, near the second", "if err != nil {", 8, "10-10"},
		{"not the start of a longer name", "return nil, err", 11, "4-4"},
		{"other indentation", "  if err != nil {\n    return nil, err\n  }", 1, "3-5"},
		{"CRLF", "if err != nil {\r\n\treturn nil, err\r\n", 1, "3-4"},
		{"blank line left out", "}\nkey :=", 1, "5-7"},
		{"lines joined", "total := price(row, taxRate)", 1, "8-9"},
		{"gutter", "3|\tif err != nil {\n4|\t\treturn nil, err", 1, "3-4"},
		{"gutter with marks", "+3|\tif err != nil {\n-4|\t\tpanic(err)\n+4|\t\treturn nil, err", 1, "3-4"},
		{"gutter of a removed line", "-2|\trow, err := db.Find(id)", 1, "2-2"},
		{"gutter of two numbers", "  7   2 + row, err := db.Find(id)", 1, "2-2"},
		{"gutter of a report", "> 2 | row, err := db.Find(id)", 1, "2-2"},
		{"gutter of grep", "app/load.go:2:row, err := db.Find(id)", 1, "2-2"},
		{"gutter over a blank line", "5|\t}\n6|\n7|\tkey :=", 1, "5-7"},
		{"gutter before a number", `15|	404: "not found",`, 1, "15-15"},
		{"code that looks like a gutter", `-1: "minus",`, 1, "14-14"},
		{"diff", "+\tif err != nil {\n \t\treturn nil, err", 1, "3-4"},
		{"context of deleted code", " if err != nil {\n-\tpanic(err)\n \treturn nil, err", 1, ""},
		{"fence", "```go\nrow, err := db.Find(id)\n```", 1, "2-2"},
		{"ticks", "`db.Find(id)`", 1, "2-2"},
		{"elided lines", "row, err := db.Find(id)\n// ... checks ...\ntotal := price(row,", 1, "2-8"},
		{"elided text", "total := price(...)", 1, "8-9"},
		{"dots that are code", "call(args...)", 1, "17-17"},
		{"mask in both", `key := "[masked:generic-api-key]"`, 1, "7-7"},
		{"mask in the quote", `token := "[masked:password]"`, 1, "13-13"},
		{"Latin-1", "name := \"caf\ufffd\"", 1, "16-16"},
		{"invented", "if user == nil {", 3, ""},
		{"half invented", "if err != nil {\n\tlog.Fatal(err)", 3, ""},
		{"out of order", "taxRate)\n...\nrow, err := db.Find(id)", 3, ""},
		{"blank", " \n", 3, ""},
		{"only an ellipsis and brackets", "{ ... }", 3, ""},
		{"only a gutter", "3|", 3, ""},
	} {
		got := ""
		if start, end, ok := Locate(lines, c.quote, c.near); ok {
			got = fmt.Sprintf("%d-%d", start, end)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAnyPassageIsFoundWhereItIsCited(t *testing.T) {
	line := rapid.SampledFrom([]string{"x := f(a)", "\treturn x", "}", "if x > 1 {", "y--", "// naïve"})
	seeded.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 1, 30).Draw(t, "lines")
		first := rapid.IntRange(1, len(lines)).Draw(t, "first")
		last := rapid.IntRange(first, len(lines)).Draw(t, "last")
		layout := rapid.SampledFrom([]string{"%[2]s", "    %[2]s\r", "+%[2]s", "%d|%s", "+%d|%s", "%6d\t%s", "%d: %s"}).Draw(t, "layout")
		var quote []string
		for n := first; n <= last; n++ {
			quote = append(quote, fmt.Sprintf(layout, n, lines[n-1]))
		}
		if start, end, ok := Locate(lines, strings.Join(quote, "\n"), first); !ok || start != first || end != last {
			t.Fatalf("got %d-%d, %v", start, end, ok)
		}
	})
}

func FuzzLocate(f *testing.F) {
	f.Add(source, "+3|if err != nil {\n...\n}", 3)
	f.Add("\"\"\"a\n\\", "`\xff`", -1)
	f.Fuzz(func(t *testing.T, text, quote string, near int) {
		lines := strings.Split(text, "\n")
		start, end, ok := Locate(lines, quote, near)
		if ok && (start < 1 || end < start || end > len(lines)) {
			t.Fatalf("%d-%d of %d lines", start, end, len(lines))
		}
		for _, file := range []string{"a.go", "a.py", "a.sh"} {
			QuotesComment(file, lines, start, end, quote)
		}
	})
}
