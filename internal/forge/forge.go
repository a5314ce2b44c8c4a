// Package forge reads and writes one pull request on GitHub, GitLab or Gitea.
// A client only translates: what to post, and when, is decided in publish.
package forge

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"time"
)

// Kind names the API that a host speaks. Forgejo speaks Gitea's.
type Kind string

// The kinds of forge.
const (
	GitHub Kind = "github"
	GitLab Kind = "gitlab"
	Gitea  Kind = "gitea"
)

// Limits that hold on every forge: those of GitHub, which are the tightest.
const (
	// MaxBody is the longest comment, in bytes.
	MaxBody = 65536
	// MaxInline is the most inline comments in one review.
	MaxInline = 50
	// MaxDescription is the longest description of a status, in characters.
	MaxDescription = 140
)

// StatusName is the name of our commit status.
const StatusName = "tribunal"

// Client is one pull request. Its errors are *Error where the forge refused.
type Client interface {
	PullRequest(ctx context.Context) (PullRequest, error)
	// Self is the login that the token posts as.
	Self(ctx context.Context) (string, error)
	// CanWrite reports whether a user may push to the repository.
	CanWrite(ctx context.Context, user User) (bool, error)

	// Comments lists the conversation, the submitted reviews and their inline comments.
	Comments(ctx context.Context) ([]Comment, error)
	// Post adds a comment to the conversation.
	Post(ctx context.Context, body string) (Comment, error)
	// Edit replaces the body of an inline comment, or of one in the conversation.
	Edit(ctx context.Context, comment Comment, body string) error
	// Review submits a review. Where it fails, the first posted of its inline comments are there all the same.
	Review(ctx context.Context, review Review) (posted int, err error)
	// Resolve folds or unfolds an inline comment's thread, where the forge can.
	Resolve(ctx context.Context, comment Comment, resolved bool) error

	// Checks lists the latest result of each check on the head, our own status included.
	Checks(ctx context.Context, pr PullRequest) ([]Check, error)
	// SetStatus sets our status on the head.
	SetStatus(ctx context.Context, pr PullRequest, status Status) error
}

// Open returns the client of a pull request. It sends nothing yet.
func Open(at Address) (Client, error) {
	web, err := newHTTPClient(at.Host)
	if err != nil {
		return nil, err
	}
	open := map[Kind]func(Address, *http.Client) (Client, error){GitHub: openGitHub, GitLab: openGitLab, Gitea: openGitea}[at.Kind]
	if open == nil {
		return nil, fmt.Errorf("unknown forge %q: use github, gitlab or gitea", at.Kind)
	}
	return open(at, web)
}

// User is an account. Bot is set where the forge says that it is no person's.
type User struct {
	ID    int64
	Login string
	Bot   bool
}

// PullRequest is a pull or merge request as it is now.
type PullRequest struct {
	Title, Description string
	Author             User
	// Base is the commit of BaseBranch that the forge compares Head with.
	Base, Head             string
	BaseBranch, HeadBranch string
	Open, Draft, Fork      bool

	// project and pipeline are where GitLab keeps the head's statuses.
	project, pipeline int64
	// merged is the commit of that pipeline, where it ran on a merge of the head that GitLab made.
	merged string
}

// At is the request as far as the statuses of one of its heads are concerned.
func (pr PullRequest) At(head string) PullRequest {
	if head != pr.Head {
		pr.Head, pr.pipeline = head, 0
	}
	return pr
}

// Place says where in a pull request a comment stands.
type Place string

// The places of a comment.
const (
	Conversation Place = "conversation"
	ReviewBody   Place = "review"
	OnLine       Place = "line"
)

// Comment is something that somebody wrote.
type Comment struct {
	// ID is unique within its Place.
	ID      int64
	Place   Place
	Author  User
	Body    string
	URL     string
	Created time.Time
	// Thread is shared by an inline comment and its replies.
	Thread string
}

// Event is what a review says of the change as a whole.
type Event string

// The events.
const (
	JustComment    Event = "comment"
	Approve        Event = "approve"
	RequestChanges Event = "request_changes"
)

// Review is a set of inline comments on one head.
type Review struct {
	Head   string
	Event  Event
	Body   string
	Inline []Inline
}

// Inline is a comment on the lines from First to Last, which lie in one hunk.
type Inline struct {
	Path, OldPath string
	// OnBase is set for a comment on removed lines.
	OnBase      bool
	First, Last Line
	Body        string
}

// Line is a line of a diff. Old and New count on both sides: on the side that
// lacks the line, they give the one that follows.
type Line struct {
	Old, New       int
	Added, Removed bool
}

// number is a line's number on the side that the comment is on.
func (c Inline) number(l Line) int {
	if c.OnBase {
		return l.Old
	}
	return l.New
}

// Check is the result of one CI job or commit status, in the forge's words.
type Check struct{ Name, State, Description string }

// State is the colour of a status.
type State string

// The states. Only Success lets a required status pass.
const (
	Success State = "success"
	Failure State = "failure"
	Errored State = "error"
	Pending State = "pending"
)

// Status is our commit status.
type Status struct {
	State       State  `json:"state"`
	Description string `json:"description"`
	URL         string `json:"url,omitempty"`
}

// Suggestion is the language of a code block that replaces a comment's lines
// with one click. It is empty where the forge has no such thing.
func (k Kind) Suggestion(lines int) string {
	return map[Kind]string{GitHub: "suggestion", GitLab: fmt.Sprintf("suggestion:-%d+0", lines-1)}[k]
}

// collect appends each item of a paged list, converted, to those before.
func collect[T, U any](before []U, items iter.Seq2[T, error], convert func(T) U) ([]U, error) {
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		before = append(before, convert(item))
	}
	return before, nil
}
