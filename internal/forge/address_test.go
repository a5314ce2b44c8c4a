package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/review"
)

func hostsOf(variables string) (Hosts, func(string) string) {
	environ := strings.Fields(variables)
	return KnownHosts(environ, config.Getenv(environ)), config.Getenv(environ)
}

func TestATokenGoesToItsOwnHost(t *testing.T) {
	const all = "GITHUB_TOKEN=hub GH_ENTERPRISE_TOKEN=enterprise GITLAB_TOKEN=lab GITEA_TOKEN=tea "
	for _, c := range []struct{ variables, page, want string }{
		{"", "https://GitHub.com:443/o/r/pull/7/files?w=1#top", "https://api.github.com o/r hub"},
		{"", "https://gitlab.com/g/sub/r/-/merge_requests/7/diffs", "https://gitlab.com/api/v4 g/sub/r lab"},
		{"", "https://codeberg.org/o/r/pulls/7", "https://codeberg.org/api/v1 o/r "},
		{"", "http://github.com/o/r/pull/7", "http://github.com/api/v3 o/r "},
		{"", "https://github.com.example.com/o/r/pull/7", "https://github.com.example.com/api/v3 o/r "},
		{"", "https://github.com@example.com/o/r/pull/7", "https://example.com/api/v3 o/r "},
		{"", "https://github.com:8443/o/r/pull/7", "https://github.com:8443/api/v3 o/r "},
		{"", "https://example.com/o/r/-/merge_requests/7", "https://example.com/api/v4 o/r "},
		{"GH_HOST=ghe.example.com", "https://ghe.example.com/o/r/pull/7", "https://ghe.example.com/api/v3 o/r enterprise"},
		{"GITHUB_SERVER_URL=https://ghe.example.com", "https://github.com/o/r/pull/7", "https://api.github.com o/r "},
		{"GITHUB_API_URL=https://ghe.example.com/api/v3/", "https://ghe.example.com/o/r/pull/7", "https://ghe.example.com/api/v3 o/r hub"},
		{"GITHUB_API_URL=http://127.0.0.1:9", "http://127.0.0.1:9/o/r/pull/7", "http://127.0.0.1:9 o/r hub"},
		{"CI_API_V4_URL=http://127.0.0.1:9/lab/api/v4", "http://127.0.0.1:9/lab/g/r/-/merge_requests/7", "http://127.0.0.1:9/lab/api/v4 g/r lab"},
		{"GITLAB_HOST=lab.example.com", "https://gitlab.com/g/r/-/merge_requests/7", "https://gitlab.com/api/v4 g/r "},
		{"GITEA_URL=https://example.com/git/", "https://example.com/git/o/r/pulls/7", "https://example.com/git/api/v1 o/r tea"},
		{"GITEA_ACTIONS=true GITHUB_ACTIONS=true GITHUB_SERVER_URL=http://tea:3000 GITEA_TOKEN=", "http://tea:3000/o/r/pulls/7", "http://tea:3000/api/v1 o/r hub"},
		{"GITEA_ACTIONS=true GITHUB_SERVER_URL=http://tea:3000", "https://github.com/o/r/pull/7", "https://api.github.com o/r "},
	} {
		hosts, _ := hostsOf(all + c.variables)
		at, err := hosts.Parse(c.page)
		if err != nil {
			t.Fatal(c.page, err)
		}
		if token, _ := at.Token(t.Context()); at.API+" "+at.Path+" "+token != c.want || at.Number != 7 {
			t.Errorf("%s with %q: got %s %s %s", c.page, c.variables, at.API, at.Path, token)
		}
	}
}

