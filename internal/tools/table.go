package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

type tool struct {
	name, description, schema string
	run                       func(*Box, context.Context, arguments, *page) error
}

const symbolSchema = `{"type":"object","properties":{"name":{"type":"string"},"path":{"type":"string","description":"The file that uses the name, to rank namesakes."}},"required":["name"]}`

func (b *Box) table() []tool {
	table := []tool{{
		"read", "Read numbered lines of a file, after the change (head) or before it (base).",
		`{"type":"object","properties":{"path":{"type":"string"},"start":{"type":"integer"},"end":{"type":"integer"},"side":{"type":"string","enum":["head","base"]}},"required":["path"]}`,
		(*Box).read,
	}, {
		"search", "Find the lines of the head that hold a text.",
		`{"type":"object","properties":{"pattern":{"type":"string"},"regexp":{"type":"boolean","description":"Read the pattern as RE2."},"ignore_case":{"type":"boolean"},"path":{"type":"string","description":"A folder or glob."}},"required":["pattern"]}`,
		(*Box).search,
	}, {
		"list", "List a folder or glob of the head, or with changed=true every file of the whole change.",
		`{"type":"object","properties":{"path":{"type":"string"},"changed":{"type":"boolean"}}}`,
		(*Box).list,
	}, {
		"history", "History before the change: log of a path, show a commit, blame lines of the base, or diff from a commit to the base. diff with no commit gives this change's hunks for a path.",
		`{"type":"object","properties":{"action":{"type":"string","enum":["log","show","blame","diff"]},"path":{"type":"string"},"commit":{"type":"string"},"start":{"type":"integer"},"end":{"type":"integer"}},"required":["action"]}`,
		(*Box).history,
	}}
	if b.symbols == nil {
		return table
	}
	return append(table,
		tool{"find_definition", "Show where a function, type or other name is defined.", symbolSchema, (*Box).findDefinition},
		tool{"find_references", "List where a name is used.", symbolSchema, (*Box).findReferences})
}

// arguments are those of every tool. Models often send a number or a truth value as a string, which is accepted.
type arguments struct {
	Path, Side, Pattern, Action, Commit, Name string
	Start, End                                number
	Regexp, Changed                           truth
	IgnoreCase                                truth `json:"ignore_case"`
}

// badGlob explains a path that has matched nothing. It is not asked sooner, as a file's name need be no valid glob.
func (a arguments) badGlob() error {
	if a.Path == "" {
		return nil
	}
	return textfile.CheckGlob(a.Path)
}

type (
	number int
	truth  bool
)

func (n *number) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	if text == "null" || text == "" {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value >= -1 && value <= 1e9) {
		return fmt.Errorf("%s is no line number", data)
	}
	*n = number(max(value, 0))
	return nil
}

func (t *truth) UnmarshalJSON(data []byte) error {
	*t = truth(strings.EqualFold(strings.Trim(string(data), `"`), "true"))
	return nil
}

// maxArguments bounds the size of a call's arguments.
const maxArguments = 4 << 10

func parseArguments(raw json.RawMessage) (args arguments, err error) {
	if len(raw) > maxArguments {
		return args, fmt.Errorf("the arguments are longer than %d bytes", maxArguments)
	}
	var wrongType *json.UnmarshalTypeError
	if err := json.Unmarshal(raw, &args); errors.As(err, &wrongType) {
		return args, errors.New("the arguments must be a JSON object that follows the tool's schema")
	} else if err != nil {
		return args, err
	}
	if args.Path = path.Clean(args.Path); args.Path == "." || args.Path == "/" {
		args.Path = ""
	} else if !filepath.IsLocal(args.Path) {
		return args, fmt.Errorf("%q is outside the repository: give a path from its root", args.Path)
	}
	return args, nil
}
