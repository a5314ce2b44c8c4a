package engine_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/review"
)

func TestEvidenceIsChosenOnceForASnapshot(t *testing.T) {
	const check = "def check(items):\n    assert items\n"
	b := newBench(t, map[string]string{"pay.py": "from rules import check\n", "rules.py": check},
		map[string]string{"pay.py": "from rules import check\ncheck([])\n", "rules.py": check})
	shown := func(pass *engine.Pass) string {
		prompt, err := pass.Prompt(t.Context(), pass.Record().Assignments[0].ID)
		must(t, err)
		return prompt.Shared
	}
	first := b.start(engine.Request{}, named("a"))
	want := shown(first)
	resumed, err := engine.Resume(t.Context(), b.store, first.Record().Run.ID, engine.Request{Snapshot: b.freeze(nil)})
	must(t, err)
	if again := b.start(engine.Request{}, named("a")); !strings.Contains(want, "assert items") || shown(again) != want || shown(resumed) != want {
		t.Fatalf("first:\n%s\nagain:\n%s\nresumed:\n%s", want, shown(again), shown(resumed))
	}

	// A reworded choice, planted in another store, shows which runs read it.
	choice, err := b.store.Blob(t.Context(), first.EvidenceKey())
	if must(t, err); bytes.Contains(choice, []byte("assert items")) {
		t.Errorf("source is stored with the choice: %s", choice)
	}
	other := newBench(t, nil, map[string]string{"a.txt": "a\n"})
	holder := other.run(engine.Request{Review: review.Review{ID: "holder"}}, named("a"))
	must(t, other.store.PutBlobs(t.Context(), holder.Run.ID, map[string][]byte{first.EvidenceKey(): bytes.ReplaceAll(choice, []byte("definition of"), []byte("planted"))}))
	other.repo = b.repo
	recalls := func(req engine.Request) bool { return strings.Contains(shown(other.start(req, named("a"))), "planted") }
	if !recalls(engine.Request{}) || recalls(engine.Request{NoCache: true}) {
		t.Error("a rerun must take the stored choice, unless the cache is off")
	}
	b.repo.Write("rules.py", "\n"+check)
	if recalls(engine.Request{}) {
		t.Error("another snapshot took the stored choice")
	}
}

func TestADiffShowsNoLineOfAnotherShardAsUnchanged(t *testing.T) {
	t.Parallel()
	text := func(call string) map[string]string {
		return map[string]string{"a.go": "package a\n\nfunc F() {\n" + strings.Repeat("\t"+call+"(\"an argument that is long enough to fill a shard soon\")\n", 600) + "}\n"}
	}
	r := named("a")
	newBench(t, text("step"), text("walk")).run(engine.Request{}, r)
	unmarked, asEvidence := regexp.MustCompile(`(?m)^\d+\|\twalk`), false
	for _, job := range r.asked(review.Find) {
		diff, rest, _ := strings.Cut(job.Prompt.Shared, "</diff>")
		if asEvidence = asEvidence || unmarked.MatchString(rest); unmarked.MatchString(diff) {
			t.Fatalf("an added line stands in the diff as %q", unmarked.FindString(diff))
		}
	}
	if !asEvidence {
		t.Error("no shard was shown another's lines")
	}
}
