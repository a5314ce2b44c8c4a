package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"
)

type giteaClient struct {
	Address
	web         *http.Client
	owner, name string
	index       int64
}

func openGitea(at Address, web *http.Client) (Client, error) {
	c := &giteaClient{Address: at, web: web, index: int64(at.Number)}
	c.owner, c.name = at.ownerAndName()
	return c, nil
}

// api makes a client for each call, since the SDK keeps the context in it.
func (c *giteaClient) api(ctx context.Context) *gitea.Client {
	// Only the check of the server's version can fail, and that is off.
	api, _ := gitea.NewClient(c.URL, gitea.SetHTTPClient(c.web), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	return api
}

// giteaPages reads a list to its end. A server may cap the page at any size, so only an empty one ends it.
func giteaPages[T any](list func(gitea.ListOptions) ([]T, *gitea.Response, error)) (all []T, err error) {
	for page := 1; ; page++ {
		items, _, err := list(gitea.ListOptions{Page: page, PageSize: pageSize})
		if err != nil || len(items) == 0 {
			return all, err
		}
		all = append(all, items...)
	}
}

// giteaUser takes the server's own accounts, which have negative ids, for bots.
func giteaUser(u *gitea.User) User {
	u = cmp.Or(u, &gitea.User{})
	return User{ID: u.ID, Login: u.UserName, Bot: u.ID < 0}
}

func (c *giteaClient) PullRequest(ctx context.Context) (PullRequest, error) {
	pr, _, err := c.api(ctx).GetPullRequest(c.owner, c.name, c.index)
	if err != nil {
		return PullRequest{}, err
	}
	base, head := *cmp.Or(pr.Base, &gitea.PRBranchInfo{}), *cmp.Or(pr.Head, &gitea.PRBranchInfo{})
	// Its base is the branch's tip, which holds the head once that is merged.
	if pr.HasMerged || base.Sha == "" {
		base.Sha = pr.MergeBase
	}
	return PullRequest{
		Title: pr.Title, Description: pr.Body, Author: giteaUser(pr.Poster),
		Base: base.Sha, BaseBranch: base.Ref, Head: head.Sha, HeadBranch: head.Ref,
		Open: pr.State == gitea.StateOpen, Draft: pr.Draft, Fork: head.RepoID != base.RepoID,
	}, nil
}

func (c *giteaClient) Self(ctx context.Context) (string, error) {
	user, _, err := c.api(ctx).GetMyUserInfo()
	return giteaUser(user).Login, err
}

func (c *giteaClient) CanWrite(ctx context.Context, user User) (bool, error) {
	result, _, err := c.api(ctx).CollaboratorPermission(c.owner, c.name, user.Login)
	switch {
	case errors.Is(err, ErrNotFound):
		return false, nil
	case errors.Is(err, ErrDenied):
		return c.assignable(ctx, user)
	}
	return result != nil && slices.Contains([]gitea.AccessMode{gitea.AccessModeWrite, gitea.AccessModeAdmin, gitea.AccessModeOwner}, result.Permission), err
}

// assignable answers for a token that is no administrator's, such as a job's. Those who
// can be assigned are the writers and the owner; in an organization, teams that read too.
func (c *giteaClient) assignable(ctx context.Context, user User) (bool, error) {
	assignees, _, err := c.api(ctx).GetAssignees(c.owner, c.name)
	listed := func(login string) bool {
		return slices.ContainsFunc(assignees, func(u *gitea.User) bool { return strings.EqualFold(giteaUser(u).Login, login) })
	}
	if listed(user.Login) && !listed(c.owner) {
		return false, fmt.Errorf("%w: in an organization, only the token of a repository's administrator may ask", ErrDenied)
	}
	return listed(user.Login), err
}

func giteaComment(m *gitea.Comment) Comment {
	return Comment{ID: m.ID, Place: Conversation, Author: giteaUser(m.Poster), Body: m.Body, URL: m.HTMLURL, Created: m.Created}
}

func (c *giteaClient) Comments(ctx context.Context) (all []Comment, err error) {
	// This list is not paged: every page would be the whole of it.
	conversation, _, err := c.api(ctx).ListIssueComments(c.owner, c.name, c.index, gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: -1}})
	if err != nil {
		return nil, err
	}
	for _, m := range conversation {
		all = append(all, giteaComment(m))
	}
	reviewed, err := c.reviewComments(ctx, func(r *gitea.PullReview) bool { return r.State != gitea.ReviewStatePending })
	return append(all, reviewed...), err
}

