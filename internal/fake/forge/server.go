// Package forge is a GitHub or GitLab on loopback, with one repository that it
// serves to git too, and it starts a real Gitea. The fakes keep the documented
// limits, paging and line rules, and share no logic with the clients.
package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/forge"
)

// Repository is the path of the one repository.
const Repository = "acme/shop"

// The accounts. Bot is the one that tribunal posts as; ReadOnly is Bot with a fork's token.
const (
	Bot      = "bot"
	ReadOnly = "read-only"
	Writer   = "maintainer"
	Reader   = "visitor"
)

var accounts = []string{Bot, ReadOnly, Writer, Reader}

// Token is an account's token on a fake. With a plus sign and anything after it, it is another token of the same account.
func Token(account string) string { return "fake-token-of-" + account }

// T is the part of a test that a server needs.
type T interface {
	Errorf(format string, args ...any)
	Cleanup(func())
}

// Server is a fake forge. It is closed when its test ends.
type Server struct {
	URL  string
	Kind forge.Kind

	t   T
	git string
	api *http.ServeMux
	// diffs holds the diff of each pair of commits that was asked for.
	diffs sync.Map

	mu       sync.Mutex
	dir      string
	pulls    []*Pull
	comments []*Comment
	statuses []Status
	faults   []*Fault
	requests []Request
	lastID   int64
}

// Pull is a pull request between two branches, which it follows as they move.
type Pull struct {
	Number             int
	Title, Description string
	// Author is an account.
	Author       string
	Base, Head   string
	Fork, Closed bool
	// Merged names the commit of GitLab's merged results pipeline, if there is one.
	Merged string
}

// Comment is a comment or a review, as the fake holds it.
type Comment struct {
	ID, Thread   int64
	Pull         int
	Place        forge.Place
	Author, Body string
	// Path, Start and Line place an inline comment; Event is a review's.
	Path        string
	Start, Line int
	OnBase      bool
	Resolved    bool
	Event       string
	Created     time.Time
}

// Status is one commit status, in the forge's own words.
type Status struct{ Commit, Name, State, Description string }

// Request is one that the server got.
type Request struct{ Method, Path, Authorization string }

// Fault spoils the next requests whose "METHOD /path BODY" matches.
type Fault struct {
	Match  string
	Status int
	// Times is how often; zero is always.
	Times int
	// After lets the request take effect, so that only its answer is lost.
	After bool
	// RateLimit answers as the forge does when the caller has sent too much.
	RateLimit bool
}

// Start starts a fake GitHub or GitLab.
func Start(t T, kind forge.Kind) *Server {
	s := &Server{Kind: kind, t: t, api: http.NewServeMux()}
	s.git = gitProgram()
	map[forge.Kind]func(){forge.GitHub: s.routeGitHub, forge.GitLab: s.routeGitLab}[kind]()
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

// gitProgram is looked up once, so that it outlasts a test that clears PATH.
var gitProgram = sync.OnceValue(func() string {
	path, _ := exec.LookPath("git")
	return path
})

// Host is the forge with an account's token.
func (s *Server) Host(account string) forge.Host {
	return forge.NewHost(s.Kind, s.URL, forge.StaticToken(Token(account)))
}

// Env points tribunal at the fake, with Bot's token.
func (s *Server) Env() []string {
	if s.Kind == forge.GitLab {
		return []string{"GITLAB_HOST=" + s.URL, "GITLAB_TOKEN=" + Token(Bot)}
	}
	return []string{"GITHUB_SERVER_URL=" + s.URL, "GITHUB_TOKEN=" + Token(Bot)}
}

// Open opens a pull request by Reader between two branches of the repository
// in dir, and returns its page. A commit on the head's branch is a push.
func (s *Server) Open(dir, base, head string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	pull := &Pull{Number: len(s.pulls) + 1, Title: "Change the shop", Description: "It is meant to help.", Author: Reader, Base: base, Head: head}
	s.dir, s.pulls = dir, append(s.pulls, pull)
	return s.page(pull.Number)
}

func (s *Server) page(number int) string {
	return forge.Address{Host: s.Host(Bot), Path: Repository, Number: number}.Page()
}

// Push does nothing: the fake reads the branches where they are.
func (s *Server) Push(string) {}

// Change edits a pull request.
func (s *Server) Change(number int, edit func(*Pull)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(s.pulls[number-1])
}

// Say adds an account's comment to a pull request: in a thread, or with thread 0 to the conversation.
func (s *Server) Say(number int, account string, thread int64, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := Comment{Place: forge.Conversation}
	if root := s.comment(thread); root != nil {
		c = *root
	}
	c.Pull, c.Author, c.Body = number, account, body
	s.add(c)
}

// Comments lists all comments and reviews, oldest first.
func (s *Server) Comments() (all []Comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.comments {
		all = append(all, *c)
	}
	return all
}

// Status is tribunal's latest status on a commit, or zero.
func (s *Server) Status(commit string) Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, status := range s.latest(commit) {
		if status.Name == forge.StatusName {
			return status
		}
	}
	return Status{}
}

