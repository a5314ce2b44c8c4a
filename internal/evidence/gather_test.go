package evidence_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/evidence"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/shard"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

type files = map[string]string

func freeze(t testing.TB, options snapshot.Options) *snapshot.Snapshot {
	t.Helper()
	options.Masker = secret.New("hunter2-hunter2")
	snap, err := snapshot.Freeze(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = snap.Close() })
	return snap
}

func change(t testing.TB, base, head files) *snapshot.Snapshot {
	t.Helper()
	repo := gitrepo.Change(t, base, head)
	return freeze(t, snapshot.Options{Dir: repo.Dir, Env: repo.Env, Range: "main..change"})
}

func gather(t testing.TB, snap *snapshot.Snapshot, shardBytes int, limits evidence.Limits) ([]shard.Shard, []*evidence.Packet) {
	t.Helper()
	shards := shard.Split(snap.Files, shardBytes)
	packets, err := evidence.Gather(t.Context(), snap, graph.New(snap), shards, limits)
	if err != nil || len(packets) != len(shards) {
		t.Fatalf("got %d packets for %d shards: %v", len(packets), len(shards), err)
	}
	return shards, packets
}

func gatherOne(t testing.TB, base, head files, limits evidence.Limits) *evidence.Packet {
	t.Helper()
	_, packets := gather(t, change(t, base, head), 0, limits)
	return packets[0]
}

func wantNote(t *testing.T, packet *evidence.Packet, note string) {
	t.Helper()
	if !slices.ContainsFunc(packet.Notes, func(n string) bool { return strings.Contains(n, note) }) {
		t.Errorf("no note holds %q:%s", note, describe(packet))
	}
}

// repeat numbers the copies of a format from 1.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func edited(name, text, old, replacement string) (base, head files) {
	return files{name: text}, files{name: strings.Replace(text, old, replacement, 1)}
}

func TestLongDefinitionIsClippedAroundTheHunk(t *testing.T) {
	base, head := edited("a.py", "def migrate():\n"+repeat(4000, "    step_%d()\n"), "step_2000()", "step_two_thousand()")
	packet := gatherOne(t, base, head, evidence.Limits{MaxBytes: 2000})
	for line, want := range map[int]bool{1: true, 1000: false, 1980: true, 2001: false, 2020: true, 3500: false} {
		if why := whyOf(packet, "a.py", line); strings.Contains(why, "enclosing migrate, clipped") != want {
			t.Errorf("line %d is shown for %q", line, why)
		}
	}
	wantNote(t, packet, "Not shown whole, over 16 KB: a.py")
}

func TestEnclosingDefinitionIsShownAtTheBaseToo(t *testing.T) {
	base, head := edited("a.py", "def migrate():\n"+repeat(20, "    step_%d()\n"), "    step_10()\n", "")
	packet := gatherOne(t, base, head, evidence.Limits{})
	if !slices.Contains(packet.Spans(), review.Span{Path: "a.py", Side: review.Base, Start: 1, End: 7, Why: "enclosing migrate before the change"}) {
		t.Error(describe(packet))
	}
}

func TestRestOfAFileIsNotCalledTheEnclosingDefinition(t *testing.T) {
	base, head := edited("a.py", "def migrate():\n"+repeat(12, "    step_%d()\n")+repeat(30, "LIMIT_%d = 1\n"), "step_6()", "other()")
	packet := gatherOne(t, base, head, evidence.Limits{})
	spans := packet.Spans()
	if len(spans) < 2 || spans[0].Why != "enclosing migrate" || spans[1].Why != "enclosing migrate; rest of the changed file" {
		t.Error(describe(packet))
	}
}

