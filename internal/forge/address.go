package forge

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Address names a pull request, or with no Number its repository.
type Address struct {
	Host
	// Path is owner/name; on GitLab, groups may nest.
	Path   string
	Number int
}

// routes are the parts of a page's URL that differ by forge.
var routes = map[Kind]struct{ pull, blob, lastLine, api string }{
	GitHub: {"/pull/", "/blob/", "-L", "/api/v3"},
	GitLab: {"/-/merge_requests/", "/-/blob/", "-", "/api/v4"},
	Gitea:  {"/pulls/", "/src/commit/", "-L", "/api/v1"},
}

var (
	pullPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.+?)(/pull/|/-/merge_requests/|/pulls/)(\d{1,9})(/[a-z][^/]*(/[0-9a-f.]+)?|\.diff|\.patch)?/?$`)
	})
	repositoryPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\.*[\w-][\w.-]*/)+\.*[\w-][\w.-]*$`) })
)

// RepositoryURL is the repository's page.
func (a Address) RepositoryURL() string { return a.URL + "/" + a.Path }

// Page is the pull request's page.
func (a Address) Page() string {
	return a.RepositoryURL() + routes[a.Kind].pull + strconv.Itoa(a.Number)
}

// Named is the pull request as a review records it.
func (a Address) Named(title string) *review.PullRequest {
	return &review.PullRequest{Forge: string(a.Kind), Repository: a.RepositoryURL(), Number: a.Number, URL: a.Page(), Title: title}
}

func (a Address) ownerAndName() (owner, name string) {
	owner, name, _ = strings.Cut(a.Path, "/")
	return owner, name
}

// Permalink is the lasting link to a location in a snapshot. It is empty
// without a pull request, or where that side of the snapshot is no commit.
func Permalink(pr *review.PullRequest, snap review.Snapshot, at review.Location) string {
	commit := snap.HeadCommit
	if at.Side == review.Base {
		commit = snap.BaseCommit
	}
	if pr == nil || pr.Repository == "" || commit == "" || at.Path == "" {
		return ""
	}
	route := routes[cmp.Or(Kind(pr.Forge), GitHub)]
	segments := strings.Split(at.Path, "/")
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(url.QueryEscape(segment), "+", "%20")
	}
	link := pr.Repository + route.blob + commit + "/" + strings.Join(segments, "/")
	if at.Line > 0 {
		link += "#L" + strconv.Itoa(at.Line)
	}
	if at.Line > 0 && at.Last() > at.Line {
		link += route.lastLine + strconv.Itoa(at.Last())
	}
	return link
}

// Parse reads the URL of a pull request's page. A host that is not among these gets no token.
func (hosts Hosts) Parse(page string) (Address, error) {
	u, err := url.Parse(strings.TrimSpace(page))
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") || !pullPath().MatchString(u.Path) {
		return Address{}, fmt.Errorf("give a pull request's number, or a URL that ends in /pull/N, /-/merge_requests/N or /pulls/N")
	}
	parts := pullPath().FindStringSubmatch(u.Path)
	var at Address
	at.Number, _ = strconv.Atoi(parts[3])
	for kind, route := range routes {
		if route.pull == parts[2] {
			at.Kind = kind
		}
	}
	repository := origin(u) + parts[1]
	// GitHub and Gitea have no nested groups, so all before owner/name is the host's own folder.
	root := origin(u)
	if segments := strings.Split(parts[1], "/"); at.Kind != GitLab && len(segments) > 2 {
		root += strings.Join(segments[:len(segments)-2], "/")
	}
	at.Host = NewHost(at.Kind, root, nil)
	for _, h := range hosts {
		if h.Kind == at.Kind && strings.HasPrefix(repository, h.URL+"/") {
			at.Host = h
			break
		}
	}
	at.Path = strings.TrimPrefix(repository, at.URL+"/")
	if !at.valid() || at.Number == 0 {
		return Address{}, fmt.Errorf("%s names no repository and pull request; copy the URL of its page", origin(u)+u.EscapedPath())
	}
	return at, nil
}

func (a Address) valid() bool {
	return repositoryPath().MatchString(a.Path) && (a.Kind == GitLab || strings.Count(a.Path, "/") == 1)
}

// Remote is the repository behind a git remote's URL, if it is on one of these hosts.
func (hosts Hosts) Remote(remote string) (Address, bool) {
	u := parseRemote(remote)
	if u == nil {
		return Address{}, false
	}
	path := strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
	for _, h := range hosts {
		at, found := Address{Host: h, Path: path}, false
		if u.Scheme == "http" || u.Scheme == "https" {
			at.Path, found = strings.CutPrefix(origin(u)+"/"+path, h.URL+"/")
		} else if web, err := url.Parse(h.URL); err == nil {
			found = strings.EqualFold(web.Hostname(), u.Hostname())
		}
		if found && at.valid() {
			return at, true
		}
	}
	return Address{}, false
}

// RemoteHost is the name of the machine in a git remote's URL; empty for a folder.
func RemoteHost(remote string) string { return cmp.Or(parseRemote(remote), &url.URL{}).Hostname() }

// parseRemote also reads git's short form, user@host:path. It is nil for a folder.
func parseRemote(remote string) *url.URL {
	if host, path, short := strings.Cut(remote, ":"); short && !strings.Contains(host, "/") && !strings.HasPrefix(path, "//") {
		remote = "ssh://" + host + "/" + path
	}
	if u, err := url.Parse(remote); err == nil && u.Host != "" {
		return u
	}
	return nil
}

// origin is a URL's scheme, host and port, spelt in one way.
func origin(u *url.URL) string {
	port := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), port)
}
