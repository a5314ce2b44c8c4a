package forge

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tribunal-review/tribunal/internal/forge"
)

const (
	githubAPI  = "/api/v3"
	githubRepo = githubAPI + "/repos/" + Repository
	githubBody = 65536
	// githubInline is the size past which a review is refused here. GitHub states none, but large ones time out.
	githubInline = 50
)

type body struct{ Body string }

func githubUser(account string) object {
	if account == Bot || account == ReadOnly {
		return object{"id": 1, "login": "github-actions[bot]", "type": "Bot"}
	}
	return object{"id": accountID(account), "login": account, "type": "User"}
}

func (s *Server) githubComment(c *Comment) object {
	o := object{
		"id": c.ID, "body": c.Body, "user": githubUser(c.Author), "created_at": c.Created, "submitted_at": c.Created,
		"html_url": fmt.Sprintf("%s#comment-%d", s.page(c.Pull), c.ID),
	}
	if c.Thread != c.ID {
		o["in_reply_to_id"] = c.Thread
	}
	return o
}

func unfit(text string) bool { return text == "" || utf8.RuneCountInString(text) > githubBody }

func (s *Server) routeGitHub() {
	handle(s, "GET "+githubAPI+"/user", func(c call, _ none) (int, any) {
		if githubUser(c.account)["type"] == "Bot" {
			return refuse(http.StatusForbidden, "Resource not accessible by integration")
		}
		return http.StatusOK, githubUser(c.account)
	})
	handle(s, "GET "+githubRepo+"/installation", func(call, none) (int, any) { return http.StatusOK, object{"id": 7} })
	handle(s, "POST "+githubAPI+"/app/installations/7/access_tokens", func(call, none) (int, any) {
		return http.StatusCreated, object{"token": Token(Bot), "expires_at": time.Now().Add(time.Hour)}
	})
	handle(s, "GET "+githubRepo+"/collaborators/{user}/permission", func(c call, _ none) (int, any) {
		return http.StatusOK, object{"permission": map[bool]string{true: "write", false: "read"}[mayWrite(c.PathValue("user"))]}
	})
	handle(s, "GET "+githubRepo+"/pulls/{pull}", func(c call, _ none) (int, any) {
		p := c.pull
		return http.StatusOK, object{
			"number": p.Number, "title": p.Title, "body": p.Description, "user": githubUser(p.Author),
			"state": map[bool]string{false: "open", true: "closed"}[p.Closed],
			"base":  object{"ref": p.Base, "sha": s.commit(p.Base), "repo": object{"id": 1}},
			"head":  object{"ref": p.Head, "sha": s.commit(p.Head), "repo": object{"id": map[bool]int{false: 1, true: 2}[p.Fork]}},
		}
	})
	for route, place := range map[string]forge.Place{"/issues/{pull}/comments": forge.Conversation, "/pulls/{pull}/comments": forge.OnLine, "/pulls/{pull}/reviews": forge.ReviewBody} {
		handle(s, "GET "+githubRepo+route, func(c call, _ none) (int, any) {
			var list []object
			for _, m := range s.comments {
				if m.Pull == c.pull.Number && m.Place == place {
					list = append(list, s.githubComment(m))
				}
			}
			return http.StatusOK, paged(c, list, 30)
		})
	}
	handle(s, "POST "+githubRepo+"/issues/{pull}/comments", func(c call, in body) (int, any) {
		if unfit(in.Body) {
			return refuse(http.StatusUnprocessableEntity, "Body is blank, or too long (maximum is 65536 characters)")
		}
		return http.StatusCreated, s.githubComment(s.add(Comment{Pull: c.pull.Number, Place: forge.Conversation, Author: c.account, Body: in.Body}))
	})
	for route, place := range map[string]forge.Place{"/issues/comments/{id}": forge.Conversation, "/pulls/comments/{id}": forge.OnLine} {
		handle(s, "PATCH "+githubRepo+route, func(c call, in body) (int, any) {
			switch m := s.comment(c.number("id")); {
			case m == nil || m.Place != place:
				return refuse(http.StatusNotFound, "Not Found")
			case m.Author != c.account && !mayWrite(c.account):
				return refuse(http.StatusForbidden, "Must have write access")
			case unfit(in.Body):
				return refuse(http.StatusUnprocessableEntity, "Body is blank, or too long (maximum is 65536 characters)")
			default:
				m.Body = in.Body
				return http.StatusOK, s.githubComment(m)
			}
		})
	}
	handle(s, "POST "+githubRepo+"/pulls/{pull}/reviews", s.githubReview)
	handle(s, "POST /api/graphql", s.githubGraphQL)

	handle(s, "POST "+githubRepo+"/statuses/{sha}", func(c call, in struct{ Context, State, Description string }) (int, any) {
		switch {
		case !mayWrite(c.account):
			return refuse(http.StatusNotFound, "Not Found")
		case s.commit(c.PathValue("sha")) == "":
			return refuse(http.StatusUnprocessableEntity, "No commit found for SHA")
		case utf8.RuneCountInString(in.Description) > 140 || strings.ContainsFunc(in.Description, func(r rune) bool { return r > 0xffff }):
			return refuse(http.StatusUnprocessableEntity, "description is too long, or holds 4-byte Unicode")
		}
		s.statuses = append(s.statuses, Status{c.PathValue("sha"), in.Context, in.State, in.Description})
		return http.StatusCreated, object{}
	})
	handle(s, "GET "+githubRepo+"/commits/{sha}/status", func(c call, _ none) (int, any) {
		var list []object
		for _, status := range s.latest(c.PathValue("sha")) {
			list = append(list, object{"context": status.Name, "state": status.State, "description": status.Description})
		}
		return http.StatusOK, object{"statuses": paged(c, list, 30)}
	})
	handle(s, "GET "+githubRepo+"/commits/{sha}/check-runs", func(call, none) (int, any) {
		return http.StatusOK, object{"total_count": 1, "check_runs": []object{{"name": "build", "status": "completed", "conclusion": "success"}}}
	})
}

