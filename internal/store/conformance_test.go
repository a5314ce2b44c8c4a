package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/postgres"
	"github.com/tribunal-review/tribunal/internal/review"
)

// conformance is what both databases must do. Each case gets an empty one.
var conformance = map[string]func(*testing.T, Options){
	"records":    testRecords,
	"keys":       testKeys,
	"leases":     testLeases,
	"candidates": testCandidates,
	"shards":     testShards,
	"marks":      testMarks,
	"filters":    testFilters,
	"blobs":      testBlobs,
	"prune":      testPrune,
	"events":     testEvents,
	"items":      testItems,
	"stats":      testStats,
	"newer":      testNewer,
}

func TestSQLite(t *testing.T) {
	for name, test := range conformance {
		t.Run(name, func(t *testing.T) { test(t, Options{Dir: t.TempDir() + "/state ?#%"}) })
	}
}

func TestRealPostgreSQL(t *testing.T) {
	server := postgres.Start(t)
	for name, test := range conformance {
		t.Run(name, func(t *testing.T) { test(t, Options{URL: server.Database()}) })
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func testRecords(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	odd := finding("f1", review.High, "NUL \x00 and ? and '")
	odd.Path = "caf\x00é.go"
	for i := range 100 {
		odd.Path += review.Hash(fmt.Sprint(i))
	}
	made := addRun(t, s, "v", odd, finding("f2", review.Low, "nit"))
	read := must(open(t, o).Record(ctx, made.Run.ID))
	equal(t, "record", must(encode(read)), must(encode(made)))
	equal(t, "verdict", read.Run.Verdict, review.Blocked)

	refusal := errors.New("no")
	_, err := s.Amend(ctx, made.Run.ID, func(r *review.Record) error { r.Findings = nil; return refusal })
	is(t, err, refusal)
	must(s.Amend(ctx, made.Run.ID, func(r *review.Record) error { r.Findings = r.Findings[1:]; return nil }))
	equal(t, "findings", ids(must(s.Record(ctx, made.Run.ID)).Findings), []string{"f2"})
	equal(t, "stored verdict", must(s.Run(ctx, made.Run.ID)).Verdict, review.Clean)

	addPending(t, s, made.Run.ID)
	equal(t, "with a gap", must(s.Run(ctx, made.Run.ID)).Verdict, review.Incomplete)
	equal(t, "waived", must(s.Waive(ctx, made.Run.ID, review.Waiver{Note: "outage"})).Run.Verdict, review.Clean)
	equal(t, "waivers kept", len(addRun(t, s, "v").Review.Waivers), 1)

	_, err = s.Record(ctx, "absent")
	is(t, err, ErrNotFound)
	_, err = s.EnsureReview(ctx, review.Repository{ID: "other"}, review.Review{ID: "v"})
	is(t, err, ErrConflict)
}

// race runs fn at once in many goroutines, spread over two stores opened at once.
func race(t *testing.T, o Options, n int, fn func(s *Store, i int)) {
	var stores [2]*Store
	var group sync.WaitGroup
	for i := range stores {
		group.Go(func() { stores[i] = open(t, o) })
	}
	group.Wait()
	for i := range n {
		group.Go(func() { fn(stores[i%2], i) })
	}
	group.Wait()
}

func testKeys(t *testing.T, o Options) {
	var created atomic.Int32
	got := make([]string, 10)
	race(t, o, len(got), func(s *Store, i int) {
		v := must(s.EnsureReview(t.Context(), review.Repository{ID: "repo"}, review.Review{ID: "v"}))
		id, isNew, err := s.CreateRun(t.Context(), &review.Record{Review: v, Run: review.Run{Key: "once"}})
		if got[i] = must(id, err); isNew {
			created.Add(1)
		}
	})
	equal(t, "runs created", created.Load(), int32(1))
	equal(t, "distinct ids", len(slices.Compact(got)), 1)
}

func testLeases(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	runID := addRun(t, s, "v").Run.ID
	contested := addPending(t, s, runID)
	var winners atomic.Int32
	race(t, o, 50, func(s *Store, i int) {
		if _, err := s.Claim(ctx, contested.ID, fmt.Sprint("agent", i), time.Hour); err == nil {
			winners.Add(1)
		} else {
			is(t, err, ErrConflict)
		}
	})
	equal(t, "winners", winners.Load(), int32(1))

	id := addPending(t, s, runID).ID
	slow := must(s.Claim(ctx, id, "slow", -time.Second))
	quick := must(s.Claim(ctx, id, "quick", -time.Second))
	check(t, s.Renew(ctx, "quick", time.Hour))
	_, err := s.Claim(ctx, id, "slow", time.Hour)
	is(t, err, ErrConflict)
	slow.Status, quick.Status = review.Complete, review.Complete
	is(t, s.Finish(ctx, Finished{Assignment: slow}), ErrConflict)
	check(t, s.Finish(ctx, Finished{Assignment: quick, Trace: &review.Trace{Raw: "raw"}, Results: map[string]review.Result{"k": {Model: "m"}}}))
	_, err = s.Claim(ctx, id, "quick", time.Hour)
	is(t, err, ErrConflict)
	equal(t, "trace", must(s.Trace(ctx, id)).Raw, "raw")
	equal(t, "results", must(s.Results(ctx, "k")), []review.Result{{Model: "m"}})
}

func testCandidates(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	r := addRun(t, s, "v")
	a := r.Assignments[0]
	check(t, s.Finish(ctx, Finished{Assignment: a, Candidates: []review.Candidate{{Index: 1}, {Index: 2}, {Index: 3}}}))
	check(t, s.AmendCandidates(ctx, a.ID, func(_ *review.Assignment, have []review.Candidate) ([]review.Candidate, error) {
		equal(t, "shown", len(have), 3)
		return []review.Candidate{{Index: 1, Fact: true}, {Index: 2, Withdrawn: true}}, nil
	}))
	equal(t, "current", must(s.Candidates(ctx, r.Run.ID)),
		[]review.Candidate{{AssignmentID: a.ID, Index: 1, Fact: true}, {AssignmentID: a.ID, Index: 3}})
	equal(t, "on record", len(must(s.CandidateLog(ctx, r.Run.ID, a.ID))), 5)
}

func testShards(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	other := finding("other", review.Low, "elsewhere")
	other.Shard = "s2"
	runID := addRun(t, s, "v", other).Run.ID
	race(t, o, 10, func(s *Store, i int) {
		must(s.AmendShard(ctx, runID, "s1", func(have []review.Finding) ([]review.Finding, []review.Assignment, error) {
			return append(have, finding(fmt.Sprint("f", i), review.High, "t")), []review.Assignment{{ID: "verify", Kind: review.Verify}}, nil
		}))
	})
	r := must(s.Record(ctx, runID))
	equal(t, "findings and assignments", []int{len(r.Findings), r.Run.Counts.Blocking, len(r.Assignments)}, []int{11, 10, 2})
}

func testMarks(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	private := finding("private", review.Low, "t")
	private.Audience = review.ForReviewer
	all := []review.Finding{finding("waived", review.High, "t"), finding("fixed", review.High, "t"), private}
	earlier, latest := addRun(t, s, "v", slices.Clone(all)...), addRun(t, s, "v", slices.Clone(all)...)
	declined := must(s.Mark(ctx, "v", []review.Mark{
		{FindingID: "waived", Action: review.Dismiss, Reason: review.Waived},
		{FindingID: "fixed", Action: review.Dismiss, Reason: review.FixedVerified},
		{FindingID: "private", Action: review.Stage},
		{FindingID: "absent", Action: review.Stage},
	}))
	equal(t, "declined", []bool{len(declined) == 2, declined["private"] != "", declined["absent"] != ""}, []bool{true, true, true})
	equal(t, "verdict", must(s.Run(ctx, latest.Run.ID)).Verdict, review.Clean)
	equal(t, "staging a dismissed one", len(must(s.Mark(ctx, "v", []review.Mark{{FindingID: "waived", Action: review.Stage}}))), 1)

	dismissed, _, err := s.Findings(ctx, FindingFilter{RunID: earlier.Run.ID, Dismissed: new(true)})
	equal(t, "in the earlier run", ids(must(dismissed, err)), []string{"waived"})
	known := must(s.Known(ctx, "v", ""))
	equal(t, "known", ids(known), []string{"fixed", "private", "waived"})
	equal(t, "as a new run sees them", []any{known[0].Status, known[0].RunID}, []any{review.Unverified, latest.Run.ID})
	equal(t, "up to a run", must(s.Known(ctx, "v", earlier.Run.ID))[0].RunID, earlier.Run.ID)
	equal(t, "next run", addRun(t, s, "v", all...).Run.Counts.Blocking, 1)
	equal(t, "history", len(must(s.History(ctx, "v", "fixed"))), 3)
}

func testFilters(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	addRun(t, s, "v", finding("old", review.High, "Leaking handle"))
	addRun(t, s, "w", finding("w1", review.Low, "Leak elsewhere"))
	r := addRun(t, s, "v")
	a := r.Assignments[0].ID
	must(s.Amend(ctx, r.Run.ID, func(r *review.Record) error {
		r.Assignments[0].Report = "Checked the mutex."
		r.Findings = []review.Finding{
			finding("f1", review.Critical, "Leaking file_handle"), finding("f2", review.Medium, "Slow query in Übersicht"),
			finding("f3", review.Low, "Typo"), finding("f4", review.Low, "Typo again"),
		}
		r.Findings[0].Section, r.Findings[2].Blocking, r.Findings[3].MergedInto = "blockers", true, "f3"
		r.Findings[1].Candidates = []review.Candidate{{AssignmentID: a, Source: review.Source{Lens: "security"}}}
		return nil
	}))
	for want, filters := range map[string][]FindingFilter{
		"[f1 f2 f3] 3": {{}, {Anchors: []review.AnchorState{review.Active}}, {Posts: []review.PostState{review.Held}}},
		"[f1] 1":       {{Text: "LEAKS"}, {Text: "handle leak"}, {Blocks: new(true)}, {Promoted: new(true)}, {Sections: []string{"blockers"}}},
		"[f2] 1":       {{Prefix: "F2"}, {IDs: []string{"f2", "f9"}}, {Text: "mutex"}, {Text: "queries"}, {Text: "übers"}, {Lenses: []string{"security"}}, {Assignments: []string{a}}},
		"[f3] 1":       {{Blocking: new(true)}, {Severities: []review.Severity{review.Low}}, {Text: `"typo*`}},
		"[f3 f4] 2":    {{Text: "typo", Merged: true}},
		"[f2] 3":       {{Limit: 1, Offset: 1}},
		"[] 3":         {{Limit: 1, Offset: 9}},
		"[] 0":         {{Prefix: "%"}, {Text: "leak typo"}, {Text: "'; --"}, {Text: "a OR NEAR( & !"}, {Dismissed: new(true)}},
	} {
		for _, filter := range filters {
			filter.ReviewID = "v"
			findings, total, err := s.Findings(ctx, filter)
			equal(t, fmt.Sprintf("%+v", filter), fmt.Sprint(ids(must(findings, err)), total), want)
		}
	}

	// Another process changes words that this one has in memory.
	other, runID := open(t, o), must(s.Locate(ctx, KindReview, "v")).RunID
	must(s.Record(ctx, runID)).Findings[0].Title = "A caller's own copy"
	equal(t, "title", must(s.Record(ctx, runID)).Findings[0].Title != "A caller's own copy", true)
	must(other.Amend(ctx, runID, func(r *review.Record) error {
		r.Findings[0].Title, r.Assignments[0].Report = "Gone", "A leak."
		return nil
	}))
	equal(t, "title, after a change", must(s.Record(ctx, runID)).Findings[0].Title, "Gone")
	for text, want := range map[string]string{"leak": "[f2]", "gone": "[f1]", "mutex": "[]", "typo": "[f3]"} {
		findings, _, err := s.Findings(ctx, FindingFilter{RunID: runID, Text: text})
		equal(t, text+", after a change", fmt.Sprint(ids(must(findings, err))), want)
	}
}

func testBlobs(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	runID := addRun(t, s, "v").Run.ID
	check(t, s.PutBlobs(ctx, runID, map[string][]byte{"a": {0, 0xff}, "empty": nil}))
	equal(t, "missing", must(s.MissingBlobs(ctx, runID, []string{"b", "a", "b", "empty"})), []string{"b"})
	equal(t, "content", must(s.Blob(ctx, "a")), []byte{0, 0xff})
	equal(t, "empty", len(must(s.Blob(ctx, "empty"))), 0)
	_, err := s.Blob(ctx, "b")
	is(t, err, ErrNotFound)
}

func testPrune(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	absent := func(id string) review.Finding {
		f := finding(id, review.High, "t")
		f.Ruling = &review.Ruling{Ruling: review.Absent}
		return f
	}
	stillOpen := finding("open", review.High, "t")
	stillOpen.Blob = "cited"
	oldest := addRun(t, s, "v", stillOpen, absent("marked"), absent("rejected"), finding("closed", review.High, "t"))
	addRun(t, s, "v", absent("closed"))
	latest := addRun(t, s, "v")
	must(s.Mark(ctx, "v", []review.Mark{{FindingID: "marked", Action: review.Want}}))
	check(t, s.PutBlobs(ctx, oldest.Run.ID, map[string][]byte{"cited": {1}, "shared": {2}, "orphan": {3}}))
	must(s.MissingBlobs(ctx, latest.Run.ID, []string{"shared"}))
	check(t, s.Finish(ctx, Finished{Assignment: oldest.Assignments[0], Results: map[string]review.Result{"old": {}, "reused": {}}}))
	check(t, s.Finish(ctx, Finished{Assignment: latest.Assignments[0], Results: map[string]review.Result{"reused": {}}}))

	equal(t, "pruned", must(s.Prune(ctx, 0)), Pruned{Runs: 2, Findings: 3, Results: 2, Blobs: 1})
	equal(t, "runs", must(s.Runs(ctx, RunFilter{RepositoryID: "repo"}))[0].ID, latest.Run.ID)
	equal(t, "findings", ids(must(s.Known(ctx, "v", ""))), []string{"open", "marked"})
	equal(t, "mark", must(s.Finding(ctx, "marked")).Triage.FollowUp, review.Wanted)
	equal(t, "blobs", must(s.MissingBlobs(ctx, latest.Run.ID, []string{"cited", "shared", "orphan"})), []string{"orphan"})
	equal(t, "results", []int{len(must(s.Results(ctx, "old"))), len(must(s.Results(ctx, "reused")))}, []int{0, 1})
}

func testEvents(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	const writers = 20
	var group sync.WaitGroup
	group.Go(func() { race(t, o, writers, func(s *Store, i int) { addRun(t, s, fmt.Sprint("v", i)) }) })
	defer group.Wait()
	var cursor int64
	for runs := 0; runs < writers; {
		for _, e := range must(s.AwaitEvents(ctx, cursor, 7)) {
			if cursor++; e.ID != cursor || e.RepositoryID != "repo" {
				t.Fatalf("event %d is %+v", cursor, e)
			}
			if e.Kind == KindRun {
				runs++
			}
		}
	}
	equal(t, "latest", must(s.LatestEvent(ctx)), cursor)
}

func testItems(t *testing.T, o Options) {
	type counter struct {
		Item
		N int
	}
	s, ctx := open(t, o), t.Context()
	addRun(t, s, "v")
	made := counter{Item: Item{State: "open"}}
	check(t, s.Change(ctx, "v", func(w Writer) error { return w.Put(KindNote, &made) }))
	race(t, o, 20, func(s *Store, _ int) {
		check(t, s.Change(ctx, "v", func(w Writer) error {
			c := must(ReadItem[counter](ctx, s, KindNote, "v", made.ID))
			c.N++
			return w.Put(KindNote, &c)
		}))
	})
	filter := ItemFilter{Kind: KindNote, ReviewID: "v", States: []string{"open"}}
	equal(t, "increments", must(Items[counter](ctx, s, filter))[0].N, 20)
	equal(t, "place", must(s.Locate(ctx, KindNote, made.ID)), Place{RepositoryID: "repo", ReviewID: "v"})
	check(t, s.Change(ctx, "v", func(w Writer) error { return w.Delete(KindNote, made.Item) }))
	equal(t, "after deleting", len(must(Items[counter](ctx, s, filter))), 0)

	for _, wait := range []time.Duration{time.Hour, -time.Hour} {
		check(t, s.Listen(ctx, "agent", "v", time.Now().Add(wait)))
		equal(t, "listening", must(s.Listening(ctx, "v")), wait > 0)
	}
}

func testNewer(t *testing.T, o Options) {
	s := open(t, o)
	check(t, s.write(t.Context(), func(t *tx) error { return t.exec(`UPDATE schema_version SET version = 999`) }))
	_, err := Open(t.Context(), o)
	is(t, err, ErrNewer)
	equal(t, "version", must(value[int](s.look(t.Context()), `SELECT version FROM schema_version`)), 999)
}