// Check adds another program's status.
func (s *Server) Check(status Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statuses = append(s.statuses, status)
}

// Spoil replaces the faults.
func (s *Server) Spoil(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
	for _, f := range faults {
		s.faults = append(s.faults, &f)
	}
}

// Requests returns the requests since it was last called.
func (s *Server) Requests() (requests []Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

func (s *Server) add(c Comment) *Comment {
	s.lastID++
	c.ID, c.Created = s.lastID, time.Now().UTC().Truncate(time.Second)
	c.Thread = cmp.Or(c.Thread, c.ID)
	s.comments = append(s.comments, &c)
	return &c
}

func (s *Server) comment(id int64) *Comment {
	if i := slices.IndexFunc(s.comments, func(c *Comment) bool { return c.ID == id }); i >= 0 {
		return s.comments[i]
	}
	return nil
}

func (s *Server) latest(commit string) (latest []Status) {
	for _, status := range slices.Backward(s.statuses) {
		if status.Commit == commit && !slices.ContainsFunc(latest, func(seen Status) bool { return seen.Name == status.Name }) {
			latest = append(latest, status)
		}
	}
	return latest
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.Method, r.URL.Path, strings.Join(r.Header.Values("Authorization"), ", ") + r.Header.Get("Private-Token")})
	if rest, isGit := strings.CutPrefix(r.URL.Path, "/"+Repository+".git/"); isGit {
		backend := cgi.Handler{Path: s.git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + s.dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"}}
		s.mu.Unlock()
		r.URL.Path = "/" + rest
		backend.ServeHTTP(w, r)
		return
	}
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	if s.Kind == forge.GitHub {
		if err := conforms(r, body); err != nil {
			s.t.Errorf("%s %s breaks GitHub's OpenAPI description: %v", r.Method, r.URL, err)
		}
	}
	for _, f := range s.faults {
		if f.Times < 0 || !regexp.MustCompile(f.Match).MatchString(r.Method+" "+r.URL.Path+" "+string(body)) {
			continue
		}
		if f.Times == 1 {
			f.Times = -1
		} else if f.Times > 1 {
			f.Times--
		}
		if f.After {
			s.api.ServeHTTP(httptest.NewRecorder(), r)
		}
		status, answer := refuse(f.Status, "spoiled")
		if f.RateLimit {
			status, answer = s.rateLimit(w.Header())
		}
		write(w, status, answer)
		return
	}
	s.api.ServeHTTP(w, r)
}

func (s *Server) rateLimit(header http.Header) (int, any) {
	if s.Kind == forge.GitLab {
		header.Set("Retry-After", "1")
		return refuse(http.StatusTooManyRequests, "Retry later")
	}
	header.Set("X-RateLimit-Remaining", "0")
	header.Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Unix()+1, 10))
	return refuse(http.StatusForbidden, "API rate limit exceeded")
}

type object = map[string]any

func refuse(status int, format string, args ...any) (int, any) {
	return status, object{"message": fmt.Sprintf(format, args...)}
}

func write(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}