func (c *giteaClient) reviewComments(ctx context.Context, wanted func(*gitea.PullReview) bool) (all []Comment, err error) {
	api := c.api(ctx)
	reviews, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		return api.ListPullReviews(c.owner, c.name, c.index, gitea.ListPullReviewsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	for _, r := range reviews {
		if wanted(r) && r.Body != "" {
			all = append(all, Comment{ID: r.ID, Place: ReviewBody, Author: giteaUser(r.Reviewer), Body: r.Body, URL: r.HTMLURL, Created: r.Submitted})
		}
		if !wanted(r) || r.CodeCommentsCount == 0 {
			continue
		}
		comments, _, err := api.ListPullReviewComments(c.owner, c.name, c.index, r.ID)
		if err != nil {
			return nil, err
		}
		for _, m := range comments {
			// A thread is all that stands on one line.
			all = append(all, Comment{
				ID: m.ID, Place: OnLine, Author: giteaUser(m.Reviewer), Body: m.Body, URL: m.HTMLURL, Created: m.Created,
				Thread: fmt.Sprintf("%s:%d:%d", m.Path, m.OldLineNum, m.LineNum),
			})
		}
	}
	return all, nil
}

func (c *giteaClient) Post(ctx context.Context, body string) (Comment, error) {
	posted, _, err := c.api(ctx).CreateIssueComment(c.owner, c.name, c.index, gitea.CreateIssueCommentOption{Body: body})
	if err != nil {
		return Comment{}, err
	}
	return giteaComment(posted), nil
}

func (c *giteaClient) Edit(ctx context.Context, comment Comment, body string) error {
	_, _, err := c.api(ctx).EditIssueComment(c.owner, c.name, comment.ID, gitea.EditIssueCommentOption{Body: body})
	return err
}

// Review puts each comment on its last line, since Gitea has no ranges. A review
// that failed halfway is still pending, and is submitted along with the next.
func (c *giteaClient) Review(ctx context.Context, r Review) (int, error) {
	pending, err := c.reviewComments(ctx, func(r *gitea.PullReview) bool { return r.State == gitea.ReviewStatePending })
	if err != nil {
		return 0, err
	}
	states := map[Event]gitea.ReviewStateType{JustComment: gitea.ReviewStateComment, Approve: gitea.ReviewStateApproved, RequestChanges: gitea.ReviewStateRequestChanges}
	options := gitea.CreatePullReviewOptions{State: states[r.Event], Body: r.Body, CommitID: r.Head}
	for _, inline := range r.Inline {
		comment := gitea.CreatePullReviewComment{Path: inline.Path, Body: inline.Body, NewLineNum: int64(inline.Last.New)}
		if inline.OnBase {
			comment.OldLineNum, comment.NewLineNum = int64(inline.Last.Old), 0
		}
		if !slices.ContainsFunc(pending, func(m Comment) bool { return m.Body == inline.Body }) {
			options.Comments = append(options.Comments, comment)
		}
	}
	if _, _, err := c.api(ctx).CreatePullReview(c.owner, c.name, c.index, options); err != nil {
		return 0, err
	}
	return len(r.Inline), nil
}

// Resolve does nothing on Forgejo, or on Gitea before 1.26, whose APIs cannot.
func (c *giteaClient) Resolve(ctx context.Context, comment Comment, resolved bool) error {
	change := c.api(ctx).UnresolvePullReviewComment
	if resolved {
		change = c.api(ctx).ResolvePullReviewComment
	}
	_, err := change(c.owner, c.name, comment.ID)
	if refusal, ok := errors.AsType[*Error](err); ok && (refusal.Status == http.StatusNotFound || refusal.Status == http.StatusMethodNotAllowed) {
		return nil
	}
	return err
}

func (c *giteaClient) Checks(ctx context.Context, pr PullRequest) (checks []Check, err error) {
	history, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.Status, *gitea.Response, error) {
		return c.api(ctx).ListStatuses(c.owner, c.name, pr.Head, gitea.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(history, func(a, b *gitea.Status) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID))
	})
	for _, s := range slices.CompactFunc(history, func(a, b *gitea.Status) bool { return a.Context == b.Context }) {
		checks = append(checks, Check{s.Context, string(s.State), s.Description})
	}
	return checks, err
}

func (c *giteaClient) SetStatus(ctx context.Context, pr PullRequest, s Status) error {
	_, _, err := c.api(ctx).CreateStatus(c.owner, c.name, pr.Head, gitea.CreateStatusOption{
		Context: StatusName, State: gitea.StatusState(s.State), Description: s.Description, TargetURL: cmp.Or(s.URL, c.Page()),
	})
	return err
}