type githubReview struct {
	CommitID    string `json:"commit_id"`
	Body, Event string
	Comments    []struct {
		Path, Body, Side string
		Line             int
		StartLine        int    `json:"start_line"`
		StartSide        string `json:"start_side"`
	}
}

// githubReview takes all of a review or none of it.
func (s *Server) githubReview(c call, in githubReview) (int, any) {
	switch {
	case in.Event != "APPROVE" && unfit(in.Body), len(in.Comments) > githubInline, s.commit(in.CommitID) == "":
		return refuse(http.StatusUnprocessableEntity, "Unprocessable Entity")
	case in.Event != "COMMENT" && c.account == c.pull.Author:
		return refuse(http.StatusUnprocessableEntity, "Can not approve or request changes on your own pull request")
	}
	diffs := map[string][]diffLine{}
	for _, m := range in.Comments {
		if diffs[m.Path] == nil {
			diffs[m.Path] = s.diffLines(c.pull, in.CommitID, m.Path)
		}
		lines := diffs[m.Path]
		find := func(side string, n int) int {
			return slices.IndexFunc(lines, func(l diffLine) bool { return n > 0 && (side == "LEFT" && l.old == n || side == "RIGHT" && l.new == n) })
		}
		last := find(m.Side, m.Line)
		if first := find(m.StartSide, m.StartLine); last < 0 || m.StartLine != 0 && (first < 0 || first >= last || lines[first].hunk != lines[last].hunk) {
			return refuse(http.StatusUnprocessableEntity, "Line could not be resolved")
		}
		if unfit(m.Body) {
			return refuse(http.StatusUnprocessableEntity, "Body is blank, or too long (maximum is 65536 characters)")
		}
	}
	review := s.add(Comment{Pull: c.pull.Number, Place: forge.ReviewBody, Author: c.account, Body: in.Body, Event: strings.ToLower(in.Event)})
	for _, m := range in.Comments {
		s.add(Comment{
			Pull: c.pull.Number, Place: forge.OnLine, Author: c.account, Body: m.Body,
			Path: m.Path, Start: cmp.Or(m.StartLine, m.Line), Line: m.Line, OnBase: m.Side == "LEFT",
		})
	}
	return http.StatusOK, s.githubComment(review)
}

type graphQL struct {
	Query     string
	Variables struct {
		Number          int
		After, ThreadID string
	}
}

func (s *Server) githubGraphQL(c call, in graphQL) (int, any) {
	data := func(o object) (int, any) { return http.StatusOK, object{"data": o} }
	id, _ := strconv.ParseInt(strings.TrimPrefix(in.Variables.ThreadID, "thread-"), 10, 64)
	switch root := s.comment(id); {
	case strings.Contains(in.Query, "viewer"):
		return data(object{"viewer": githubUser(c.account)})
	case strings.Contains(in.Query, "resolveReviewThread") && (root == nil || !mayWrite(c.account)):
		return http.StatusOK, object{"errors": []object{{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}}}
	case strings.Contains(in.Query, "resolveReviewThread"):
		root.Resolved = !strings.Contains(in.Query, "unresolve")
		return data(object{})
	}
	var threads []object
	for _, m := range s.comments {
		if m.Pull == in.Variables.Number && m.Place == forge.OnLine && m.Thread == m.ID {
			threads = append(threads, object{"id": fmt.Sprint("thread-", m.ID), "isResolved": m.Resolved, "comments": object{"nodes": []object{{"databaseId": m.ID}}}})
		}
	}
	from, _ := strconv.Atoi(in.Variables.After)
	to := min(from+100, len(threads))
	page := object{"nodes": threads[from:to], "pageInfo": object{"hasNextPage": to < len(threads), "endCursor": strconv.Itoa(to)}}
	return data(object{"repository": object{"pullRequest": object{"reviewThreads": page}}})
}
