// Package webhook checks and reads what GitHub, GitLab and Gitea deliver.
//
// Deliveries repeat and overtake each other, so an event only says which pull
// request to look at and why. Its state and head are asked of the forge.
package webhook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/forge"
)

// ErrSignature says that a delivery does not prove that its sender knows the secret.
var ErrSignature = errors.New("the signature is missing or does not fit the webhook's secret")

// Event is a delivery about a pull request.
type Event struct {
	// Repository is the path on the forge: owner/name.
	Repository string
	Number     int
	// ID is the same for each delivery of one event.
	ID string
	// Head is the commit that the request had then, where the payload says.
	Head string
	// Comment is nil where the request itself was opened, pushed to, retargeted or closed.
	Comment *Comment
}

// Comment is a new comment on a pull request.
type Comment struct {
	Author forge.User
	Body   string
}

// Read checks a delivery from a forge of the given kind. It gives nil for one that is about anything else.
func Read(kind forge.Kind, secret string, header http.Header, body []byte) (*Event, error) {
	if !signed(kind, secret, header, body) {
		return nil, ErrSignature
	}
	if strings.HasPrefix(header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		// GitHub's default, and an option of Gitea's.
		if form, err := url.ParseQuery(string(body)); err == nil && form.Has("payload") {
			body = []byte(form.Get("payload"))
		}
	}
	read := readHub
	if kind == forge.GitLab {
		read = readLab
	}
	event, err := read(header, body)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the payload is not what %s sends: %w", kind, err)
	case event == nil:
		return nil, nil
	case event.Number <= 0 || !isPath(event.Repository):
		return nil, errors.New("the payload names no repository and pull request")
	case event.ID == "":
		sum := sha256.Sum256(body)
		event.ID = hex.EncodeToString(sum[:])
	}
	return event, nil
}

func signed(kind forge.Kind, secret string, header http.Header, body []byte) bool {
	mac := func(text []byte) []byte {
		h := hmac.New(sha256.New, []byte(secret))
		h.Write(text)
		return h.Sum(nil)
	}
	if kind == forge.GitLab {
		// GitLab sends the secret itself. Comparing digests hides its length too.
		return secret != "" && hmac.Equal(mac([]byte(header.Get("X-Gitlab-Token"))), mac([]byte(secret)))
	}
	sent := cmp.Or(strings.TrimPrefix(header.Get("X-Hub-Signature-256"), "sha256="), header.Get("X-Gitea-Signature"), header.Get("X-Forgejo-Signature"))
	digest, err := hex.DecodeString(sent)
	return secret != "" && err == nil && hmac.Equal(digest, mac(body))
}

// isPath admits only what is safe in a URL and as a folder's name.
func isPath(path string) bool {
	const permitted = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+"
	parts := strings.Split(path, "/")
	return len(parts) >= 2 && len(path) <= 1000 && !slices.ContainsFunc(parts, func(part string) bool {
		return strings.Trim(part, ".") == "" || strings.Trim(part, permitted) != ""
	})
}

// readHub reads GitHub's payloads, whose shape Gitea follows.
func readHub(header http.Header, body []byte) (*Event, error) {
	name := cmp.Or(header.Get("X-Gitea-Event"), header.Get("X-Forgejo-Event"), header.Get("X-GitHub-Event"))
	if !slices.Contains([]string{"pull_request", "issue_comment", "pull_request_review_comment"}, name) {
		return nil, nil
	}
	var p struct {
		Action     string
		Repository struct {
			FullName string `json:"full_name"`
		}
		PullRequest struct {
			Number int
			Head   struct{ SHA string }
		} `json:"pull_request"`
		Issue struct {
			Number      int
			PullRequest *struct{} `json:"pull_request"`
		}
		IsPull bool `json:"is_pull"`
		// GitHub calls the changed target base, and Gitea ref.
		Changes struct{ Base, Ref *struct{} }
		Comment struct {
			ID   int64
			Body string
			User struct {
				ID          int64
				Login, Type string
			}
		}
	}
	if err := json.Unmarshal(body, &p); err != nil {
		return nil, err
	}
	event := &Event{Repository: p.Repository.FullName, Number: cmp.Or(p.PullRequest.Number, p.Issue.Number)}
	if name == "pull_request" {
		retargeted := p.Action == "edited" && (p.Changes.Base != nil || p.Changes.Ref != nil)
		if !retargeted && !slices.Contains([]string{"opened", "reopened", "synchronize", "synchronized", "ready_for_review", "closed"}, p.Action) {
			return nil, nil
		}
		event.Head = p.PullRequest.Head.SHA
		event.ID = cmp.Or(header.Get("X-Gitea-Delivery"), header.Get("X-Forgejo-Delivery"), header.Get("X-GitHub-Delivery"))
		return event, nil
	}
	if p.Action != "created" || name == "issue_comment" && p.Issue.PullRequest == nil && !p.IsPull {
		return nil, nil
	}
	author := forge.User{ID: p.Comment.User.ID, Login: p.Comment.User.Login, Bot: p.Comment.User.Type == "Bot"}
	// Gitea gives a redelivery a new id, but the comment keeps its own.
	event.ID, event.Comment = fmt.Sprintf("%s %d", name, p.Comment.ID), &Comment{author, p.Comment.Body}
	return event, nil
}

func readLab(header http.Header, body []byte) (*Event, error) {
	name := header.Get("X-Gitlab-Event")
	if name != "Merge Request Hook" && name != "Note Hook" {
		return nil, nil
	}
	var p struct {
		User struct {
			ID       int64
			Username string
		}
		Project struct {
			Path string `json:"path_with_namespace"`
		}
		Object struct {
			ID           int64
			IID          int
			Action, Note string
			// Oldrev is set where an update brought commits.
			Oldrev     string
			On         string              `json:"noteable_type"`
			LastCommit struct{ ID string } `json:"last_commit"`
		} `json:"object_attributes"`
		Changes struct {
			Target *struct{} `json:"target_branch"`
		}
		MergeRequest struct{ IID int } `json:"merge_request"`
	}
	if err := json.Unmarshal(body, &p); err != nil {
		return nil, err
	}
	switch o := p.Object; {
	case name == "Note Hook":
		if o.On != "MergeRequest" || cmp.Or(o.Action, "create") != "create" {
			return nil, nil
		}
		comment := &Comment{forge.User{ID: p.User.ID, Login: p.User.Username}, o.Note}
		return &Event{Repository: p.Project.Path, Number: p.MergeRequest.IID, ID: fmt.Sprintf("note %d", o.ID), Comment: comment}, nil
	case slices.Contains([]string{"open", "reopen", "close", "merge"}, o.Action), o.Action == "update" && (o.Oldrev != "" || p.Changes.Target != nil):
		id := cmp.Or(header.Get("Idempotency-Key"), header.Get("X-Gitlab-Event-UUID"))
		return &Event{Repository: p.Project.Path, Number: o.IID, ID: id, Head: o.LastCommit.ID}, nil
	}
	return nil, nil
}
