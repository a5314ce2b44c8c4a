package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Decide derives the findings' statuses and the run's coverage, usage, summary
// and verdict. Nothing else sets a verdict.
func (r *Record) Decide() {
	run := &r.Run
	unmergeStrays(r.Findings)
	Derive(r.Findings, run.Rules)
	run.Coverage = r.coverage()
	run.Usage = run.Answers
	for _, a := range r.Assignments {
		run.Usage.Add(a.Usage)
	}
	run.Counts = r.counts()
	run.Summary = r.summary()

	var causes []string
	run.Gaps, causes = r.gaps()
	run.Waiver = r.waiver()
	run.Reasons = []string{}
	if run.Counts.Blocking > 0 {
		run.Reasons = append(run.Reasons, fmt.Sprintf("%s at or above %s", Count(run.Counts.Blocking, "open finding"), run.Rules.FailOn))
	}
	switch {
	case len(run.Gaps) > 0 && run.Waiver == nil:
		run.Verdict, run.Reasons = Incomplete, append(causes, run.Reasons...)
		return
	case run.Counts.Blocking > 0:
		run.Verdict = Blocked
	case run.Counts.Open == 0 && len(r.Plan.Files) == 0:
		run.Verdict, run.Reasons = OutOfScope, []string{"not reviewed: the change is empty"}
	case run.Counts.Open == 0 && len(r.Plan.Files) == len(run.Coverage.Excluded):
		run.Verdict, run.Reasons = OutOfScope, []string{"not reviewed: every changed file is excluded"}
	default:
		run.Verdict, run.Reasons = Clean, r.grounds()
	}
	if run.Rules.AnalyzersOnly && run.Verdict != OutOfScope {
		run.Reasons = append(run.Reasons, "only the analyzers ran; no model read the change")
	}
	if w := run.Waiver; w != nil {
		run.Reasons = append(run.Reasons, fmt.Sprintf("incomplete, waived by %s (%s): %s", w.By, w.Note, strings.Join(causes, "; ")))
	}
}

// Readers lists, by shard, who completed the lens that covers its hunks.
func (r *Record) Readers() map[string][]string {
	readers := map[string][]string{}
	for _, a := range r.Assignments {
		if a.Status != Complete || !r.covers(a) {
			continue
		}
		for _, shard := range r.shardsOf(a) {
			if !slices.Contains(readers[shard], a.Reviewer) {
				readers[shard] = append(readers[shard], a.Reviewer)
			}
		}
	}
	return readers
}

func (r *Record) covers(a Assignment) bool {
	return a.Kind == Find && a.Reviewer != Builtin && a.Reviewer != Person && (a.Lens == Generalist || r.Run.Rules.ChosenLenses)
}

func (r *Record) shardsOf(a Assignment) []string {
	if a.Shard != "" {
		return []string{a.Shard}
	}
	all := make([]string, len(r.Plan.Shards))
	for i, s := range r.Plan.Shards {
		all[i] = s.ID
	}
	return all
}

func (r *Record) coverage() Coverage {
	c := Coverage{Hunks: len(r.Plan.Ledger), Gaps: []Gap{}, Excluded: []Exclusion{}}
	for _, f := range r.Plan.Files {
		if f.Excluded != "" {
			c.Excluded = append(c.Excluded, Exclusion{f.Path, f.Excluded})
		}
	}
	readers, why := r.Readers(), map[string]string{}
	for _, a := range r.Assignments {
		if a.Status != Complete && r.covers(a) {
			why[a.Shard] = cmp.Or(a.Reason, "not finished")
		}
	}
	// Choosing lenses excuses hunks that none of them applies to, not those that an agent passed over.
	excused := r.Run.Rules.AnalyzersOnly || r.Run.Rules.ChosenLenses
	for _, a := range r.Assignments {
		if a.Status == Skipped && a.Reviewer == Outside && a.Owner != "" && r.covers(a) {
			excused, why[a.Shard] = false, a.Reason
		}
	}
	for _, h := range r.Plan.Ledger {
		switch {
		case len(readers[h.Shard]) > 0:
			c.Reviewed++
		case !excused:
			c.Gaps = append(c.Gaps, Gap{h.Path, h.Start, h.End, cmp.Or(why[h.Shard], why[""], "no model is set up")})
		}
	}
	return c
}

