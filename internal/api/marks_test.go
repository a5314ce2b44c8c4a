package api

import (
	"fmt"
	"net/http"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// marked restates the rules of marks, apart from the code that keeps them.
type marked struct {
	dismissed bool
	post      review.PostState
	followUp  review.FollowUp
}

func (s marked) after(m Marking, reviewerOnly bool) (_ marked, declined bool) {
	before := s
	s.dismissed = m.Dismiss != "" || s.dismissed && !m.Undismiss
	if m.Post == review.Staged && (s.dismissed || s.post == review.Posted || reviewerOnly && m.Note == "") {
		return before, true
	}
	if m.Post != "" {
		s.post = m.Post
	}
	if (m.Post == review.Staged || m.Post == review.Posted) && s.followUp == review.Wanted {
		s.followUp = review.FollowUpNone
	}
	if m.FollowUp != "" {
		s.followUp = m.FollowUp
	}
	if (m.Dismiss != "" || m.FollowUp == review.Wanted) && s.post == review.Staged {
		s.post = review.Held
	}
	return s, false
}

func conflicting(m Marking) bool {
	return m == Marking{Note: m.Note} || m.Dismiss != "" && (m.Undismiss || m.Post == review.Staged) ||
		m.FollowUp == review.Wanted && (m.Post == review.Staged || m.Post == review.Posted)
}

func drawMarking(t *rapid.T) Marking {
	m := Marking{
		Dismiss:   rapid.SampledFrom([]review.Dismissal{"", "", "", review.Waived, review.FixedVerified}).Draw(t, "dismiss"),
		Undismiss: rapid.SampledFrom([]bool{false, false, true}).Draw(t, "undismiss"),
		Post:      rapid.SampledFrom([]review.PostState{"", review.Staged, review.Held, review.Posted}).Draw(t, "post"),
		FollowUp:  rapid.SampledFrom([]review.FollowUp{"", "", review.Wanted, review.FollowUpNone, review.Ticketed}).Draw(t, "follow_up"),
		Note:      rapid.SampledFrom([]string{"", "because"}).Draw(t, "note"),
	}
	if m.Post == review.Posted {
		m.PostURL = "https://forge.example/1"
	}
	if m.FollowUp == review.Ticketed {
		m.TicketURL = "https://tracker.example/1"
	}
	return m
}

func TestMarkRulesHoldUnderRandomOperations(t *testing.T) {
	ctx, ada := t.Context(), Caller{Name: "ada", Rights: Everything()}
	st := must(store.Open(ctx, store.Options{Dir: t.TempDir()}))
	defer st.Close()
	server := New(Options{Store: st})
	seeded.Check(t, func(t *rapid.T) {
		r := &review.Record{Run: review.Run{State: review.Finished, Rules: review.Rules{FailOn: review.High}}}
		r.Review = must(st.EnsureReview(ctx, review.Repository{ID: "repo"}, review.Review{ID: store.NewID()}))
		ids, want := []string{"a", "b", "private"}, map[string]marked{}
		for i, audience := range []review.Audience{"", review.ForAuthor, review.ForReviewer} {
			r.Findings = append(r.Findings, review.Finding{ID: ids[i], Claim: review.Claim{Severity: review.High}, Curation: review.Curation{Audience: audience}})
			want[ids[i]] = marked{post: review.Held, followUp: review.FollowUpNone}
		}
		runID, _, err := st.CreateRun(ctx, r)
		in := RunOrReview{RunID: must(runID, err)}
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			m, chosen := drawMarking(t), rapid.SliceOfNDistinct(rapid.SampledFrom(ids), 1, 3, rapid.ID).Draw(t, "findings")
			got, err := Do[Marked](ctx, server, ada, "mark_findings", BulkMarking{in, chosen, m})
			if (err != nil) != conflicting(m) || err != nil && Problem(err).Status != http.StatusBadRequest {
				t.Fatalf("%+v gave %v", m, err)
			}
			var declined, wantDeclined []string
			for _, d := range got.Declined {
				declined = append(declined, d.FindingID)
			}
			for _, id := range chosen {
				if next, refused := want[id].after(m, id == "private"); err == nil && refused {
					wantDeclined = append(wantDeclined, id)
				} else if err == nil {
					want[id] = next
				}
			}
			if fmt.Sprint(declined) != fmt.Sprint(wantDeclined) {
				t.Fatalf("%+v declined %v, want %v", m, got.Declined, wantDeclined)
			}
			for _, f := range must(Do[FindingPage](ctx, server, ada, "list_findings", in)).Findings {
				state := marked{f.Status == review.Dismissed, f.Triage.Post, f.Triage.FollowUp}
				staged := state.post == review.Staged
				if state != want[f.ID] || f.Blocks == state.dismissed || staged && (state.dismissed || state.followUp == review.Wanted) {
					t.Fatalf("after %+v, %s is %+v, want %+v", m, f.ID, state, want[f.ID])
				}
				if mark := f.Triage.PostMark; state.post != review.Held && (mark.By != "ada" || mark.At.IsZero()) {
					t.Fatalf("the mark on %s does not say who and when: %+v", f.ID, mark)
				}
			}
		}
	})
}

func TestMarks(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	on := func(f ShownFinding, m fields) fields { m["finding_id"] = f.ID; return m }
	w.refused(w.person, "mark_finding", on(k.sharedMap, fields{"post": "staged"}), 409, "give a reason")
	call[ShownFinding](w, w.person, "mark_finding", on(k.sharedMap, fields{"post": "staged", "note": "The author asked."}))
	equal(t, "logged", call[FindingDetail](w, w.agent, "get_finding", FindingName{k.sharedMap.ID}).Marks[0].Note, "The author asked.")
	w.refused(w.person, "mark_finding", on(k.discount, fields{"post": "posted"}), 400, "post_url")
	w.refused(w.person, "mark_finding", on(k.discount, fields{"post": "posted", "post_url": "javascript:alert(1)"}), 400, "http")

	bulk := call[Marked](w, w.agent, "mark_findings", fields{"review_id": "change", "finding_ids": []string{"GENERAL-1", "GENERAL-2", "X"}, "dismiss": "waived"})
	contains(t, fmt.Sprint(bulk.Declined), `no finding "X"`, "does not overwrite a person's mark")
	equal(t, "dismissed by", []any{len(bulk.Findings), bulk.Findings[0].Triage.Dismissed.By, bulk.Findings[0].Triage.Dismissed.Agent}, []any{1, "bot", true})
	w.refused(w.agent, "update_finding", on(k.sharedMap, fields{"merged_into": "GENERAL-1"}), 409, "dismissed")
	posted := call[ShownFinding](w, w.agent, "mark_finding", on(k.sharedMap, fields{"post": "posted", "post_url": "https://forge.example/c/1"}))
	equal(t, "an agent records a fact", posted.Triage.PostMark.URL, "https://forge.example/c/1")
}
