package prompt

import (
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/evidence"
	"github.com/tribunal-review/tribunal/internal/review"
)

func TestAFileReadsInTheOrderOfItsLines(t *testing.T) {
	f := &diff.File{Path: "a.py", Change: diff.Modified, Hunks: []diff.Hunk{
		{OldStart: 3, OldLines: 1, NewStart: 3, NewLines: 2, Heading: "def first():", Lines: []diff.Line{
			{Op: diff.Keep, Old: 3, New: 3, Text: "  lock()"}, {Op: diff.Add, New: 4, Text: "  send()"},
		}},
		{OldStart: 5, OldLines: 1, NewStart: 5, Lines: []diff.Line{{Op: diff.Remove, Old: 5, Text: "  unlock()"}}},
		{OldStart: 40, OldLines: 1, NewStart: 40, NewLines: 1, Heading: "def last():", Lines: []diff.Line{
			{Op: diff.Remove, Old: 40, Text: "  return 1"}, {Op: diff.Add, New: 40, Text: "  return 2"},
		}},
	}}
	var got strings.Builder
	writeFile(&got, f, []evidence.Piece{
		piece("a.py", review.Head, 2, "enclosing pay", "def pay():"),
		piece("a.py", review.Head, 5, "enclosing pay; caller of send", "  log()"),
		piece("a.py", review.Head, 6, "enclosing pay", "  return"),
		piece("a.py", review.Head, 20, "definition of send", "def send(): pass"),
		piece("a.py", review.Head, 41, "around the change", "# end"),
		piece("a.py", review.Base, 4, "enclosing pay before the change", "  log()"),
		piece("a.py", review.Base, 20, "definition of unlock", "def unlock(): pass"),
	})
	const want = `<diff path="a.py">
@@ enclosing pay; caller of send
2|def pay():
3|  lock()
+4|  send()
5|  log()
-5|  unlock()
6|  return
@@ definition of send
20|def send(): pass
@@ def last():; around the change
-40|  return 1
+40|  return 2
41|# end
</diff>
<evidence path="a.py" side="base">
@@ definition of unlock
20|def unlock(): pass
</evidence>
`
	if got.String() != want {
		t.Errorf("got:\n%s", &got)
	}
}
