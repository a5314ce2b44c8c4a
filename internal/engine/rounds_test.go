package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/analyzer"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/worker"
)

var padding = strings.Repeat("import os\n", 10)

func TestSilenceClosesNothing(t *testing.T) {
	b := payBench(t)
	id := b.run(engine.Request{}, raising("a", byZero)).Findings[0].ID
	b.repo.Write("pay.py", padding+payHead)

	mute := named("mute")
	mute.verify = func(*worker.Job, string) *review.Ruling { return nil }
	rec := b.run(engine.Request{}, mute)
	expect(t, rec, review.Incomplete, "pay.py:18 confirmed still_present")
	if f := rec.Findings[0]; f.ID != id || !f.Blocks || f.Anchor != review.Moved {
		t.Errorf("id %s, blocks %v, anchor %s", f.ID, f.Blocks, f.Anchor)
	}
	expect(t, b.run(engine.Request{Rules: review.Rules{AnalyzersOnly: true}}), review.Blocked, "pay.py:18 confirmed still_present")

	b.repo.Remove("pay.py")
	b.repo.Write("money/pay.py", padding+payHead)
	expect(t, b.run(engine.Request{}, named("other")), review.Blocked, "money/pay.py:18 confirmed still_present")
}

func TestAConfirmedFindingIsResolvedOnlyByWhatChanged(t *testing.T) {
	b, doubter := payBench(t), named("doubter")
	first := b.run(engine.Request{}, raising("a", byZero))
	doubter.verify = ruling(review.Ruling{Ruling: review.Absent, Quote: "check(items)"})
	expect(t, b.run(engine.Request{}, doubter), review.Blocked, "pay.py:8 confirmed still_present")
	b.repo.Write("pay.py", payHead+"\n\nlater = 1\n")
	for range 2 {
		expect(t, b.run(engine.Request{}, doubter), review.Blocked, "pay.py:8 confirmed still_present")
	}

	b.repo.Write("pay.py", strings.Replace(payHead, "# items is never empty", "items = items or [0]", 1))
	doubter.verify = ruling(review.Ruling{Ruling: review.Absent, Quote: "items = items or [0]"})
	expect(t, b.run(engine.Request{}, doubter), review.Clean, "pay.py:8 resolved resolved")
	rec := b.run(engine.Request{}, doubter)
	if expect(t, rec, review.Clean); rec.Run.Usage.Calls != 0 {
		t.Errorf("the unchanged rerun made %d calls", rec.Run.Usage.Calls)
	}
	expect(t, b.run(engine.Request{Since: first.Run.ID}, doubter), review.Clean, "pay.py:8 resolved resolved")

	b.repo.Write("pay.py", payHead)
	rec = b.run(engine.Request{}, raising("a", byZero))
	if expect(t, rec, review.Blocked, "pay.py:8 confirmed new regression"); rec.Findings[0].ID != first.Findings[0].ID {
		t.Error("the regression has a new id")
	}
}

func TestOnlyAFullRevertResolvesWithoutAModel(t *testing.T) {
	b, r := payBench(t), raising("a", byZero)
	b.run(engine.Request{}, r)
	b.repo.Write("other.py", "limit = 2\n")
	b.repo.Commit("another change")
	for _, narrow := range []func(*snapshot.Options){
		func(o *snapshot.Options) { o.Paths = []string{"other.py"} },
		func(o *snapshot.Options) { o.Revision = "HEAD" },
		func(o *snapshot.Options) { o.Base = "HEAD~1" },
	} {
		rec := b.run(engine.Request{Snapshot: b.freeze(narrow)}, r)
		if expect(t, rec, review.Clean, "pay.py:8 confirmed still_present"); !rec.Findings[0].OutOfScope {
			t.Error("not labelled out of scope")
		}
	}
	expect(t, b.run(engine.Request{}, named("silent")), review.Blocked, "pay.py:8 confirmed still_present")

	b.repo.Write("pay.py", payBase)
	r.asked(review.Verify)
	if rec := b.run(engine.Request{}, r); rec.Run.Verdict != review.Clean || rec.Findings[0].Status != review.Resolved || len(r.asked(review.Verify)) > 0 {
		t.Errorf("%s, %s", rec.Run.Verdict, rec.Findings[0].Status)
	}
}