func TestLabelsSayWhatThePieceIs(t *testing.T) {
	for _, c := range []struct {
		path, text, want, wrong string
		others                  files
	}{
		{"main.c", "#include \"list.h\"\nvoid run(void) {\n  list_push(1);\n}\n", "declaration of list_push", "definition of list_push", files{"list.h": "int list_push(int n);\n"}},
		{"Seat.java", "class Seat {\n  Seat() {\n" + repeat(9, "    step%d();\n") + "    take(1);\n  }\n}\n", "enclosing Seat()", "Seat.Seat", nil},
		{"src/encode.rs", "pub fn encode() {\n    put(1);\n}\n", "caller of encode", "lib.rs:1-1 caller", files{"src/lib.rs": "pub mod encode;\n", "src/save.rs": "use crate::encode::encode;\nfn save() {\n    encode();\n}\n"}},
	} {
		base, head := edited(c.path, c.text, "(1)", "(2)")
		maps.Copy(base, c.others)
		if got := describe(gatherOne(t, base, head, evidence.Limits{})); !strings.Contains(got, c.want) || strings.Contains(got, c.wrong) {
			t.Errorf("want %q and no %q in:%s", c.want, c.wrong, got)
		}
	}
}

func TestSmallFileIsWholeWhereThereIsRoom(t *testing.T) {
	base, head := edited("notes.txt", repeat(400, "line %d\n"), "line 200\n", "changed\n")
	packet := gatherOne(t, base, head, evidence.Limits{})
	if spans := packet.Spans(); len(spans) != 2 || spans[0].Start != 1 || spans[0].End != 196 || spans[1].Start != 204 || spans[1].End != 400 || len(packet.Notes) > 0 {
		t.Errorf("want all but the diff's lines:%s", describe(packet))
	}
	wantNote(t, gatherOne(t, base, head, evidence.Limits{MaxBytes: 1000}), "Not shown whole, budget reached: notes.txt")
}

func TestAmbiguousAndMissingTargetsAreStated(t *testing.T) {
	base, head := edited("main.py", "import os\n\ndef run(job):\n    pass\n", "pass", "job.submit(frobnicate(len(os.getcwd())))")
	for _, name := range []string{"Local", "Remote"} {
		base["jobs/"+name+".py"] = "class " + name + ":\n    def submit(self, value):\n        return value\n"
	}
	want := []string{"No definition found in the repository: frobnicate", "Ambiguous, with the number of definitions: submit (2)"}
	packet := gatherOne(t, base, head, evidence.Limits{})
	if !slices.Equal(packet.Notes, want) || !strings.Contains(whyOf(packet, "jobs/Remote.py", 2), "possible definition") {
		t.Error(describe(packet))
	}
}

func TestOtherUsesOfATouchedFieldInALargeFile(t *testing.T) {
	filler := repeat(300, "func filler%d() int {\n\treturn 1 + 2 + 3 + 4 + 5 + 6\n}\n\n")
	text := "package a\n\nfunc (q *Queue) Push() {\n\tq.depth++\n}\n\n" + filler + "func (q *Queue) Full() bool { return q.depth > 9 }\n"
	base, head := edited("a.go", text, "q.depth++", "q.depth += 2")
	packet := gatherOne(t, base, head, evidence.Limits{MaxBytes: 1500})
	if why := whyOf(packet, "a.go", strings.Count(text, "\n")); !strings.Contains(why, "depth") {
		t.Error(describe(packet))
	}
}

func TestDeletedFileLeadsToItsCallers(t *testing.T) {
	base := files{"app/old.py": "def legacy():\n    return 1\n", "app/main.py": "from app.old import legacy\n\nlegacy()\n"}
	packet := gatherOne(t, base, files{"app/old.py": ""}, evidence.Limits{})
	if whyOf(packet, "app/main.py", 3) != "caller of legacy" {
		t.Error(describe(packet))
	}
}

func TestUnshownOnlyWhereThereWasNoRoomAtAll(t *testing.T) {
	base, head := edited("a.sh", repeat(100, "line %d\n"), "line 50\n", "changed\n")
	if packet := gatherOne(t, base, head, evidence.Limits{MaxBytes: 400}); len(packet.Unshown) > 0 {
		t.Errorf("unshown with room: %v", packet.Unshown)
	}
	packet := gatherOne(t, base, head, evidence.Limits{MaxBytes: 1})
	if len(packet.Pieces) > 0 || len(packet.Unshown) != 1 || packet.Unshown[0].Start > 46 || packet.Unshown[0].End < 54 {
		t.Errorf("unshown %v:%s", packet.Unshown, describe(packet))
	}
}

