package web

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/api"
)

func TestPagesShowAReview(t *testing.T) {
	w, _ := newPullRequest(t, nil)
	r := w.furnish(fields{"pull_request": 1})
	home, partial, injection := reviewPath(r.Review.ID), titled(r, "Partial refunds").ID, titled(r, "SQL text").ID
	for path, parts := range map[string][]string{
		"/":                                    {"Refund part of a charge", "blocked"},
		home:                                   {"Request changes: refunds", "Blockers", "Rejected", "Resolved", "F1"},
		home + "?group=fix":                    {"Make retries safe", "In no fix group", "!Blockers <span"},
		home + "?severity=low,medium":          {"loses a cent", "!Partial refunds"},
		home + "?lens=general&lens=intent":     {`name="lens" value="general" checked`, `name="lens" value="intent" checked`},
		home + "?severity=dire":                {"That filter is not valid"},
		home + "?text=zebra":                   {"No finding matches"},
		home + "?run=" + r.Run.Previous:        {"This is an earlier run"},
		home + "/finding?finding=" + partial:   {"but no line reads it", "openai/gpt-5 · general", "staged it", "Run 1", "What the author would get", "no caller does"},
		home + "/finding?finding=" + injection: {"resolved", "It takes parameters now."},
		home + "/diff":                         {"read by ", `<i class="k">func</i>`, "The admin page calls this too.", "Can the amount be negative", "!type</i> Charge"},
		home + "/diff?since=" + r.Run.Previous: {"1 file", "shop = ? AND", "!gateway."},
		home + "/file?path=payments/refund.go&show=1-20&show=46-65": {"type</i> Charge", "Since</i>", "Show 4 unchanged lines", "!Show more"},
		home + "/messages":                      {"already handled?", "No agent is listening"},
		home + "/outbox":                        {"Harden refunds", `class="inside"`, "add up to"},
		home + "/preview?event=request_changes": {"2 inline comments", "suggestion", "Commit status failure"},
		home + "/run":                           {"takes an amount", "Refund part of an order", "reached a model"},
		"/stats":                                {"openai/gpt-5", "general"},
	} {
		expect(t, w.page(http.StatusOK, path), parts...)
	}
	for path, want := range map[string]string{
		"/findings/" + partial:    home + "?finding=" + partial,
		"/runs/" + r.Run.Previous: home + "/run?run=" + r.Run.Previous,
	} {
		if answer, _ := w.send(http.MethodGet, path, "", "Authorization", "Bearer "+token); answer.Header.Get("Location") != want {
			t.Errorf("%s leads to %q", path, answer.Header.Get("Location"))
		}
	}
	for _, path := range []string{"/nowhere", "/reviews/none", "/findings/none", home + "?run=none", home + "/file?path=none"} {
		expect(t, w.page(http.StatusNotFound, path), "Go to the reviews")
	}
	expect(t, w.page(http.StatusBadRequest, home+"/diff?since=none"), "the review has no run")

	w.Authenticator = func(*http.Request) (api.Caller, error) {
		return api.Caller{Name: "reader", Rights: api.Rights{r.Review.RepositoryID: api.Read}}, nil
	}
	expect(t, w.page(http.StatusOK, home), "Partial refunds", "!data-mark=", "!Start a review <kbd>")
	w.Authenticator = func(*http.Request) (api.Caller, error) {
		return api.Caller{Name: "neighbour", Rights: api.Rights{"other": api.Admin}}, nil
	}
	expect(t, w.page(http.StatusForbidden, home), "!Partial refunds")
	expect(t, w.page(http.StatusOK, "/"), "!shop")
}

func TestEveryFilterOfTheAPIHasAControl(t *testing.T) {
	w := newShop(t)
	page := w.page(http.StatusOK, reviewPath(w.review(fields{}).Review.ID))
	page = page[strings.Index(page, `id="filters"`):strings.Index(page, `id="triage"`)]
	for field := range reflect.TypeFor[api.FindingQuery]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !slices.Contains([]string{"", "repository_id", "full"}, name) && !strings.Contains(page, ` name="`+name+`"`) {
			t.Errorf("no control sets %s", name)
		}
	}
}

func TestScriptStaysTextUnderAStrictPolicy(t *testing.T) {
	w, r := hostile(t)
	home := reviewPath(r.Review.ID)
	for _, path := range []string{"/", home, home + "?group=fix", home + "/diff", home + "/diff?view=split", home + "/messages", home + "/outbox", home + "/run"} {
		answer, page := w.send(http.MethodGet, path, "", "Authorization", "Bearer "+token)
		expect(t, page, "&lt;img src=x", "!<img src=x", "!<script>", `!href="javascript`, `!src="http`, "! style=", "!ZgotmplZ")
		expect(t, answer.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "!unsafe")
	}
}
