package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/forge"
)

const secret = "It's a Secret to Everybody"

func headerFor(kind forge.Kind, event string, body []byte) http.Header {
	mac, header := hmac.New(sha256.New, []byte(secret)), http.Header{}
	mac.Write(body)
	names := map[forge.Kind][3]string{
		forge.GitHub: {"X-GitHub-Event", "X-Hub-Signature-256", "sha256=" + hex.EncodeToString(mac.Sum(nil))},
		forge.Gitea:  {"X-Gitea-Event", "X-Gitea-Signature", hex.EncodeToString(mac.Sum(nil))},
		forge.GitLab: {"X-Gitlab-Event", "X-Gitlab-Token", secret},
	}[kind]
	header.Set(names[0], event)
	header.Set(names[1], names[2])
	return header
}

func TestGitHubsPublishedSignature(t *testing.T) {
	header := http.Header{"X-Hub-Signature-256": {"sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}}
	if !signed(forge.GitHub, secret, header, []byte("Hello, World!")) {
		t.Error("the example from GitHub's documentation is refused")
	}
}

func TestOnlyTheSecretSigns(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]forge.Kind{forge.GitHub, forge.Gitea, forge.GitLab}).Draw(t, "kind")
		body := rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "body")
		header := headerFor(kind, "ping", body)
		if !signed(kind, secret, header, body) || signed(kind, rapid.String().Draw(t, "guess"), header, body) || signed(kind, "", http.Header{}, body) {
			t.Fatal("the secret does not decide")
		}
		body[rapid.IntRange(0, len(body)-1).Draw(t, "place")]++
		if _, err := Read(kind, secret, header, body); kind != forge.GitLab && !errors.Is(err, ErrSignature) {
			t.Fatalf("an altered body gives %v", err)
		}
	})
}

const (
	hub = `"repository": {"full_name": "acme/shop"}`
	lab = `"project": {"path_with_namespace": "acme/shop"}, "user": {"id": 4, "username": "ada"}`
)

var (
	changed   = &Event{Repository: "acme/shop", Number: 7, Head: "abc"}
	commented = &Event{Repository: "acme/shop", Number: 7, Comment: &Comment{forge.User{ID: 4, Login: "ada"}, "hello"}}
	cases     = []struct {
		kind        forge.Kind
		event, body string
		want        *Event
	}{
		{forge.Gitea, "pull_request", `{"action": "synchronized", "pull_request": {"number": 7, "head": {"sha": "abc"}}, ` + hub + `}`, changed},
		{forge.GitHub, "pull_request", `{"action": "edited", "changes": {"base": {}}, "pull_request": {"number": 7, "head": {"sha": "abc"}}, ` + hub + `}`, changed},
		{forge.GitHub, "pull_request", `{"action": "edited", "changes": {"title": {}}, "pull_request": {"number": 7}, ` + hub + `}`, nil},
		{forge.Gitea, "issue_comment", `{"action": "created", "is_pull": true, "issue": {"number": 7}, "comment": {"body": "hello", "user": {"id": 4, "login": "ada"}}, ` + hub + `}`, commented},
		{forge.GitHub, "issue_comment", `{"action": "created", "issue": {"number": 7, "pull_request": null}, ` + hub + `}`, nil},
		{forge.GitLab, "Merge Request Hook", `{"object_attributes": {"iid": 7, "action": "open", "last_commit": {"id": "abc"}}, ` + lab + `}`, changed},
		{forge.GitLab, "Merge Request Hook", `{"object_attributes": {"iid": 7, "action": "update"}, ` + lab + `}`, nil},
		{forge.GitLab, "Note Hook", `{"object_attributes": {"note": "hello", "noteable_type": "MergeRequest"}, "merge_request": {"iid": 7}, ` + lab + `}`, commented},
		{forge.GitLab, "Note Hook", `{"object_attributes": {"action": "update", "noteable_type": "MergeRequest"}, "merge_request": {"iid": 7}, ` + lab + `}`, nil},
		{forge.GitLab, "Note Hook", `{"object_attributes": {"noteable_type": "Issue"}, ` + lab + `}`, nil},
	}
)

func TestRead(t *testing.T) {
	for _, c := range cases {
		for contentType, body := range map[string]string{
			"application/json": c.body, "application/x-www-form-urlencoded": url.Values{"payload": {c.body}}.Encode(),
		} {
			header := headerFor(c.kind, c.event, []byte(body))
			header.Set("Content-Type", contentType)
			got, err := Read(c.kind, secret, header, []byte(body))
			if got != nil && got.ID != "" {
				got.ID = ""
			} else if got != nil {
				t.Errorf("%s has no id", c.body)
			}
			if err != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s as %s: got %+v, %v", c.body, contentType, got, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add(c.kind == forge.GitLab, c.event, []byte(c.body))
	}
	f.Add(false, "pull_request", []byte(`{"action": "opened", "pull_request": {"number": 7}, "repository": {"full_name": "acme/shop/../../other/vault"}}`))
	f.Fuzz(func(t *testing.T, gitlab bool, event string, body []byte) {
		kind := map[bool]forge.Kind{true: forge.GitLab, false: forge.GitHub}[gitlab]
		got, _ := Read(kind, secret, headerFor(kind, event, body), body)
		if got != nil && (got.Number <= 0 || path.Clean("/"+got.Repository) != "/"+got.Repository || got.ID == "") {
			t.Errorf("got %+v", got)
		}
	})
}

// TestRealGitHubExamples reads every payload that @octokit/webhooks-examples holds.
func TestRealGitHubExamples(t *testing.T) {
	text, err := os.ReadFile(component.Need(t, "github-webhook-examples.json"))
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	if err = errors.Join(err, json.Unmarshal(text, &events)); err != nil {
		t.Fatal(err)
	}
	var taken []string
	for _, e := range events {
		for _, body := range e.Examples {
			got, err := Read(forge.GitHub, secret, headerFor(forge.GitHub, e.Name, body), body)
			var example struct{ Action string }
			if err = errors.Join(err, json.Unmarshal(body, &example)); err != nil {
				t.Errorf("%s: %v", e.Name, err)
			}
			if got == nil {
				continue
			}
			if taken = append(taken, e.Name+" "+example.Action); len(got.Head) != 40 && (got.Comment == nil || got.Comment.Body == "" || got.Comment.Author.Login == "") {
				t.Errorf("%s %s: got %+v", e.Name, example.Action, got)
			}
		}
	}
	// Its comments on issues are on no pull request, so they are rightly left out.
	want := []string{"pull_request closed", "pull_request opened", "pull_request ready_for_review", "pull_request reopened",
		"pull_request synchronize", "pull_request_review_comment created"}
	if slices.Sort(taken); !slices.Equal(slices.Compact(taken), want) {
		t.Errorf("took %q", taken)
	}
}