func TestVeryLongLinesAndSecretsStayOut(t *testing.T) {
	text := "password = 'hunter2-hunter2'\n" + strings.Repeat("x", 5000) + "\n" + repeat(9, "v%d = 1\n")
	base, head := edited("a.py", text, "v5 = 1", "v5 = 2")
	packet := gatherOne(t, base, head, evidence.Limits{})
	shown := fmt.Sprint(packet.Pieces)
	if !strings.Contains(shown, "password") || strings.Contains(shown, "hunter2") || strings.Contains(shown, "xxx") || len(packet.Unshown) > 0 {
		t.Errorf("shown: %.300s", shown)
	}
	wantNote(t, packet, "Very long lines left out: a.py")
}

func TestNoReasonNamesASecret(t *testing.T) {
	token := "ghp_" + "Zr8Kq2Lw9Xv4Bn7Mc1Td6Hy3Fp5Gs0JuAe8W"
	for name, c := range map[string]struct{ secret, other, before, changed, after string }{
		"in a string":   {token, "b.go", "package a\nfunc B() string { return \"%s\" }\n", "a.go", "package a\nvar token = \"%s\"\n"},
		"by its file":   {"Zq81kkPwlm", "old.env", "OLD=%s\n", "new.env", "NEW=%s\n"},
		"as a function": {token, "b.js", "import { check } from './a';\nexport function %s() { check(); }\n", "a.js", "export function check() {} // %s\n"},
	} {
		base := files{c.other: fmt.Sprintf(c.before, c.secret)}
		head := files{c.other: base[c.other], c.changed: fmt.Sprintf(c.after, c.secret)}
		if shown := fmt.Sprint(*gatherOne(t, base, head, evidence.Limits{})); strings.Contains(shown, c.secret) {
			t.Errorf("a secret %s is shown: %s", name, shown)
		}
	}
}

func TestWindowsLineEndsAndByteOrderMarkChangeNothing(t *testing.T) {
	for _, fixture := range []string{"go", "python", "typescript"} {
		base, head := sides(t, "testdata/"+fixture+".txtar")
		want := gatherOne(t, base, head, evidence.Limits{}).Spans()
		for _, side := range []files{base, head} {
			for name, text := range side {
				side[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}
		}
		if got := gatherOne(t, base, head, evidence.Limits{}).Spans(); !slices.Equal(got, want) {
			t.Errorf("%s: got %v\nwant %v", fixture, got, want)
		}
	}
}

func TestBarePatchSaysThatThereIsNoSource(t *testing.T) {
	patch := "--- a/a.go\n+++ b/a.go\n@@ -5,3 +5,3 @@\n x\n-old()\n+recent() // see docs/a.md\n y\n"
	_, packets := gather(t, freeze(t, snapshot.Options{Dir: t.TempDir(), Patch: strings.NewReader(patch)}), 0, evidence.Limits{})
	wantNote(t, packets[0], "Source not available, only the diff: a.go")
	if p := packets[0]; len(p.Pieces)+len(p.Unshown)+len(p.References) > 0 {
		t.Errorf("got %+v", p)
	}
}

func TestReferences(t *testing.T) {
	base := files{
		"docs/adr/0009-use-queues.md": "---\nstatus: accepted\n---\n\n# 9. Use queues\n",
		"docs/guide.md":               "Guide\n",
		"src/near.txt":                "near\n",
	}
	head := files{"src/a.py": "import os.path\n# See ADR 9, ADR-009 and (ADR-12); also docs/guide.md#setup, ./near.txt, `docs/gone.md` and docs/adr/, adr/0009-use-queues.md.\n" +
		"# Not paths: and/or text/html https://example.org/a/b.md example.org/x.md /etc/app.yaml 1/2 src/*.py\nx = a/b.c\n"}
	record := evidence.Reference{Text: "ADR 9", Path: "docs/adr/0009-use-queues.md", Heading: "9. Use queues", Found: true}
	padded := record
	padded.Text = "ADR-009"
	want := []evidence.Reference{
		{Text: "docs/guide.md", Path: "docs/guide.md", Found: true},
		{Text: "./near.txt", Path: "src/near.txt", Found: true},
		{Text: "docs/gone.md"},
		{Text: "docs/adr/", Path: "docs/adr", Found: true},
		{Text: "adr/0009-use-queues.md", Path: record.Path, Found: true},
		record, padded, {Text: "ADR-12"},
	}
	if got := gatherOne(t, base, head, evidence.Limits{}).References; !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}

	packet := gatherOne(t, base, files{"b.md": repeat(45, "ADR %d\n")}, evidence.Limits{})
	if len(packet.References) != 40 {
		t.Errorf("got %d references", len(packet.References))
	}
	wantNote(t, packet, "limit of 40 reached: 5 more")
}

