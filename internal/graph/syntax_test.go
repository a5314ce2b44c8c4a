package graph

import (
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/snapshot"
)

func TestNewSyntaxErrors(t *testing.T) {
	const goodGo, badGo = "package a\n\nfunc f() {\n\tg(1)\n}\n", "package a\n\nfunc f() {\n\tg(1\n}\n"
	const conflict = "<<<<<<< HEAD\nint a = 1;\n=======\nint a = 2;\n>>>>>>> topic\n"
	for _, test := range []struct{ name, path, base, head, want string }{
		{"Go", "a.go", goodGo, badGo, "high a.go:4"},
		{"a new Go file", "a.go", "", badGo, "high a.go:4"},
		{"Go that ends early", "a.go", goodGo, strings.TrimSuffix(goodGo, "}\n"), "high a.go:4"},
		{"Go with a line directive", "a.go", goodGo, "package a\n//line x.y:900\nvar = 1\n", "high a.go:3"},
		{"Python", "a.py", "x = f(1)\n", "x = f(1\n", "high a.py:1"},
		{"TypeScript", "a.ts", "function f() {\n  g();\n}\n", "function f() {\n  g();\n", "high a.ts:2"},
		{"JavaScript", "a.js", "f(1);\n", "f(1;\n", "high a.js:1"},
		{"Java", "A.java", "class A { }\n", "class A { void f() { }\n", "high A.java:1"},
		{"Kotlin", "a.kt", "fun f() = g(1)\n", "fun f() = g(1\n", "high a.kt:1"},
		{"Rust", "a.rs", "fn f() { g(1); }\n", "fn f() { g(1; }\n", "high a.rs:1"},
		{"C", "a.c", "int f() { return 1; }\n", "int f() { return 1;\n", "high a.c:1"},
		{"Ruby", "a.rb", "f(1)\n", "f(1\n", "high a.rb:1"},
		{"PHP", "a.php", "<?php f(1);\n", "<?php f(1;\n", "high a.php:1"},

		{"what only the grammar rejects", "a.py", "x = 1\n", "x = 1\nwhen x ~> 2\n", "medium a.py:2"},
		{"newer syntax beside a bracket in a string", "a.ts", "f();\n", "f(':(');\nconst x = a |> b;\n", "medium a.ts:2"},
		{"Kotlin that the grammar does not know", "a.kt", "val a = 1\n", "val a = f(flags = 0b1___0000)\n", ""},
		{"a C macro", "a.c", "int a;\n", "int a;\nEXPORT API(int) f(IN int a) NORETURN { FOREACH(x in y) { } }\n", ""},
		{"branches that each open a brace", "a.c", "int a;\n", "#if A\nint f(int a) {\n#else\nint f() {\n#endif\n}\n", ""},
		{"a merge conflict, which is reported elsewhere", "a.go", goodGo, goodGo + conflict, ""},
		{"already broken", "a.go", badGo, badGo + "// more\n", ""},
		{"mended", "a.go", badGo, goodGo, ""},
		{"test data", "testdata/a.go", goodGo, badGo, ""},
		{"a fixture", "tests/fixtures/a.py", "", "f(1\n", ""},
		{"a template", "gen/a.go", "", "package {{.Name}}\n", ""},
		{"a file that is never built", "a.go", "", "//go:build ignore\n\n" + badGo, ""},
		{"a byte order mark and CRLF", "a.py", "x = 1\n", "\ufeffx = 2\r\nif x:\r\n    y = 1\r\n", ""},
		{"Latin-1 in Go", "a.go", "", goodGo + "// caf\xe9\n", ""},
		{"Latin-1 in Python", "a.py", "", "x = 'caf\xe9'  # \xe9\n", ""},
		{"no grammar", "a.sh", "f\n", "f (\n", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			base := files{"README": "x\n"}
			if test.base != "" {
				base[test.path] = test.base
			}
			if got := summary(graphOf(t, base, files{test.path: test.head}).NewSyntaxErrors(t.Context())); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestGoNewerThanTheParserDoesNotBlock(t *testing.T) {
	g := graphOf(t, files{"go.mod": "module m\n\ngo 1.99\n"}, files{"a.go": "package a\n\nvar x = f()?\n"})
	if got := summary(g.NewSyntaxErrors(t.Context())); got != "medium a.go:3" {
		t.Errorf("got %q", got)
	}
}

func TestSyntaxClaimIsMaskedAndCitesItsCause(t *testing.T) {
	const rest = "\tg(\"hunter2-hunter2\")\n}\n"
	g := graphOf(t, files{"a.go": "package a\n\nfunc f() {\n" + rest}, files{"a.go": "package a\n\n" + rest})
	claims, err := g.NewSyntaxErrors(t.Context())
	if err != nil || len(claims) != 1 || claims[0].Cause == nil || claims[0].Cause.Quote != "func f() {" || strings.Contains(claims[0].Quote+claims[0].Body, "hunter2") {
		t.Errorf("got %+v, %v", claims, err)
	}
}

func TestSyntaxClaimDoesNotRepeatASecret(t *testing.T) {
	g := graphOf(t, files{"a.go": "package a\n"}, files{"a.go": "package a\n\nvar x = 1 \"hunter2-hunter2\"\n"})
	claims, err := g.NewSyntaxErrors(t.Context())
	if err != nil || len(claims) != 1 || strings.Contains(claims[0].Quote+claims[0].Body, "hunter2") {
		t.Errorf("got %+v, %v", claims, err)
	}
}

func TestAnalyzersDoNotGuessFromABarePatch(t *testing.T) {
	patch := "--- a/a.go\n+++ b/a.go\n@@ -5,3 +5,3 @@\n if x {\n-func Old() {}\n+Old(\n y\n"
	g := freeze(t, snapshot.Options{Dir: t.TempDir(), Patch: strings.NewReader(patch)})
	if got := summary(g.NewSyntaxErrors(t.Context())) + summary(g.DanglingReferences(t.Context())); got != "" {
		t.Errorf("got %q", got)
	}
}
