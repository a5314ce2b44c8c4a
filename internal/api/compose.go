package api

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// composer writes the bodies of one review's tickets. It reads what they share only once.
type composer struct {
	*Call
	review     review.Review
	repository *review.PullRequest
	snapshots  map[string]*review.Snapshot
}

// compose writes a ticket's body from its findings, unless somebody has written one.
func (c *composer) compose(ctx context.Context, t *Ticket) error {
	if t.BodyEdited {
		return nil
	}
	findings, _, err := c.named(ctx, t.FindingIDs)
	if err != nil {
		return err
	}
	if c.repository == nil {
		if c.review, err = c.Store.Review(ctx, c.Place.ReviewID); err != nil {
			return err
		}
		kind, home := c.forgePage(ctx, c.review)
		c.repository, c.snapshots = &review.PullRequest{Forge: kind, Repository: home}, map[string]*review.Snapshot{}
	}
	v, snapshots := c.review, c.snapshots
	var parts []string
	add := func(heading, text string) {
		if text != "" {
			parts = append(parts, heading+text)
		}
	}
	add("**Impact:** ", impact(findings))
	for _, f := range findings {
		place := report.Code(report.Place(f.Location))
		// A pruned run leaves its finding with no commit to link to.
		if snapshots[f.RunID] == nil {
			if run, err := c.Store.Run(ctx, f.RunID); err == nil {
				snapshots[f.RunID] = &run.Snapshot
			}
		}
		if snap := snapshots[f.RunID]; snap != nil {
			place = linked(place, forge.Permalink(c.repository, *snap, f.Location))
		}
		add("### ", report.Inline(f.Title))
		add("", fmt.Sprintf("%s · %s · %s", place, f.Severity, linked("finding "+report.Code(f.ID), c.page("findings", f.ID))))
		add("", report.Prose(f.Body))
		add("**Why it matters:** ", report.Prose(f.Why))
		add("**Fix:** ", report.Prose(f.Fix))
	}
	back := "From " + linked("the review of "+report.Code(v.Name), c.page("reviews", v.ID))
	if v.PullRequest != nil {
		back += ", " + linked(fmt.Sprintf("pull request %d", v.PullRequest.Number), v.PullRequest.URL)
	}
	add("", back+".")
	t.Body = strings.Join(parts, "\n\n")
	return nil
}

func impact(findings []review.Finding) string {
	if len(findings) == 0 {
		return ""
	}
	worst, files := review.Low, map[string]bool{}
	for _, f := range findings {
		if files[f.Path] = true; f.Severity.Rank() > worst.Rank() {
			worst = f.Severity
		}
	}
	return fmt.Sprintf("%s in %s; the highest severity is %s.", review.Count(len(findings), "finding"), review.Count(len(files), "file"), worst)
}

// page is the address of one of the server's pages, or empty where the server has none.
func (s *Server) page(kind, id string) string {
	if s.URL == "" {
		return ""
	}
	return strings.TrimSuffix(s.URL, "/") + "/" + kind + "/" + url.PathEscape(id)
}

func linked(text, address string) string {
	if address == "" {
		return text
	}
	return "[" + text + "](" + strings.NewReplacer("(", "%28", ")", "%29", " ", "%20").Replace(address) + ")"
}

// forgePage finds the repository's page on a forge. Both results may be empty.
func (c *Call) forgePage(ctx context.Context, v review.Review) (kind, home string) {
	if pr := v.PullRequest; pr != nil {
		return pr.Forge, pr.Repository
	}
	o, err := c.options(ctx, v.RepositoryID, nil, withoutModels())
	if err != nil {
		return "", ""
	}
	home = o.Repository.URL
	if site, err := launch.Locate(ctx, o); err == nil && site.Repo != nil && home == "" {
		remote, _ := site.Repo.RemoteURL(ctx)
		home = pageOfRemote(remote)
	}
	for name, hint := range map[string]string{"gitlab": "//gitlab.", "gitea": "//gitea."} {
		if strings.Contains(home, hint) {
			kind = name
		}
	}
	return kind, home
}

// pageOfRemote turns a git remote into a web address with no credentials.
func pageOfRemote(remote string) string {
	if host, path, ok := strings.Cut(remote, ":"); ok && !strings.HasPrefix(path, "//") {
		remote = "ssh://" + host + "/" + path
	}
	address, err := url.Parse(remote)
	if err != nil || address.Host == "" {
		return ""
	}
	page := url.URL{Scheme: address.Scheme, Host: address.Host, Path: strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), ".git")}
	if page.Scheme != "http" && page.Scheme != "https" {
		page.Scheme, page.Host = "https", address.Hostname()
	}
	return page.String()
}
