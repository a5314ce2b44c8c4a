package forge

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

type gitlabClient struct {
	Address
	api *gitlab.Client
	iid int64
	// bot matches the accounts behind project and group tokens, and service accounts.
	bot *regexp.Regexp
}

func openGitLab(at Address, web *http.Client) (Client, error) {
	api, err := gitlab.NewClient("", gitlab.WithBaseURL(at.API), gitlab.WithHTTPClient(web), gitlab.WithoutRetries())
	return &gitlabClient{at, api, int64(at.Number), regexp.MustCompile(`^((project|group)_\d+_bot|service_account_)`)}, err
}

func (c *gitlabClient) user(id int64, login string) User {
	return User{ID: id, Login: login, Bot: c.bot.MatchString(login)}
}

func (c *gitlabClient) PullRequest(ctx context.Context) (PullRequest, error) {
	mr, _, err := c.api.MergeRequests.GetMergeRequest(c.Path, c.iid, nil, gitlab.WithContext(ctx))
	if err != nil {
		return PullRequest{}, err
	}
	author := cmp.Or(mr.Author, &gitlab.BasicUser{})
	pr := PullRequest{
		Title: mr.Title, Description: mr.Description, Author: c.user(author.ID, author.Username),
		Base: mr.DiffRefs.StartSha, BaseBranch: mr.TargetBranch, Head: cmp.Or(mr.SHA, mr.DiffRefs.HeadSha), HeadBranch: mr.SourceBranch,
		Open: mr.State == "opened", Draft: mr.Draft, Fork: mr.SourceProjectID != mr.TargetProjectID,
	}
	if pr.Fork {
		pr.project = mr.SourceProjectID
	}
	p := cmp.Or(mr.HeadPipeline, &gitlab.Pipeline{})
	if p.Ref == fmt.Sprintf("refs/merge-requests/%d/merge", c.iid) {
		merge, _, err := c.api.Commits.GetCommit(c.Path, p.SHA, nil, gitlab.WithContext(ctx))
		if err != nil && !errors.Is(err, ErrNotFound) {
			return pr, err
		}
		// Just after a push, the pipeline is still that of the head before.
		if err == nil && slices.Contains(merge.ParentIDs, pr.Head) {
			pr.merged = p.SHA
		}
	}
	if p.SHA == pr.Head || pr.merged != "" {
		if pr.pipeline = p.ID; p.ProjectID == mr.TargetProjectID {
			pr.project = 0
		}
	}
	return pr, nil
}

// statusProject is the merge request's own project, unless the head's pipeline is a fork's.
func (c *gitlabClient) statusProject(pr PullRequest) any {
	if pr.project != 0 {
		return pr.project
	}
	return c.Path
}

func (c *gitlabClient) Self(ctx context.Context) (string, error) {
	user, _, err := c.api.Users.CurrentUser(gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return user.Username, nil
}

func (c *gitlabClient) CanWrite(ctx context.Context, user User) (bool, error) {
	member, _, err := c.api.ProjectMembers.GetInheritedProjectMember(c.Path, user.ID, gitlab.WithContext(ctx))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil && member.AccessLevel >= gitlab.DeveloperPermissions, err
}

func (c *gitlabClient) comment(note *gitlab.Note) Comment {
	return Comment{
		ID: note.ID, Place: Conversation, Author: c.user(note.Author.ID, note.Author.Username), Body: note.Body,
		URL: fmt.Sprintf("%s#note_%d", c.Page(), note.ID), Created: *cmp.Or(note.CreatedAt, &time.Time{}),
	}
}

func (c *gitlabClient) Comments(ctx context.Context) (all []Comment, err error) {
	options := &gitlab.ListMergeRequestDiscussionsOptions{ListOptions: gitlab.ListOptions{PerPage: pageSize}}
	discussions, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Discussion, *gitlab.Response, error) {
		return c.api.Discussions.ListMergeRequestDiscussions(c.Path, c.iid, options, gitlab.WithContext(ctx), page)
	})
	for _, d := range discussions {
		for _, note := range d.Notes {
			comment := c.comment(note)
			if d.Notes[0].Position != nil {
				comment.Place, comment.Thread = OnLine, d.ID
			}
			if !note.System {
				all = append(all, comment)
			}
		}
	}
	return all, err
}

