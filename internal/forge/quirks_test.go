package forge_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tribunal-review/tribunal/internal/forge"
)

// scripted is a forge that gives these answers in order, each as "STATUS BODY". All must be asked for.
func scripted(t *testing.T, kind forge.Kind, answers ...string) forge.Client {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if len(answers) == 0 {
			t.Errorf("%s: one request too many: %s %s", kind, r.Method, r.URL)
			return
		}
		code, body, _ := strings.Cut(answers[0], " ")
		status, _ := strconv.Atoi(code)
		answers = answers[1:]
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(func() {
		if server.Close(); len(answers) > 0 {
			t.Errorf("%s never asked for %q", kind, answers)
		}
	})
	client, err := forge.Open(forge.Address{Host: forge.NewHost(kind, server.URL, forge.StaticToken("token")), Path: "o/r", Number: 1})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestAnEmptyAnswerIsNoEmptyList(t *testing.T) {
	for _, kind := range []forge.Kind{forge.GitHub, forge.GitLab, forge.Gitea} {
		for _, answer := range []string{"200 ", "204 ", "200 <html>Sign in"} {
			if _, err := scripted(t, kind, answer).Comments(t.Context()); !strings.Contains(fmt.Sprint(err), "empty or no JSON") {
				t.Errorf("%s, %q: got %v", kind, answer, err)
			}
		}
	}
}

func TestGitHubThreadsPastARateLimitAndWithLongIDs(t *testing.T) {
	client := scripted(t, forge.GitHub,
		`200 {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}`,
		`200 {"data": {"repository": {"pullRequest": {"reviewThreads": {"nodes": [
			{"id": "t", "comments": {"nodes": [{"databaseId": null, "fullDatabaseId": "5000000000"}]}}]}}}}}`,
		`200 {"data": {}}`)
	if err := client.Resolve(t.Context(), forge.Comment{ID: 5e9}, true); err != nil {
		t.Error(err)
	}
}

func TestGitLabRefusesASecondApproval(t *testing.T) {
	approve := func(by string, rest ...string) error {
		answers := append([]string{"200 {}", "401 {}", `200 {"username": "bot"}`, `200 {"approved_by": [{"user": {"username": "` + by + `"}}]}`}, rest...)
		_, err := scripted(t, forge.GitLab, answers...).Review(t.Context(), forge.Review{Head: "abc", Event: forge.Approve, Body: "Approved"})
		return err
	}
	if err := approve("bot", `201 {"id": 1}`); err != nil {
		t.Errorf("with its approval standing: %v", err)
	}
	if err := approve("another"); !strings.Contains(fmt.Sprint(err), "bot may not approve") {
		t.Errorf("with no right to approve: %v", err)
	}
}

func TestGitLabStatusWaitsForAnother(t *testing.T) {
	client := scripted(t, forge.GitLab, `409 {"message": "Another update to this commit status is in progress"}`, `201 {"id": 1}`)
	if err := client.SetStatus(t.Context(), forge.PullRequest{Head: "abc"}, forge.Status{State: forge.Failure}); err != nil {
		t.Error(err)
	}
}
