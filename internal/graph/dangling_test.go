package graph

import (
	"maps"
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

func TestDanglingReferences(t *testing.T) {
	goLibrary := files{"go.mod": "module m\n", "lib/a.go": "package lib\n\nfunc Old() {}\n\nfunc old() {}\n\nfunc min(a, b int) int { return a }\n"}
	goRenamed := files{"lib/a.go": "package lib\n\nfunc New() {}\n"}
	python := files{"app/__init__.py": "\n", "app/lib.py": "def old():\n    pass\n"}
	pythonRenamed := files{"app/lib.py": "def new():\n    pass\n"}
	script := files{"lib.ts": "export function old() {}\n"}
	scriptRenamed := files{"lib.ts": "export function recent() {}\n"}
	java := files{"p/Lib.java": "package p;\nclass Lib {\n  static void old() {}\n}\n"}
	for _, test := range []struct {
		name             string
		base, user, head files
		want             string
	}{
		{"Go, in the package", goLibrary, files{"lib/b.go": "package lib\n\nfunc f() { old() }\n"}, goRenamed, "high lib/b.go:3"},
		{"Go, through an alias", goLibrary, files{"b.go": "package b\n\nimport l \"m/lib\"\n\nvar f = l.Old\n"}, goRenamed, "high b.go:5"},
		{"Go, a deleted file", goLibrary, files{"lib/b.go": "package lib\n\nfunc f() { old() }\n"}, files{"lib/a.go": ""}, "high lib/b.go:3"},
		{"Go, moved within the package", goLibrary, files{"lib/b.go": "package lib\n\nfunc f() { old() }\n"}, files{"lib/a.go": "package lib\n", "lib/c.go": "package lib\n\nvar old = func() {}\n"}, ""},
		{"Go, a local, a field, a comment and a builtin", goLibrary, files{"lib/b.go": "package lib\n\n// old\nfunc f(old int) any { return T{Old: min(old, x.Old)} }\n"}, goRenamed, ""},
		{"Go, another package of that name", goLibrary, files{"b.go": "package b\n\nimport \"other/lib\"\n\nvar f = lib.Old\n"}, goRenamed, ""},
		{"Go, a shadowed package", goLibrary, files{"b.go": "package b\n\nimport \"m/lib\"\n\nfunc f(lib T) { lib.Old() }\n"}, goRenamed, ""},
		{"Go, a module with its own version", goLibrary, files{"x/go.mod": "module x\n", "x/b.go": "package b\n\nimport \"m/lib\"\n\nvar f = lib.Old\n"}, goRenamed, ""},
		{"Go, now generated", goLibrary, files{"lib/b.go": "package lib\n\nfunc f() { old() }\n"}, files{"lib/a.go": "package lib\n\n//go:generate make\n"}, ""},

		{"Python, imported", python, files{"b.py": "from app.lib import (\n    old,\n)\n"}, pythonRenamed, "high b.py:2"},
		{"Python, a sibling script", files{"lib.py": "def old():\n    pass\n"}, files{"b.py": "from lib import old\n"}, files{"lib.py": "x = 1\n"}, "high b.py:1"},
		{"Python, through its module", python, files{"b.py": "from app import lib\n\nlib.old()\n"}, pythonRenamed, "high b.py:3"},
		{"Python, in its own file", python, nil, files{"app/lib.py": "def new():\n    old()\n"}, "high app/lib.py:2"},
		{"Python, a deleted file", python, files{"app/b.py": "from .lib import old\n"}, files{"app/lib.py": ""}, "high app/b.py:1"},
		{"Python, now imported there", python, files{"b.py": "from app.lib import old\n"}, files{"app/lib.py": "from x import old\n"}, ""},
		{"Python, perhaps by a star", python, files{"b.py": "from app.lib import old\n"}, files{"app/lib.py": "from x import *\n"}, ""},
		{"Python, guarded", python, files{"b.py": "try:\n    from app.lib import old\nexcept ImportError:\n    pass\n"}, pythonRenamed, ""},
		{"Python, from elsewhere", python, files{"b.py": "from other.lib import old\n\nthing.old()\n"}, pythonRenamed, ""},

		{"TypeScript, imported", script, files{"b.ts": "import { old as o } from './lib';\n"}, scriptRenamed, "high b.ts:1"},
		{"TypeScript, a deleted file", script, files{"b.ts": "import { old } from './lib';\n"}, files{"lib.ts": ""}, "high b.ts:1"},
		{"TypeScript, passed on", script, files{"b.ts": "import { old } from './lib';\n"}, files{"lib.ts": "export * from './x';\n"}, ""},
		{"TypeScript, exported under the old name", script, files{"b.ts": "import { old } from './lib';\n"}, files{"lib.ts": "function n() {}\nexport { n as old };\n"}, ""},
		{"JavaScript, required", files{"lib.js": "function old() {}\nmodule.exports = { old };\n"}, files{"b.js": "const { old } = require('./lib');\n"}, files{"lib.js": "module.exports = require('./x');\n"}, ""},

		{"Rust, used", files{"src/net.rs": "pub fn old() {}\n"}, files{"src/b.rs": "use crate::net::old;\n"}, files{"src/net.rs": "pub fn new() {}\n"}, "high src/b.rs:1"},
		{"Rust, perhaps by a glob", files{"src/net.rs": "pub fn old() {}\n"}, files{"src/b.rs": "use crate::net::old;\n"}, files{"src/net.rs": "pub use x::*;\n"}, ""},
		{"Java, static", java, files{"p/B.java": "package p;\nclass B { void f() { Lib.old(); } }\n"}, files{"p/Lib.java": "package p;\nclass Lib {\n}\n"}, "high p/B.java:2"},
		{"Java, perhaps inherited", java, files{"p/B.java": "package p;\nclass B { void f() { Lib.old(); } }\n"}, files{"p/Lib.java": "package p;\nclass Lib extends Base {\n}\n"}, ""},
		{"Ruby is never certain", files{"a.rb": "def old\nend\n"}, files{"b.rb": "old()\n"}, files{"a.rb": "def recent\nend\n"}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			base := maps.Clone(test.base)
			maps.Copy(base, test.user)
			claims, err := graphOf(t, base, test.head).DanglingReferences(t.Context())
			if got := summary(claims, err); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			for _, claim := range claims {
				if claim.Kind != review.Breaks || claim.Cause.Side != review.Base || claim.Cause.Quote == "" || claim.Quote == "" {
					t.Errorf("a location is missing from %+v", claim)
				}
			}
		})
	}
}
