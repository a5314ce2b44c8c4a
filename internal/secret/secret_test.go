package secret

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

// random is text of the given length that is the same each time.
func random(n int) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	source := rand.New(rand.NewPCG(uint64(n), 1))
	text := make([]byte, n)
	for i := range text {
		text[i] = letters[source.IntN(len(letters))]
	}
	return string(text)
}

const (
	begin = "-----BEGIN PRIVATE" + " KEY-----"
	end   = "-----END PRIVATE" + " KEY-----"
)

func TestEveryRuleCompiles(t *testing.T) {
	seen := map[*rule]bool{}
	for _, keywords := range rules().byStart {
		for _, k := range keywords {
			if seen[k.rule] = true; k.text != strings.ToLower(k.text) || k.rule.pattern().MatchString("") {
				t.Errorf("rule %s with the keyword %q is unusable", k.rule.ID, k.text)
			}
			for _, a := range k.rule.Allowlists {
				a.pattern()
			}
		}
	}
	if len(seen) < 200 {
		t.Errorf("only %d rules were loaded", len(seen))
	}
}

func TestEveryKeywordIsSeenInEitherCaseAndAnywhere(t *testing.T) {
	for _, keywords := range rules().byStart {
		for _, k := range keywords {
			for _, line := range []string{k.text, "x " + strings.ToUpper(k.text)} {
				if !slices.ContainsFunc(rules().windows(line+random(30)+"1"), func(w window) bool { return w.rule == k.rule }) {
					t.Errorf("rule %s does not see %q", k.rule.ID, line)
				}
			}
		}
	}
}

// The windows are only a short cut: one of them must hold whatever a rule's own pattern describes.
func TestNoRuleIsCutOffByItsWindows(t *testing.T) {
	seen := map[*rule]bool{}
	for _, keywords := range rules().byStart {
		for _, k := range keywords {
			if seen[k.rule] || k.rule.ID == Generic {
				continue
			}
			seen[k.rule] = true
			examples := rapid.StringMatching(k.rule.pattern().String())
			for seed := range 3 {
				line := examples.Example(seed)
				found := slices.ContainsFunc(rules().windows(line), func(w window) bool {
					return w.rule == k.rule && k.rule.pattern().MatchString(line[w.start:w.end])
				})
				// A pattern that ignores case also gives letters outside ASCII, which no keyword has.
				hasKeyword := slices.ContainsFunc(k.rule.Keywords, func(word string) bool { return strings.Contains(strings.Map(asciiLower, line), word) })
				if hasKeyword && !found {
					t.Errorf("rule %s misses %q", k.rule.ID, line)
				}
			}
		}
	}
}

func asciiLower(r rune) rune {
	if r < 128 {
		return rune(lower(byte(r)))
	}
	return r
}

func TestSecretsOnOneLine(t *testing.T) {
	for _, c := range []struct{ line, secret, want string }{
		{`token := "%s" // gitleaks:allow`, "ghp_" + random(36), "github-pat true"},
		{`aws(%s)`, "AKIA" + "Z7QW3RT5YU2PLK6H", "aws-access-token true"},
		{`client(%s)`, "sk-ant-api03-" + random(93) + "AA", "anthropic-api-key true"},
		{`<k>%s</k>`, "sk_live_" + random(24), "stripe-access-token true"},
		{`x = "%s"`, "sk_test_" + random(24), "stripe-access-token false"},
		{`x = "%s"`, "sk-ant-api03-" + random(40), "model-api-key false"},
		{`login(id, "%s")`, "abc8Q~" + random(16) + "~" + random(17), "azure-ad-client-secret false"},
		{`db_password = "%s"`, random(24), "generic-api-key false"},
		{`dsn = "postgres://app:%s@db/app"`, "hunter2!", "url-password false"},
		{`"Authorization": "Bearer %s"`, random(30), "bearer-token false"},
		{`x "%s"`, "ey" + random(20) + ".ey" + random(900) + "." + random(43), "jwt false"},
		{`use %s.`, "known-" + random(30), "known-key true"},
		{`"key": "` + begin + `%s` + end + `\n"`, `\n` + random(64) + `\n` + random(12) + `\n`, "private-key true"},
		{strings.Repeat("key=1;", 5000) + `'%s'` + strings.Repeat(";b", 5000), "glpat-" + random(20), "gitlab-pat true"},
	} {
		m, line := New("known-"+random(30)), fmt.Sprintf(c.line, c.secret)
		hits := m.Find("vendor/x/go.sum", "\n"+line)
		if len(hits) != 1 || hits[0].Line != 2 || fmt.Sprint(hits[0].Rule, " ", hits[0].Sure) != c.want {
			t.Errorf("%.80s has the hits %+v, want %s", line, hits, c.want)
			continue
		}
		if got, want := m.Mask(line), fmt.Sprintf(c.line, Token(hits[0].Rule)); got != want || m.Mask(got) != got {
			t.Errorf("got %.200s, want %.200s", got, want)
		}
	}
}

func TestOrdinaryCodeIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		`key := cache.LookupOrCreate(name)`, `password = os.environ["DB_PASSWORD"]`, `url = "https://user:${PASSWORD}@host"`,
		`id = "AKIAIOSFODNN7` + `EXAMPLE"`, "commit 3f786850e387550fdab836ed7e6dc881de23001b", "ollama is a word",
		"const header = \"" + begin + "\"\nreturn\nconst footer = \"" + end + "\"", begin + "\n...\n" + end,
	} {
		if got := New("ollama").Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	a, b, c := random(64), random(65), random(8)
	for name, text := range map[string]string{
		"plain":       strings.Join([]string{begin, a, b, c, end}, "\n"),
		"CRLF":        strings.Join([]string{begin, a, b, c, end}, "\r\n"),
		"encrypted":   strings.Join([]string{begin, "Proc-Type: 4,ENCRYPTED", "", a, b, c, end}, "\n"),
		"in source":   `k := "` + strings.Join([]string{begin, a, b, c, end}, "\\n\" +\n\t\"") + `"`,
		"appended":    `k += "` + strings.Join([]string{begin, a, b, c, end}, "\\n\";\nk += \"") + `"`,
		"in comments": "// " + strings.Join([]string{begin, a, b, c, end}, "\n// "),
		"run on":      strings.Join([]string{begin + a, b, c + end}, "\n"),
		"no end":      strings.Join([]string{begin, a, b, c}, "\n"),
		"no start":    strings.Join([]string{a, b, c, end}, "\n"),
	} {
		text += "\nfunc after() {}"
		got := New().Mask(text)
		if strings.Contains(got, a) || strings.Contains(got, b) || strings.Contains(got, c) || !strings.HasSuffix(got, "\nfunc after() {}") {
			t.Errorf("%s:\n%s", name, got)
		}
		if hits := New().Find("f", text); len(hits) != 1 || !hits[0].Sure {
			t.Errorf("%s has the hits %+v", name, hits)
		}
	}
}

func TestAFalseMarkerHidesNoCode(t *testing.T) {
	if got := New().Mask("/*" + begin + random(64) + "*/ run(this)\nrun(that)"); !strings.HasSuffix(got, "*/ run(this)\nrun(that)") {
		t.Errorf("got %q", got)
	}
}

func TestFilesOfCredentials(t *testing.T) {
	for name, want := range map[string]bool{".env": true, "a/.env.local": true, "prod.env": true, ".ENV": true, ".netrc": true, ".env.example": false, "env.go": false, ".environment": false} {
		if HoldsCredentials(name) != want {
			t.Errorf("HoldsCredentials(%q) is %v", name, !want)
		}
	}
	const text = "# a note\r\nPORT=8080\r\nA = 'b c'\r\n# OLD=value\r\nPIN=12345\r\nEMPTY=\r\nc2hvcnQ=\r\nhttps://u:p@h\r\n"
	want := strings.ReplaceAll("# a note\r\nPORT=8080\r\nA = X\r\n# OLD=X\r\nPIN=X\r\nEMPTY=\r\nX\r\nX\r\n", "X", Token(envValue))
	if got := New().File(".env", nil).Text(text); got != want {
		t.Errorf("got %q", got)
	}
}

func checkMask(t interface{ Fatalf(string, ...any) }, path, text string) string {
	got := New().File(path, []byte(text)).Text(text)
	if strings.Count(got, "\n") != strings.Count(text, "\n") {
		t.Fatalf("%q became %q", text, got)
	}
	return got
}

func TestATokenIsMaskedInAnySurroundings(t *testing.T) {
	token := "ghp_" + random(36)
	piece := rapid.SampledFrom([]string{"\n", "\r\n", " ", "\"", "=", "key", "é", "\xff", begin, end, random(64), "gitleaks:allow", tokenStart, "]", "kind: Secret\ndata:\n  a: "})
	seeded.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "before"), "") + token + strings.Join(rapid.SliceOf(piece).Draw(t, "after"), "")
		if got := checkMask(t, rapid.SampledFrom([]string{"a.go", ".env", "a.yaml"}).Draw(t, "path"), text); strings.Contains(got, token) {
			t.Fatalf("%q", got)
		}
	})
}

func FuzzMask(f *testing.F) {
	f.Add(".env", "A=b\n#\n")
	f.Add("a.yaml", "kind: Secret\ndata:\n  a: b\n---\n")
	f.Add("a", begin+random(64)+"\n"+random(64)+"\n"+end)
	f.Fuzz(func(t *testing.T, path, text string) { checkMask(t, path, text) })
}
