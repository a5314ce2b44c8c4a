package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

func mine(t *testing.T, repo *gitrepo.Repo) *Mined {
	opened := must(git.Open(t.Context(), repo.Dir, repo.Env))
	return must(Mine(t.Context(), opened, secret.New(), MineOptions{Revision: "HEAD", Depth: 100, Limit: 10, MaxLines: 100}))
}

func TestAFixIsTracedPastMovesAndRenames(t *testing.T) {
	repo := gitrepo.New(t)
	const start = "def first(items):\n    return items[0]\n\n"
	repo.Write("é a.py", start)
	repo.Commit("Start")
	repo.Write("é a.py", start+"def last(items):\n  return items[len(items)]\n")
	culprit := repo.Commit("Add last")
	repo.Remove("é a.py")
	repo.Write("b.py", "# Lists.\n"+start+"def last(items):\n    return items[len(items)]\n")
	repo.Commit("Rename and indent")
	repo.Write("b.py", "# Lists.\n"+start+"def last(items):\n    return items[-1]\n")
	repo.Write("test_b.py", "assert True\n")
	fix := repo.Commit("lists: fix the index of last (#7)\n\nIt was off by one.\n\nSigned-off-by: Test <test@example.com>")

	cases := mine(t, repo).Cases
	if len(cases) != 1 || cases[0].Commit != culprit {
		t.Fatalf("mined %+v, want the commit %s", cases, culprit)
	}
	d := cases[0].Defects[0]
	if d.Location != (review.Location{Path: "é a.py", Line: 5, Quote: "return items[len(items)]"}) ||
		d.Title != "the index of last" || d.Body != "It was off by one." || d.Fix.Commit != fix || !strings.HasPrefix(d.Fix.Message, "lists: fix") {
		t.Errorf("the defect is %+v, fixed by %+v", d, d.Fix)
	}
	if _, err := ParseCases(must(json.Marshal(cases[0]))); err != nil {
		t.Error(err)
	}
}

func TestOnlyTheUnambiguousIsKept(t *testing.T) {
	const history = "a = 1\nb = 2\nc = 3\n# note\n"
	edit := func(message, old, replacement string) func(*gitrepo.Repo) {
		return func(r *gitrepo.Repo) {
			r.Write("a.py", strings.Replace(history, old, replacement, 1))
			r.Commit(message)
		}
	}
	revert := func(r *gitrepo.Repo) { r.Git("revert", "--no-edit", "HEAD") }
	excuse := func(r *gitrepo.Repo) {
		r.Git("commit", "--amend", "-m", r.Git("log", "-1", "--format=%B")+"\n\nIt is not ready to ship.")
	}
	for name, test := range map[string]struct {
		steps []func(*gitrepo.Repo)
		cases int
		why   Ambiguity
	}{
		"one commit":      {steps: steps(edit("Fix c", "c = 3", "c = 4")), cases: 1},
		"a revert":        {steps: steps(revert), cases: 1},
		"two commits":     {steps: steps(edit("Fix both", "2\nc = 3", "4\nc = 5")), why: manyCulprits},
		"a first commit":  {steps: steps(edit("Fix a", "a = 1", "a = 0")), why: noCulprit},
		"an addition":     {steps: steps(edit("Fix it", "c = 3", "c = 3\nd = 4")), cases: 1},
		"a seam":          {steps: steps(edit("Fix it", "c = 3", "d = 4\nc = 3")), why: manyCulprits},
		"a comment":       {steps: steps(edit("Fix it", "# note", "# remark")), why: noCode},
		"an excuse":       {steps: steps(revert, excuse), why: noFault},
		"a rewrite":       {steps: steps(edit("Fix it", "c = 3", strings.Repeat("c = 4\n", 70))), why: tooBroad},
		"another culprit": {steps: steps(edit("Mend c\n\nFixes: 0123456789ab", "c = 3", "c = 4")), why: manyCulprits},
		"a revert undone": {steps: steps(revert, revert), why: undone},
		"a typo":          {steps: steps(edit("Fix a typo", "c = 3", "c = 4"))},
		"a feature":       {steps: steps(edit("Add more (fixes #3)", "c = 3", "c = 4"))},
		"a prefix":        {steps: steps(edit("Change the prefix", "c = 3", "c = 4"))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gitrepo.New(t)
			for _, text := range []string{history[:6], history[:12], history} {
				repo.Write("a.py", text)
				repo.Commit("Grow")
			}
			for _, step := range test.steps {
				step(repo)
			}
			if m := mine(t, repo); len(m.Cases) != test.cases || test.why != "" && m.Dropped[test.why] == 0 {
				t.Errorf("mined %+v", m)
			}
		})
	}
}

