package api

import (
	"net/http"
	"testing"

	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/publish"
)

func TestAPullRequestGoesByItsNumberToTheOutbox(t *testing.T) {
	fake := fakeforge.Start(t, forge.GitHub)
	w := newWorld(t, append(withPanel(t, model.Options{}), fake.Env()...)...)
	fake.Open(w.repo.Dir, "main", "change")
	w.repo.Git("remote", "add", "origin", fake.URL+"/"+fakeforge.Repository+".git")
	call := func(who Client, name string, in fields) (out publish.Outbox, status int) {
		if err := who.Call(t.Context(), name, in, &out); err != nil {
			return out, Problem(err).Status
		}
		return out, http.StatusOK
	}
	ok(t, w.person.Call(t.Context(), "start_review", fields{"pull_request": 1, "wait": 60}, &fields{}))

	preview, _ := call(w.agent, "get_outbox", fields{"review_id": "1", "all": true})
	equal(t, "comments in the preview", len(preview.Comments), 1)
	permalink := fake.URL + "/acme/shop/blob/" + preview.Head + "/stock.go#L3"
	contains(t, preview.Summary, permalink)
	var listed FindingPage
	var detail FindingDetail
	ok(t, w.agent.Call(t.Context(), "list_findings", fields{"review_id": "1", "blocks": true}, &listed))
	ok(t, w.agent.Call(t.Context(), "get_finding", fields{"finding_id": listed.Findings[0].ID}, &detail))
	equal(t, "the link in a list", listed.Findings[0].Permalink, permalink)
	equal(t, "the link of one finding", detail.Permalink, permalink)
	_, status := call(w.agent, "publish_outbox", fields{"review_id": "1", "event": "approve"})
	equal(t, "an agent's approval", status, http.StatusForbidden)
	_, status = call(w.person, "publish_outbox", fields{"review_id": "1", "digest": preview.Digest})
	equal(t, "another outbox than the preview", status, http.StatusConflict)
	equal(t, "comments so far", len(fake.Comments()), 0)

	call(w.person, "publish_outbox", fields{"review_id": "1", "all": true, "event": "request_changes", "digest": preview.Digest})
	posted := fake.Comments()
	equal(t, "the review", posted[0].Event, "request_changes")
	contains(t, posted[1].Body, preview.Comments[0].Body)
	contains(t, posted[2].Body, preview.Summary)

	w.repo.Commit("Move on")
	_, status = call(w.person, "publish_outbox", fields{"review_id": "1"})
	equal(t, "a moved head", status, http.StatusConflict)
}
