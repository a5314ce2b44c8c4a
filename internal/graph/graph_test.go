package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/tools"
)

var _ tools.Symbols = (*Graph)(nil)

type files = map[string]string

func freeze(t *testing.T, options snapshot.Options) *Graph {
	t.Helper()
	options.Masker = secret.New("hunter2-hunter2")
	snap, err := snapshot.Freeze(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = snap.Close() })
	return New(snap)
}

func graphOf(t *testing.T, base, head files) *Graph {
	t.Helper()
	repo := gitrepo.Change(t, base, head)
	return freeze(t, snapshot.Options{Dir: repo.Dir, Env: repo.Env, Range: "main..change"})
}

// summary words claims as "severity path:line".
func summary(claims []review.Claim, err error) string {
	var all []string
	for _, claim := range claims {
		all = append(all, fmt.Sprintf("%s %s", claim.Severity, claim.Where()))
	}
	if err != nil {
		all = append(all, err.Error())
	}
	return strings.Join(all, ", ")
}

func TestSymbols(t *testing.T) {
	g := graphOf(t, files{
		"a/store.py":  "class Cache:\n    def load(self):\n        pass\n",
		"z/config.py": "# load reads the file.\ndef load():\n    return 1\n",
		"main.py":     "from z.config import load\n\ndef main():\n    print('load')  # load\n    load()\n",
		"other.py":    "def other(cache):\n    cache.load()\n",
		"run.sh":      "reload() {\n  :\n}\nreload\n",
	}, files{"README": "changed\n"})
	for _, test := range []struct {
		find       func(context.Context, string, string) ([]review.Span, error)
		name, from string
		want       []string
	}{
		{g.Definitions, "load", "main.py", []string{"z/config.py:1-3", "a/store.py:2-3"}},
		{g.Definitions, "Cache.load", "", []string{"a/store.py:2-3", "z/config.py:1-3"}},
		{g.Definitions, "reload", "", []string{"run.sh:1-4"}},
		{g.Definitions, "absent", "no/such.py", nil},
		{g.References, "load", "main.py", []string{"main.py:5-5", "main.py:1-1", "other.py:2-2"}},
	} {
		spans, err := test.find(t.Context(), test.name, test.from)
		var got []string
		for _, s := range spans {
			got = append(got, fmt.Sprintf("%s:%d-%d", s.Path, s.Start, s.End))
		}
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s from %q: got %v, %v; want %v", test.name, test.from, got, err, test.want)
		}
	}
	if _, err := g.Definitions(t.Context(), "()", ""); err == nil {
		t.Error("a name without letters is accepted")
	}
}
