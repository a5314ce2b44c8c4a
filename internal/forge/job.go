package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Job is what a CI service says of the job that is running.
type Job struct {
	// Address has no Number where the job is not for a pull request.
	Address
	// Told is what the service knows of the pull request; its Head is the commit that the job is for.
	Told PullRequest
	// BaseIsMergeBase is set where Told.Base is where the branch began, not its target's tip.
	BaseIsMergeBase bool
}

func actionsKind(getenv func(string) string) Kind {
	switch set := func(name string) bool { return strings.EqualFold(getenv(name), "true") }; {
	case set("GITEA_ACTIONS") || set("FORGEJO_ACTIONS"):
		return Gitea
	case set("GITHUB_ACTIONS"):
		return GitHub
	}
	return ""
}

// Job reads the variables of GitHub Actions, Gitea Actions or GitLab CI. It is zero elsewhere.
func (hosts Hosts) Job(getenv func(string) string) (job Job, err error) {
	kind := actionsKind(getenv)
	if kind == "" && getenv("GITLAB_CI") != "" {
		kind, job = GitLab, gitlabJob(getenv)
	} else if job.Path = getenv("GITHUB_REPOSITORY"); kind != "" {
		err = job.readEvent(getenv)
	}
	server := root(getenv(map[Kind]string{GitHub: "GITHUB_SERVER_URL", Gitea: "GITHUB_SERVER_URL", GitLab: "CI_SERVER_URL"}[kind]))
	for _, h := range hosts {
		if job.Host = h; h.Kind == cmp.Or(kind, GitHub) && (server == "" || server == h.URL) && job.valid() {
			return job, err
		}
	}
	return Job{}, err
}

func gitlabJob(getenv func(string) string) (job Job) {
	about := func(name string) string { return getenv("CI_MERGE_REQUEST_" + name) }
	job.Path = cmp.Or(about("PROJECT_PATH"), getenv("CI_PROJECT_PATH"))
	job.Number, _ = strconv.Atoi(about("IID"))
	// The two branch commits are set only where CI_COMMIT_SHA is a merge that GitLab made.
	job.BaseIsMergeBase = about("TARGET_BRANCH_SHA") == ""
	job.Told = PullRequest{
		Title: about("TITLE"), Description: about("DESCRIPTION"), Open: true, Fork: about("SOURCE_PROJECT_ID") != about("PROJECT_ID"),
		Base: cmp.Or(about("TARGET_BRANCH_SHA"), about("DIFF_BASE_SHA")), BaseBranch: about("TARGET_BRANCH_NAME"),
		Head: cmp.Or(about("SOURCE_BRANCH_SHA"), getenv("CI_COMMIT_SHA")), HeadBranch: about("SOURCE_BRANCH_NAME"),
	}
	return job
}

// readEvent takes the head from the event: GITHUB_SHA is a merge commit, or the base.
func (job *Job) readEvent(getenv func(string) string) error {
	if ref := regexp.MustCompile(`^refs/pull/(\d{1,9})/`).FindStringSubmatch(getenv("GITHUB_REF")); ref != nil {
		job.Number, _ = strconv.Atoi(ref[1])
	}
	path := getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return nil
	}
	type end struct {
		SHA, Ref string
		Repo     struct{ ID int64 }
	}
	var event struct {
		Number int
		Issue  struct {
			Number      int
			PullRequest *struct{} `json:"pull_request"`
		}
		PullRequest *struct {
			Number      int
			Title, Body string
			Base, Head  end
		} `json:"pull_request"`
	}
	text, err := textfile.Read(path)
	if err == nil {
		err = json.Unmarshal(text, &event)
	}
	if err != nil {
		return fmt.Errorf("read the job's event from GITHUB_EVENT_PATH: %w", err)
	}
	if pr := event.PullRequest; pr != nil {
		job.Number = cmp.Or(pr.Number, event.Number, job.Number)
		job.Told = PullRequest{
			Title: pr.Title, Description: pr.Body, Open: true, Fork: pr.Head.Repo != pr.Base.Repo,
			Base: pr.Base.SHA, BaseBranch: pr.Base.Ref, Head: pr.Head.SHA, HeadBranch: pr.Head.Ref,
		}
	} else if event.Issue.PullRequest != nil {
		job.Number = event.Issue.Number
	}
	return nil
}