func (c *gitlabClient) Post(ctx context.Context, body string) (Comment, error) {
	note, _, err := c.api.Notes.CreateMergeRequestNote(c.Path, c.iid, &gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	if err != nil {
		return Comment{}, err
	}
	return c.comment(note), nil
}

func (c *gitlabClient) Edit(ctx context.Context, comment Comment, body string) (err error) {
	if comment.Place == OnLine {
		options := &gitlab.UpdateMergeRequestDiscussionNoteOptions{Body: &body}
		_, _, err = c.api.Discussions.UpdateMergeRequestDiscussionNote(c.Path, c.iid, comment.Thread, comment.ID, options, gitlab.WithContext(ctx))
	} else {
		_, _, err = c.api.Notes.UpdateMergeRequestNote(c.Path, c.iid, comment.ID, &gitlab.UpdateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	}
	return err
}

// Review opens one discussion for each comment. Publishing drafts together
// would also publish those that the token's owner is still writing.
func (c *gitlabClient) Review(ctx context.Context, r Review) (posted int, err error) {
	mr, _, err := c.api.MergeRequests.GetMergeRequest(c.Path, c.iid, nil, gitlab.WithContext(ctx))
	if err != nil {
		return 0, err
	}
	for _, inline := range r.Inline {
		position := gitlabPosition(inline)
		position.BaseSHA, position.StartSHA, position.HeadSHA = &mr.DiffRefs.BaseSha, &mr.DiffRefs.StartSha, &r.Head
		options := &gitlab.CreateMergeRequestDiscussionOptions{Body: &inline.Body, Position: position}
		if _, _, err := c.api.Discussions.CreateMergeRequestDiscussion(c.Path, c.iid, options, gitlab.WithContext(ctx)); err != nil {
			return posted, err
		}
		posted++
	}
	switch r.Event {
	case JustComment:
		return posted, nil
	case Approve:
		err = c.approve(ctx, r.Head)
	case RequestChanges:
		// The REST API has no such request. Not found means that there was no approval to take back.
		if _, err = c.api.MergeRequestApprovals.UnapproveMergeRequest(c.Path, c.iid, gitlab.WithContext(ctx)); errors.Is(err, ErrNotFound) {
			err = nil
		}
	}
	if err == nil {
		_, err = c.Post(ctx, r.Body)
	}
	return posted, err
}

// approve looks behind a 401, which GitLab also gives to a user who has approved already, or who may not.
func (c *gitlabClient) approve(ctx context.Context, head string) error {
	_, _, err := c.api.MergeRequestApprovals.ApproveMergeRequest(c.Path, c.iid, &gitlab.ApproveMergeRequestOptions{SHA: &head}, gitlab.WithContext(ctx))
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Status != http.StatusUnauthorized {
		return err
	}
	self, err := c.Self(ctx)
	if err != nil {
		return err
	}
	approvals, _, err := c.api.MergeRequestApprovals.GetConfiguration(c.Path, c.iid, gitlab.WithContext(ctx))
	if err != nil || slices.ContainsFunc(approvals.ApprovedBy, func(by *gitlab.MergeRequestApproverUser) bool {
		return by != nil && by.User != nil && by.User.Username == self
	}) {
		return err
	}
	return fmt.Errorf("%s may not approve this merge request; make it an eligible approver, or publish without --approve", self)
}

// gitlabPosition names an unchanged line by both of its numbers, and any other by one.
func gitlabPosition(inline Inline) *gitlab.PositionOptions {
	line := func(l Line) *gitlab.LinePositionOptions {
		at := &gitlab.LinePositionOptions{LineCode: new(fmt.Sprintf("%x_%d_%d", sha1.Sum([]byte(inline.Path)), l.Old, l.New)), Type: new("new")}
		if !l.Added {
			at.OldLine, at.Type = new(int64(l.Old)), new("old")
		}
		if !l.Removed {
			at.NewLine = new(int64(l.New))
		}
		return at
	}
	last := line(inline.Last)
	position := &gitlab.PositionOptions{
		PositionType: new("text"), NewPath: &inline.Path, OldPath: new(cmp.Or(inline.OldPath, inline.Path)), OldLine: last.OldLine, NewLine: last.NewLine,
	}
	if inline.First != inline.Last {
		position.LineRange = &gitlab.LineRangeOptions{Start: line(inline.First), End: last}
	}
	return position
}

func (c *gitlabClient) Resolve(ctx context.Context, comment Comment, resolved bool) error {
	options := &gitlab.ResolveMergeRequestDiscussionOptions{Resolved: &resolved}
	_, _, err := c.api.Discussions.ResolveMergeRequestDiscussion(c.Path, c.iid, comment.Thread, options, gitlab.WithContext(ctx))
	return err
}

func (c *gitlabClient) Checks(ctx context.Context, pr PullRequest) ([]Check, error) {
	options := &gitlab.GetCommitStatusesOptions{ListOptions: gitlab.ListOptions{PerPage: pageSize}}
	statuses := gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]*gitlab.CommitStatus, *gitlab.Response, error) {
		return c.api.Commits.GetCommitStatuses(c.statusProject(pr), cmp.Or(pr.merged, pr.Head), options, gitlab.WithContext(ctx), page)
	})
	return collect(nil, statuses, func(s *gitlab.CommitStatus) Check { return Check{s.Name, s.Status, s.Description} })
}

// SetStatus joins the head's pipeline. A pipeline of its own would be the newest, and hide the other's failures.
func (c *gitlabClient) SetStatus(ctx context.Context, pr PullRequest, s Status) error {
	options := &gitlab.SetCommitStatusOptions{State: gitlab.Failed, Name: new(StatusName), Description: &s.Description, TargetURL: new(cmp.Or(s.URL, c.Page()))}
	if s.State == Success || s.State == Pending {
		options.State = gitlab.BuildStateValue(s.State)
	}
	if pr.pipeline != 0 {
		options.PipelineID = &pr.pipeline
	} else {
		options.Ref = &pr.HeadBranch
	}
	_, _, err := c.api.Commits.SetCommitStatus(c.statusProject(pr), cmp.Or(pr.merged, pr.Head), options, gitlab.WithContext(ctx))
	if s.State == Pending && errors.Is(err, ErrInvalid) {
		return nil // it is pending already
	}
	return err
}