func TestADismissalHoldsRewordedAndMovedButHidesNothingElse(t *testing.T) {
	b := payBench(t)
	id := b.run(engine.Request{}, raising("a", byZero)).Findings[0].ID
	b.dismiss(id, review.NotApplicable)
	if rec := b.run(engine.Request{}, raising("a", byZero)); rec.Run.Usage.Calls != 0 || rec.Run.Counts.Suppressed != 1 {
		t.Errorf("%d calls, %d suppressed", rec.Run.Usage.Calls, rec.Run.Counts.Suppressed)
	}

	b.repo.Write("pay.py", padding+payHead)
	reworded := byZero
	reworded.Title, reworded.Body = "mean() raises ZeroDivisionError on an empty list", "With an empty list, len(items) is zero and the division fails."
	expect(t, b.run(engine.Request{}, raising("b", reworded)), review.Clean, "pay.py:18 dismissed still_present")
	expect(t, b.run(engine.Request{Rules: review.Rules{NoSuppress: true}}, raising("b", reworded)), review.Blocked, "pay.py:18 confirmed still_present")

	c := raising("c", reworded, rounding)
	expect(t, b.run(engine.Request{}, c), review.Blocked, "pay.py:18 confirmed new missed_before", "pay.py:18 dismissed still_present")
	if task := c.asked(review.Verify)[0].Prompt.Task; !strings.Contains(task, id) {
		t.Errorf("the verifier was not shown the dismissed finding:\n%s", task)
	}
}

func TestAVerifierMayCallAFindingTheSameAsADismissedOne(t *testing.T) {
	b, r := payBench(t), raising("b", rounding)
	id := b.run(engine.Request{}, raising("a", byZero)).Findings[0].ID
	b.dismiss(id, review.Waived)
	r.verify = ruling(review.Ruling{Ruling: review.Present, SameAs: id})
	for range 2 {
		if rec := b.run(engine.Request{}, r); rec.Run.Verdict != review.Clean || len(rec.Findings) != 2 {
			t.Fatalf("%s with %v", rec.Run.Verdict, rec.Run.Counts.ByStatus)
		}
	}
}

func TestFixedVerifiedLastsOneRun(t *testing.T) {
	b, r := payBench(t), raising("a", byZero)
	b.dismiss(b.run(engine.Request{}, r).Findings[0].ID, review.FixedVerified)
	expect(t, b.run(engine.Request{}, r), review.Blocked, "pay.py:8 confirmed still_present")
}

func TestTheIgnoreFileHoldsOnAFreshStore(t *testing.T) {
	b := payBench(t)
	b.repo.Write("pay.py", padding+payHead)
	req := engine.Request{Ignored: []review.Ignored{{ID: "abc", Path: byZero.Path, Quote: byZero.Quote, Title: byZero.Title, Body: byZero.Body}}}
	r := raising("a", byZero, rounding)
	expect(t, b.run(req, r), review.Blocked, "pay.py:18 confirmed new", "pay.py:18 dismissed new")
	if rec := b.run(engine.Request{}, r); rec.Run.Counts.Blocking != 2 {
		t.Errorf("%d block once the entry is gone", rec.Run.Counts.Blocking)
	}
}

func TestANewFindingOnUnchangedHunksBlocksOnlyIfConfirmed(t *testing.T) {
	b, late := payBench(t), raising("late", byZero)
	late.verify = ruling(review.Ruling{Ruling: review.Unsure})
	expect(t, b.run(engine.Request{}, named("a")), review.Clean)
	expect(t, b.run(engine.Request{}, late), review.Clean, "pay.py:8 contested new missed_before")
	expect(t, b.run(engine.Request{}, late), review.Clean, "pay.py:8 contested still_present missed_before")
	b.repo.Write("pay.py", payHead+"    pass\n")
	expect(t, b.run(engine.Request{}, late), review.Blocked, "pay.py:8 contested still_present")
}

func TestHunksThatNoModelReadAreNotSettled(t *testing.T) {
	b, late := payBench(t), raising("late", byZero)
	late.verify = ruling(review.Ruling{Ruling: review.Unsure})
	b.run(engine.Request{Rules: review.Rules{AnalyzersOnly: true}})
	expect(t, b.run(engine.Request{}, late), review.Blocked, "pay.py:8 contested new")
}