func (r *Record) counts() Counts {
	c := Counts{ByStatus: map[Status]int{}}
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.MergedInto != "" {
			continue
		}
		c.ByStatus[f.Status]++
		if f.Status.Open() && !f.OutOfScope {
			c.Open++
		}
		if f.Blocks {
			c.Blocking++
		}
		if f.Status == Dismissed && !f.Carried {
			c.Suppressed++
		}
	}
	return c
}

// gaps returns the lasting names of what makes the run incomplete, and the
// same in words with their causes.
func (r *Record) gaps() (names, causes []string) {
	if r.Run.State != Finished {
		names = append(names, "the run did not finish")
		causes = append(causes, map[State]string{Underway: "the run has not finished", Interrupted: "the run was interrupted"}[r.Run.State])
	}
	type failure struct{ reviewer, reason string }
	var order []failure
	lost := map[failure]int{}
	for _, a := range r.Assignments {
		if a.Status == Complete || a.Status == Skipped {
			continue
		}
		names = append(names, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s", a.Reviewer, a.Kind, a.Lens, a.Shard)), " "))
		f := failure{a.Reviewer, cmp.Or(a.Reason, "not finished")}
		if lost[f]++; lost[f] == 1 {
			order = append(order, f)
		}
	}
	for _, f := range order {
		causes = append(causes, fmt.Sprintf("%s, %s: %s", f.reviewer, Count(lost[f], "assignment"), f.reason))
	}
	owed := 0
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Owed && f.Status != Dismissed {
			names = append(names, "no ruling on "+f.ID)
			owed++
		}
	}
	if owed > 0 {
		causes = append(causes, Count(owed, "finding")+" got no ruling")
	}
	c := r.Run.Coverage
	for _, g := range c.Gaps {
		names = append(names, "no model read "+g.Path)
	}
	if len(c.Gaps) > 0 {
		cause := fmt.Sprintf("%d of %s reached no model", len(c.Gaps), Count(c.Hunks, "hunk"))
		if len(order) == 0 {
			cause += ": " + c.Gaps[0].Reason
		}
		causes = append(causes, cause)
	}
	slices.Sort(names)
	return slices.Compact(names), causes
}

// waiver finds the latest waiver that accepts every gap of a finished run.
func (r *Record) waiver() *Waiver {
	if len(r.Run.Gaps) == 0 || r.Run.State == Underway {
		return nil
	}
	for _, w := range slices.Backward(r.Review.Waivers) {
		unnamed := func(gap string) bool { return w.Gaps != nil && !slices.Contains(w.Gaps, gap) }
		if w.Head == r.Run.Snapshot.Head && !slices.ContainsFunc(r.Run.Gaps, unnamed) {
			return &w
		}
	}
	return nil
}

// grounds names what a clean verdict rests on.
func (r *Record) grounds() []string {
	run := &r.Run
	grounds := []string{fmt.Sprintf("no open finding at or above %s", run.Rules.FailOn)}
	if run.Rules.FailOn == None {
		grounds[0] = "fail_on is none, so no finding blocks"
	}
	var readers []string
	for _, names := range r.Readers() {
		readers = append(readers, names...)
	}
	slices.Sort(readers)
	switch {
	case len(readers) > 0:
		grounds = append(grounds, fmt.Sprintf("%d of %s read by %s",
			run.Coverage.Reviewed, Count(run.Coverage.Hunks, "hunk"), strings.Join(slices.Compact(readers), ", ")))
	case run.Coverage.Hunks == 0:
		grounds = append(grounds, "no changed line needed a model")
	case run.Rules.ChosenLenses && !run.Rules.AnalyzersOnly:
		grounds = append(grounds, "no chosen lens applies; no model read the change")
	}
	if run.Rules.ChosenLenses && len(readers) > 0 {
		grounds = append(grounds, "only the chosen lenses ran")
	}
	if run.Rules.NoVerify {
		grounds = append(grounds, "verification was off")
	}
	return grounds
}

func (r *Record) summary() string {
	var parts []string
	total := 0
	for _, s := range Statuses() {
		if n := r.Run.Counts.ByStatus[s]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(s), "_", "-")))
			total += n
		}
	}
	if total == 0 {
		return "No findings."
	}
	return fmt.Sprintf("%s: %s; %d blocking.", Count(total, "finding"), strings.Join(parts, ", "), r.Run.Counts.Blocking)
}

// Count words a number of things: "1 hunk", "2 hunks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