// packages makes a change to each of n Go packages that call each other in a ring.
func packages(n int) (base, head files) {
	base, head = files{"go.mod": "module m\n"}, files{}
	for i := range n {
		name := fmt.Sprintf("p%d/p.go", i)
		base[name] = fmt.Sprintf("package p%d\n\nimport \"m/p%d\"\n\n", i, (i+1)%n) +
			repeat(12, fmt.Sprintf("func Step%d_%%[1]d(n int) int {\n\tn++\n\tn *= 2\n\tn--\n\tn /= 3\n\treturn p%d.Step%[2]d_%%[1]d(n)\n}\n\n", i, (i+1)%n))
		head[name] = strings.Replace(strings.Replace(base[name], "_3(n)", "_4(n + 1)", 1), "\tn--\n", "", 1)
	}
	return base, head
}

func TestAnEditLeavesOtherShardsPacketsAlone(t *testing.T) {
	base, head := packages(12)
	_, before := gather(t, change(t, base, head), 600, evidence.Limits{})
	head = maps.Clone(head)
	head["p0/p.go"] += "\nvar added = Step0_1\n"
	_, after := gather(t, change(t, base, head), 600, evidence.Limits{})
	same := 0
	for _, packet := range after {
		if slices.ContainsFunc(before, func(p *evidence.Packet) bool { return reflect.DeepEqual(p, packet) }) {
			same++
		}
	}
	if len(before) < 8 || same < len(before)-2 {
		t.Errorf("%d of %d packets are unchanged", same, len(before))
	}
}

func TestPacketsKeepTheirPromises(t *testing.T) {
	base, head := packages(5)
	snap := change(t, base, head)
	seeded.Check(t, func(r *rapid.T) {
		size, limits := rapid.IntRange(256, 4000).Draw(r, "shard"), evidence.Limits{MaxBytes: rapid.IntRange(1, 6000).Draw(r, "budget")}
		shards, packets := gather(t, snap, size, limits)
		if _, again := gather(t, snap, size, limits); !reflect.DeepEqual(packets, again) {
			r.Fatal("two gatherings differ")
		}
		for i, packet := range packets {
			shown, bytes := diffLines(shards[i]), 0
			for _, piece := range packet.Pieces {
				text := map[review.Side]files{review.Base: base, review.Head: head}[piece.Side][piece.Path]
				if want := strings.Split(text, "\n")[piece.Start-1 : piece.End]; !slices.Equal(piece.Lines, want) || piece.Why == "" {
					r.Fatalf("%+v does not match its span", piece)
				}
				for n, line := range piece.Lines {
					at := review.Location{Path: piece.Path, Side: piece.Side, Line: piece.Start + n}
					if shown[at] {
						r.Fatalf("%v is shown twice", at)
					}
					shown[at], bytes = true, bytes+len(line)
				}
			}
			if bytes > limits.MaxBytes {
				r.Fatalf("%d bytes are over the budget", bytes)
			}
		}
	})
}

func diffLines(s shard.Shard) map[review.Location]bool {
	shown := map[review.Location]bool{}
	for _, f := range s.Files {
		for _, hunk := range f.Hunks {
			for _, line := range hunk.Lines {
				shown[review.Location{Path: f.Path, Side: review.Base, Line: line.Old}] = true
				shown[review.Location{Path: f.Path, Side: review.Head, Line: line.New}] = true
			}
		}
	}
	return shown
}

func BenchmarkGather(b *testing.B) {
	base, head := packages(300)
	snap := change(b, base, head)
	for b.Loop() {
		gather(b, snap, 0, evidence.Limits{})
	}
}