func TestGhIsAskedOnlyForWhatItHasStored(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\n[ \"$4\" = ghe.example.com ] && echo stored && exit\n[ -n \"$GH_ENTERPRISE_TOKEN\" ] && echo \"$GH_ENTERPRISE_TOKEN\"\n"
	if err := os.WriteFile(filepath.Join(dir, "gh"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	environ := []string{"PATH=" + dir, "GH_ENTERPRISE_TOKEN=for-any-host"}
	for host, want := range map[string]string{"ghe.example.com": "stored", "http://ghe.example.com": "", "example.com": ""} {
		if got, _ := LoggedIn(host, environ, config.Getenv(environ)).Token(t.Context()); got != want {
			t.Errorf("%s gets %q", host, got)
		}
	}
}

func TestRemotes(t *testing.T) {
	hosts, _ := hostsOf("GITHUB_TOKEN=hub")
	for remote, want := range map[string]string{
		"git@github.com:o/r.git": "o/r", "ssh://git@gitlab.com:2222/g/s/r.git": "g/s/r", "https://u:p@github.com/o/r/": "o/r", "https://github.com/o/r.git": "o/r token",
		"https://example.com/github.com/o/r": "", "/srv/github.com/o/r": "", "https://github.com/o/../r": "", "http://github.com/o/r": "",
	} {
		at, _ := hosts.Remote(remote)
		if credential, _ := hosts[0].GitCredential(t.Context(), remote); credential != "" && at.Path != "" {
			at.Path += " token"
		} else if credential != "" && !strings.HasPrefix(remote, "https://github.com/") {
			t.Errorf("%s gets the token", remote)
		}
		if at.Path != want {
			t.Errorf("%s is %q, want %q", remote, at.Path, want)
		}
	}
}

func TestAPageParsesToItsAddress(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		at := Address{
			Host:   NewHost(rapid.SampledFrom([]Kind{GitHub, GitLab, Gitea}).Draw(t, "kind"), "example.com", nil),
			Path:   rapid.StringMatching(`(pull|pulls|[a-z0-9_]{1,4})/(pull|pulls|7|\.?[a-z][a-z.-]{0,4})`).Draw(t, "path"),
			Number: rapid.IntRange(1, 99999).Draw(t, "number"),
		}
		if got, err := (Hosts{}).Parse(at.Page()); err != nil || got.Kind != at.Kind || got.Path != at.Path || got.Number != at.Number {
			t.Fatalf("%s gave %+v, %v", at.Page(), got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"https://github.com/o/r/pull/1", "https://github.com/../r/pull/1", "https://github.com/o%2Fx/r/pull/1", "https://github.com/o/r/pull/0", "o/r#1"} {
		f.Add(seed)
	}
	hosts, _ := hostsOf("GITHUB_TOKEN=hub")
	f.Fuzz(func(t *testing.T, page string) {
		at, err := hosts.Parse(page)
		if err != nil {
			return
		}
		if token, _ := at.Token(t.Context()); token != "" && at.API != "https://api.github.com" || strings.Contains("/"+at.Path+"/", "/../") || at.Number <= 0 {
			t.Fatalf("%q gave %+v", page, at)
		}
	})
}

func TestJobs(t *testing.T) {
	event := func(text string) string {
		path := filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return "GITHUB_ACTIONS=true GITHUB_REPOSITORY=o/r GITHUB_SHA=merge GITHUB_EVENT_PATH=" + path
	}
	const gitlab = "GITLAB_CI=true CI_SERVER_URL=https://lab.example.com CI_PROJECT_PATH=fork/r CI_MERGE_REQUEST_PROJECT_PATH=g/r CI_MERGE_REQUEST_IID=7 CI_COMMIT_SHA=tip"
	for variables, want := range map[string]string{
		event(`{"pull_request": {"number": 7, "body": null, "head": {"sha": "head"}}}`):              "https://github.com/o/r/pull/7 head",
		event(`{"issue": {"number": 7, "pull_request": {}}}`):                                        "https://github.com/o/r/pull/7 ",
		event(`{"issue": {"number": 7, "pull_request": null}}`):                                      "",
		event(`{}`) + " GITHUB_REF=refs/heads/main":                                                  "",
		event(`{}`) + " GITEA_ACTIONS=true GITHUB_SERVER_URL=http://tea GITHUB_REF=refs/pull/7/head": "http://tea/o/r/pulls/7 ",
		gitlab: "https://lab.example.com/g/r/-/merge_requests/7 tip",
		gitlab + " CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=head": "https://lab.example.com/g/r/-/merge_requests/7 head",
		"CI=true": "",
	} {
		hosts, getenv := hostsOf(variables)
		job, err := hosts.Job(getenv)
		got := ""
		if job.Number > 0 {
			got = job.Page() + " " + job.Told.Head
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v", variables, got, err)
		}
	}
}

func TestPermalinks(t *testing.T) {
	for kind, want := range map[Kind]string{GitHub: "/blob/%s#L3-L4", GitLab: "/-/blob/%s#L3-4", Gitea: "/src/commit/%s#L3-L4"} {
		at := review.Location{Path: "a b/(c)#.go", Line: 3, EndLine: 4, Side: review.Base}
		got := Permalink(&review.PullRequest{Forge: string(kind), Repository: "home"}, review.Snapshot{BaseCommit: "base", HeadCommit: "head"}, at)
		if got != "home"+fmt.Sprintf(want, "base/a%20b/%28c%29%23.go") {
			t.Errorf("%s: %s", kind, got)
		}
	}
}

func TestATokenForAnotherAPIIsNotGivenToGit(t *testing.T) {
	hosts, _ := hostsOf("GITHUB_TOKEN=hub GITHUB_API_URL=https://proxy.example/hub")
	const remote = "https://github.com/o/r.git"
	at, known := hosts.Remote(remote)
	if credential, _ := at.GitCredential(t.Context(), remote); !known || credential != "" {
		t.Errorf("known %v, credential %q", known, credential)
	}
}
