package graph

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

// samples give each grammar's outline as "title:start-end", with "<" before supertypes, and then its imports as "local=module/name".
var samples = []struct{ path, source, want string }{
	{"a.go", "package a\nimport x \"m/y\"\n// T is.\ntype T struct {\n\tBase\n\tn int\n}\nfunc (t *T[K]) M() { v := 1 }\nconst c = 1\n",
		"T:3-7<Base T.n:6-6 T.M:8-8 c:9-9 x=m/y/"},
	{"a.py", "import a.b\nfrom .c import d as e\nN = 1\n@wrap\nclass T(Base):\n    def m(self):\n        v = 1\n        self.f = v\n        self.f = 2\n",
		"N:3-3 T:4-9<Base T.m:6-9 T.f:8-8 b=a/b e=.c/d"},
	{"a.ts", "import d, { a as b } from './m';\nclass T<K> extends Base<K> implements I {\n  f = 1;\n  m() { const v = 1; }\n}\nconst g = () => 1;\ninterface I { n(): void }\n",
		"T:2-5<Base<I T.f:3-3 T.m:4-4 g:6-6 I:7-7 I.n:7-7 d=./m/default b=./m/a"},
	{"A.java", "import static p.Q.r;\nimport s.*;\nclass A implements I {\n  int f;\n  @Override\n  void m() { int v; }\n}\n",
		"A:3-7<I A.f:4-4 A.m:5-6 r=p.Q/r =s/"},
	{"a.kt", "import p.q as r\nimport s.*\nclass T(val f: Int) : Base() {\n  fun m() {\n    val v = 1\n  }\n}\n",
		"T:3-7<Base T.f:3-3 T.m:4-6 r=p/q =s/"},
	{"a.rs", "use a::{b, c as d};\nstruct T { f: u8 }\nimpl<K> I for T<K> {\n  fn m(&self) { let v = 1; }\n}\n",
		"T:2-2 T.f:2-2 T:3-5<I T.m:4-4 b=a/b d=a/c"},
	{"a.c", "#include \"b.h\"\n#define N 1\nstruct t { int f; };\nchar *m(void) { int v; }\n",
		"N:2-2 t:3-3 t.f:3-3 m:4-4 =b.h/"},
	{"a.cc", "class T : public Base {\n  int f;\n  void m();\n};\nconst X &ns::T::m() { }\n",
		"T:1-4<Base T.f:2-2 T.m:3-3 T.m:5-5"},
	{"a.rb", "require 'b'\nclass T < Base\n  def ok?\n    @f = 1\n  end\nend\n",
		"T:2-6<Base T.ok:3-5 T.f:4-4 =b/"},
	{"a.php", "<?php\nuse A\\B as C;\nclass T implements I {\n  private $f;\n  function m() { $v = 1; }\n}\n",
		"T:3-6<I T.f:4-4 T.m:5-5 C=A/B"},
}

func TestOutlines(t *testing.T) {
	for _, sample := range samples {
		b := readBlob(languageOf(sample.path), []byte(sample.source))
		var got []string
		for _, d := range b.Definitions {
			got = append(got, strings.Join(append([]string{fmt.Sprintf("%s:%d-%d", d.Title(), d.Start, d.End)}, d.Supers...), "<"))
		}
		for _, i := range b.imports {
			got = append(got, fmt.Sprintf("%s=%s/%s", i.local, i.module, i.name))
		}
		if strings.Join(got, " ") != sample.want || b.fault() != nil {
			t.Errorf("%s:\n got %s (fault %v)\nwant %s", sample.path, strings.Join(got, " "), b.fault(), sample.want)
		}
	}
}

func TestEveryQueryCompiles(t *testing.T) {
	for _, l := range languages {
		if !l.isGo() && l.query().PatternCount() == 0 {
			t.Errorf("%s has an empty query", l.name)
		}
	}
}

func TestHugeAndDeepFilesAreBounded(t *testing.T) {
	if b := readBlob(languageOf("a.py"), []byte(strings.Repeat("x = 1\n", MaxParseBytes/5))); b.Parsed() || b.Limit == "" {
		t.Error("a file over the size limit is parsed")
	}
	for _, path := range []string{"a.go", "a.py", "a.js"} {
		checkBlob(t, path, "x = "+strings.Repeat("f(", 20000)+strings.Repeat(")", 20000))
	}
}

// checkBlob asserts that, whatever the source, all lines that come out of it lie in it.
func checkBlob(t interface{ Fatalf(string, ...any) }, path, source string) {
	b := readBlob(languageOf(path), []byte(source))
	for _, d := range b.Definitions {
		if d.Start < 1 || d.Start > d.Line || d.Line > d.End || d.End > b.Lines() {
			t.Fatalf("%+v lies outside %d lines", d, b.Lines())
		}
	}
	uses := b.Uses(0, b.Lines()+1)
	for line := range b.Lines() + 2 {
		uses = append(uses, b.OpenCalls(line)...)
	}
	for _, use := range uses[:min(len(uses), 200)] {
		if !strings.Contains(string(b.line(use.Line)), use.Name) {
			t.Fatalf("%+v is not on its line", use)
		}
		b.receiverType(use)
	}
	for line, word := range b.Words(1, b.Lines()) {
		if len(source) < 1000 && !strings.Contains(string(b.line(line)), string(word)) {
			t.Fatalf("%q is not on line %d", word, line)
		}
	}
}

func TestDamagedSourceKeepsLinesInRange(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		sample := rapid.SampledFrom(samples).Draw(r, "sample")
		from := rapid.IntRange(0, len(sample.source)).Draw(r, "from")
		to := rapid.IntRange(from, len(sample.source)).Draw(r, "to")
		checkBlob(r, sample.path, sample.source[:from]+rapid.StringMatching("[(){}\"'`/*#\\\\\r\n a.]{0,6}").Draw(r, "noise")+sample.source[to:])
	})
}

func FuzzOutline(f *testing.F) {
	for i, sample := range samples {
		f.Add(uint8(i), sample.source)
		f.Add(uint8(i), "")
	}
	f.Fuzz(func(t *testing.T, which uint8, source string) {
		checkBlob(t, samples[int(which)%len(samples)].path, source)
	})
}

func readBlob(l *language, source []byte) *blob { return newBlob(l, source).outlined() }
