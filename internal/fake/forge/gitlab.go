package forge

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tribunal-review/tribunal/internal/forge"
)

const (
	gitlabProject = "/api/v4/projects/{project}"
	gitlabRequest = gitlabProject + "/merge_requests/{pull}"
	gitlabBody    = 1000000
)

// quickAction is what GitLab would run with the poster's rights.
var quickAction = regexp.MustCompile(`(?m)^/(merge|approve|close|label|assign|rebase|unapprove)\b`)

func gitlabUser(account string) object {
	if account == Bot || account == ReadOnly {
		return object{"id": 1, "username": "project_1_bot_0a1b"}
	}
	return object{"id": accountID(account), "username": account}
}

func gitlabNote(c *Comment) object {
	note := object{"id": c.ID, "body": c.Body, "author": gitlabUser(c.Author), "created_at": c.Created, "system": c.Place == forge.ReviewBody}
	if c.Place == forge.OnLine {
		note["position"] = object{"new_path": c.Path, "new_line": c.Line}
	}
	return note
}

// note stores or edits a note.
func (s *Server) note(c call, m *Comment, text string) (int, any) {
	if quickAction.MatchString(text) {
		s.t.Errorf("GitLab would run a quick action in: %s", text)
	}
	switch {
	case m == nil:
		return refuse(http.StatusNotFound, "404 Not found")
	case text == "" || utf8.RuneCountInString(text) > gitlabBody:
		return refuse(http.StatusBadRequest, "Note is blank, or too long")
	case m.ID == 0:
		m.Pull, m.Author, m.Body = c.pull.Number, c.account, text
		return http.StatusCreated, gitlabNote(s.add(*m))
	case m.Author != c.account:
		return refuse(http.StatusForbidden, "403 Forbidden")
	}
	m.Body = text
	return http.StatusOK, gitlabNote(m)
}

func (s *Server) routeGitLab() {
	handle(s, "GET /api/v4/user", func(c call, _ none) (int, any) { return http.StatusOK, gitlabUser(c.account) })
	handle(s, "GET "+gitlabProject+"/members/all/{id}", func(c call, _ none) (int, any) {
		const reporter, developer = 20, 30
		if level := map[int]int{accountID(Bot): developer, accountID(Writer): developer, accountID(Reader): reporter}[int(c.number("id"))]; level > 0 {
			return http.StatusOK, object{"access_level": level}
		}
		return refuse(http.StatusNotFound, "404 Not found")
	})
	handle(s, "GET "+gitlabRequest, func(c call, _ none) (int, any) {
		p := c.pull
		if c.PathValue("project") != Repository {
			return refuse(http.StatusNotFound, "404 Project Not Found")
		}
		return http.StatusOK, object{
			"iid": p.Number, "title": p.Title, "description": p.Description, "author": gitlabUser(p.Author),
			"state": map[bool]string{false: "opened", true: "closed"}[p.Closed], "sha": s.commit(p.Head), "diff_refs": s.diffRefs(p),
			"target_branch": p.Base, "source_branch": p.Head, "target_project_id": 1, "source_project_id": map[bool]int{false: 1, true: 2}[p.Fork],
			"head_pipeline": s.mergedPipeline(p),
		}
	})
	handle(s, "GET "+gitlabProject+"/repository/commits/{sha}", func(c call, _ none) (int, any) {
		return http.StatusOK, object{"parent_ids": strings.Fields(s.run("rev-parse", c.PathValue("sha")+"^@"))}
	})
	handle(s, "GET "+gitlabRequest+"/discussions", func(c call, _ none) (int, any) {
		var list []object
		byThread := map[int64]object{}
		for _, m := range s.comments {
			if m.Pull != c.pull.Number {
				continue
			}
			if byThread[m.Thread] == nil {
				byThread[m.Thread] = object{"id": strconv.FormatInt(m.Thread, 10), "notes": []object{}}
				list = append(list, byThread[m.Thread])
			}
			byThread[m.Thread]["notes"] = append(byThread[m.Thread]["notes"].([]object), gitlabNote(m))
		}
		return http.StatusOK, paged(c, list, 20)
	})
	handle(s, "POST "+gitlabRequest+"/discussions", s.gitlabDiscussion)
	handle(s, "POST "+gitlabRequest+"/notes", func(c call, in body) (int, any) { return s.note(c, &Comment{Place: forge.Conversation}, in.Body) })
	for _, route := range []string{"/notes/{id}", "/discussions/{thread}/notes/{id}"} {
		handle(s, "PUT "+gitlabRequest+route, func(c call, in body) (int, any) { return s.note(c, s.comment(c.number("id")), in.Body) })
	}
	handle(s, "PUT "+gitlabRequest+"/discussions/{thread}", func(c call, in struct{ Resolved bool }) (int, any) {
		root := s.comment(c.number("thread"))
		if root == nil || root.Place != forge.OnLine {
			return refuse(http.StatusNotFound, "404 Discussion Not Found")
		}
		root.Resolved = in.Resolved
		return http.StatusOK, object{}
	})
	handle(s, "POST "+gitlabRequest+"/approve", func(c call, in struct{ SHA string }) (int, any) {
		if in.SHA != s.commit(c.pull.Head) {
			return refuse(http.StatusConflict, "SHA does not match HEAD of source branch")
		}
		s.add(Comment{Pull: c.pull.Number, Place: forge.ReviewBody, Author: c.account, Body: "approved this merge request", Event: "approve"})
		return http.StatusCreated, object{}
	})
	handle(s, "POST "+gitlabRequest+"/unapprove", func(c call, _ none) (int, any) {
		if !slices.ContainsFunc(s.comments, func(m *Comment) bool { return m.Pull == c.pull.Number && m.Author == c.account && m.Event == "approve" }) {
			return refuse(http.StatusNotFound, "404 Not Found")
		}
		s.add(Comment{Pull: c.pull.Number, Place: forge.ReviewBody, Author: c.account, Body: "unapproved this merge request", Event: "unapprove"})
		return http.StatusCreated, object{}
	})

	handle(s, "POST "+gitlabProject+"/statuses/{sha}", func(c call, in struct{ Name, State, Description string }) (int, any) {
		switch {
		case !mayWrite(c.account):
			return refuse(http.StatusForbidden, "403 Forbidden")
		case s.commit(c.PathValue("sha")) == "":
			return refuse(http.StatusNotFound, "404 Commit Not Found")
		case !slices.Contains(strings.Fields("pending running success failed canceled skipped"), in.State) || utf8.RuneCountInString(in.Description) > 255:
			return refuse(http.StatusBadRequest, "state does not have a valid value, or description is too long")
		}
		s.statuses = append(s.statuses, Status{c.PathValue("sha"), in.Name, in.State, in.Description})
		return http.StatusCreated, object{}
	})
	handle(s, "GET "+gitlabProject+"/repository/commits/{sha}/statuses", func(c call, _ none) (int, any) {
		var list []object
		for _, status := range s.latest(c.PathValue("sha")) {
			list = append(list, object{"name": status.Name, "status": status.State, "description": status.Description})
		}
		return http.StatusOK, paged(c, list, 20)
	})
}