func TestALateFixNeedsMoreThanBlame(t *testing.T) {
	const before = "if size < limit and ready:\n"
	for name, test := range map[string]struct {
		culprit, fix string
		says, date   string
		why          Ambiguity
	}{
		"a rewording":      {culprit: "if size < maximum and ready:\n", fix: "if size <= maximum and ready:\n", why: onlyMoved},
		"one named":        {culprit: "if size < maximum and ready:\n", fix: "if size <= maximum and ready:\n", says: "Fixes: COMMIT"},
		"its request":      {culprit: before + "  send(n)\n", fix: before + "  send(n + 1)\n", says: "Introduced in #7.", date: "2090-01-01"},
		"another request":  {culprit: before + "  send(n)\n", fix: before + "  send(n + 1)\n", says: "Regressed in #77.", why: manyCulprits},
		"years later":      {culprit: before + "  send(n)\n", fix: before + "  send(n + 1)\n", date: "2090-01-01", why: tooLate},
		"the next day":     {culprit: "if size < maximum and ready:\n", fix: "if size <= maximum and ready:\n", date: "2030-01-02"},
		"the next month":   {culprit: "if size < maximum and ready:\n", fix: "if size <= maximum and ready:\n", date: "2030-02-01", why: onlyMoved},
		"a word withdrawn": {culprit: "if size < maximum and ready:\n", fix: "if size < minimum and ready:\n", date: "2030-02-01"},
		"an edit undone":   {culprit: "if size <= limit and ready:\n", fix: "if size < limit and ready(1):\n"},
		"new code":         {culprit: before + "  send(n)\n", fix: before + "  send(n + 1)\n"},
		"a missing guard":  {culprit: before + "  a()\n  b()\n", fix: before + "  a()\n  check()\n  b()\n", why: onlyAdds},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gitrepo.New(t)
			repo.Write("a.py", before)
			repo.Commit("Start")
			repo.Write("a.py", test.culprit)
			repo.Env = append(repo.Env, "GIT_COMMITTER_DATE=2030-01-01T00:00:00Z")
			culprit := repo.Commit("Rework (#7)")
			repo.Write("a.py", test.fix)
			repo.Env = append(repo.Env, "GIT_COMMITTER_DATE="+cmp.Or(test.date, "2031-01-01")+"T00:00:00Z")
			repo.Commit("Fix the limit\n\n" + strings.ReplaceAll(test.says, "COMMIT", culprit))
			if m := mine(t, repo); (len(m.Cases) == 1) != (test.why == "") || test.why != "" && m.Dropped[test.why] != 1 {
				t.Errorf("mined %+v", m)
			}
		})
	}
}

func TestAMissingFileCostsOnlyItsOwnCase(t *testing.T) {
	repo := gitrepo.New(t)
	repo.Write("start.py", "x = 0\n")
	repo.Commit("Start")
	for _, name := range []string{"a", "b"} {
		repo.Write(name+".py", name+" = 1\n")
		repo.Commit("Add " + name)
		repo.Write(name+".py", name+" = 2\n")
		repo.Commit("Fix bug #12")
	}
	blob := strings.TrimSpace(repo.Git("rev-parse", "HEAD~1:b.py"))
	repo.Remove(".git/objects/" + blob[:2] + "/" + blob[2:])
	m := mine(t, repo)
	if len(m.Cases) != 1 || m.Dropped[unreadable] != 1 || m.Unread == nil {
		t.Fatalf("mined %+v", m)
	}
	// A message that says nothing could match no finding's words.
	if d := m.Cases[0].Defects[0]; d.Title != "" || !strings.Contains(d.Fix.Diff, "-a = 1\n+a = 2\n") {
		t.Errorf("the defect is %+v, fixed by %+v", d, d.Fix)
	}
}

func steps(all ...func(*gitrepo.Repo)) []func(*gitrepo.Repo) { return all }

const soundCase = `{"id":"a","commit":"0123456","defects":[{"path":"a.go","line":3}]}`

func TestUnsoundCasesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                           "no case",
		soundCase + "\n\n" + soundCase: `line 3: line 1 has the id "a" too`,
		"[\n" + soundCase + "\n]":      "line 1: it is not one whole JSON object",
		`{"defects":[` + strings.Repeat("0,", MaxItems+1) + `0]}`: "more than the limit",
		soundCase + soundCase:                                           "one case a line",
		`{"id":"a","commit":"0123456"}`:                                 `either "defects" or "clean"`,
		`{"id":"a","comit":"0123456"}`:                                  `unknown field "comit"`,
		`{"id":"a","clean":true}`:                                       `either a "commit"`,
		`{"id":"a","clean":true,"commit":"--all"}`:                      "no commit id",
		`{"id":"a","clean":true,"head":{"../a":""}}`:                    "no path of a file",
		`{"id":"a","clean":true,"head":{".GIT/config":""}}`:             "no path of a file",
		`{"id":"a","commit":"0123456","defects":[{"title":"nowhere"}]}`: "defect 1 needs",
	} {
		if _, err := ParseCases([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: %v, want %q", text, err, want)
		}
	}
}

func FuzzParseCases(f *testing.F) {
	f.Add([]byte(soundCase))
	f.Add([]byte(`{"id":"b","clean":true,"base":{"a":""},"head":{"a":"x"}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		cases, _ := ParseCases(text)
		for _, c := range cases {
			line := must(json.Marshal(c))
			if again, err := ParseCases(line); err != nil || !bytes.Equal(must(json.Marshal(again[0])), line) {
				t.Errorf("%s does not read back: %v", line, err)
			}
		}
	})
}