func TestCallersPassInEarlierFindings(t *testing.T) {
	rec := payBench(t).run(engine.Request{Earlier: []review.Finding{{ID: "mine", Claim: byZero}}}, named("a"))
	if expect(t, rec, review.Blocked, "pay.py:8 confirmed still_present"); rec.Findings[0].ID != "mine" {
		t.Error(rec.Findings[0].ID)
	}
}

func TestFactsNeedNoVerifierAndEndWithTheirCause(t *testing.T) {
	b, r := payBench(t), named("a")
	req := engine.Request{Analyzers: analyzer.Builtin(func(string) string { return "" })}
	b.repo.Write("notes.txt", "<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n")
	expect(t, b.run(req, r), review.Blocked, "notes.txt:1 confirmed new")
	expect(t, b.run(req, r), review.Blocked, "notes.txt:1 confirmed still_present")
	b.repo.Write("notes.txt", "one\n")
	if expect(t, b.run(req, r), review.Clean, "notes.txt:1 resolved resolved"); len(r.asked(review.Verify)) > 0 {
		t.Error("a fact was sent to a verifier")
	}
}

var use = regexp.MustCompile(`\+(\d+)\|(use (key\d) in (\S+))`)

// searcher raises a use of a key where a search finds that key banned, anywhere in the head.
func searcher(ctx context.Context) *reviewer {
	r := named("searcher")
	r.find = func(job *worker.Job) (claims []review.Claim, _ error) {
		for _, m := range use.FindAllStringSubmatch(job.Prompt.Shared, -1) {
			args, _ := json.Marshal(map[string]string{"pattern": "ban " + m[3]})
			text, failed := job.Tools.Call(ctx, "search", args)
			if failed {
				return nil, fmt.Errorf("search: %s", text)
			}
			if n := strings.Count(text, "ban "+m[3]+" by"); n > 0 {
				title := fmt.Sprintf("%s is banned %d times", m[3], n)
				claims = append(claims, review.Claim{Location: review.Location{Path: m[4], Quote: m[2]}, Title: title, Body: title, Severity: review.High})
			}
		}
		return claims, nil
	}
	return r
}

func TestReuseRaisesWhatAFreshRunRaises(t *testing.T) {
	t.Parallel()
	files := []string{"a/one.txt", "m/two.txt", "z/three.txt"}
	base, head := map[string]string{"readme.txt": "hello\n"}, map[string]string{}
	for _, name := range files {
		head[name] = filler(11)
	}
	b, r := newBench(t, base, head), searcher(t.Context())
	raised := func(req engine.Request) (claims []string, usage review.Usage) {
		req.NoEvidence, req.Rules.NoVerify = true, true
		rec := b.run(req, r)
		candidates, err := b.store.Candidates(t.Context(), rec.Run.ID)
		must(t, err)
		for _, c := range candidates {
			claims = append(claims, c.Path+": "+c.Title)
		}
		slices.Sort(claims)
		return claims, rec.Run.Usage
	}
	// The cases are one long sequence of edits, so results from any earlier state may be reused.
	lines, reused, found := map[string][]string{}, 0, 0
	seeded.Check(t, func(rt *rapid.T) {
		name := rapid.SampledFrom(files).Draw(rt, "file")
		key := rapid.IntRange(0, 1).Draw(rt, "key")
		line := rapid.SampledFrom([]string{fmt.Sprintf("use key%d in %s\n", key, name), fmt.Sprintf("ban key%d by rule\n", key)}).Draw(rt, "line")
		if i := slices.Index(lines[name], line); i >= 0 {
			lines[name] = slices.Delete(lines[name], i, i+1)
		} else {
			lines[name] = append(lines[name], line)
		}
		b.repo.Write(name, head[name]+strings.Join(lines[name], ""))
		snap := b.freeze(nil)
		cached, usage := raised(engine.Request{Snapshot: snap})
		fresh, _ := raised(engine.Request{Snapshot: snap, NoCache: true})
		if !slices.Equal(cached, fresh) {
			rt.Fatalf("with reuse %q, afresh %q", cached, fresh)
		}
		reused, found = reused+usage.Reused, found+len(fresh)
	})
	if reused == 0 || found == 0 {
		t.Errorf("%d results reused and %d claims raised: the property was not put to the test", reused, found)
	}
}