func (s *Server) mergedPipeline(p *Pull) any {
	if p.Merged == "" {
		return nil
	}
	return object{"id": 7, "project_id": 1, "sha": s.commit(p.Merged), "ref": fmt.Sprintf("refs/merge-requests/%d/merge", p.Number)}
}

func (s *Server) diffRefs(p *Pull) object {
	return object{"base_sha": s.run("merge-base", p.Base, p.Head), "start_sha": s.commit(p.Base), "head_sha": s.commit(p.Head)}
}

type gitlabLine struct {
	Old  int    `json:"old_line"`
	New  int    `json:"new_line"`
	Code string `json:"line_code"`
}

type gitlabDiscussion struct {
	Body     string
	Position struct {
		gitlabLine
		Type    string                           `json:"position_type"`
		Base    string                           `json:"base_sha"`
		Start   string                           `json:"start_sha"`
		Head    string                           `json:"head_sha"`
		NewPath string                           `json:"new_path"`
		OldPath string                           `json:"old_path"`
		Range   *struct{ Start, End gitlabLine } `json:"line_range"`
	}
}

// gitlabDiscussion wants an added line's new number alone, a removed one's old alone, and both of any other.
func (s *Server) gitlabDiscussion(c call, in gitlabDiscussion) (int, any) {
	p, refs := in.Position, s.diffRefs(c.pull)
	lines := s.diffLines(c.pull, p.Head, p.NewPath)
	exists := func(at gitlabLine) bool {
		return slices.ContainsFunc(lines, func(l diffLine) bool { return l.old == at.Old && l.new == at.New })
	}
	first := p.gitlabLine
	if p.Range != nil {
		first = p.Range.Start
	}
	if p.Type != "text" || p.OldPath == "" || p.Base != refs["base_sha"] || p.Start != refs["start_sha"] || !exists(p.gitlabLine) || !exists(first) ||
		p.Range != nil && !strings.HasPrefix(first.Code, fmt.Sprintf("%x_", sha1.Sum([]byte(p.NewPath)))) {
		return refuse(http.StatusBadRequest, "400 Bad request - Note {:line_code=>[\"must be a valid line code\"]}")
	}
	status, note := s.note(c, &Comment{Place: forge.OnLine, Path: p.NewPath, Start: cmp.Or(first.New, first.Old), Line: cmp.Or(p.New, p.Old), OnBase: p.New == 0}, in.Body)
	return status, object{"id": strconv.FormatInt(s.lastID, 10), "notes": []any{note}}
}
