package api

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// RepositoryName names a repository in an input.
type RepositoryName struct {
	RepositoryID string `json:"repository_id,omitempty" doc:"A registered repository's id, name or folder. Default: the server's own."`
}

// Configuration is what an agent needs to know before it orchestrates a review.
type Configuration struct {
	State      string                         `json:"state" enum:"configured,absent,unknown" doc:"Of the repository's config file. When it is absent the defaults hold; when it is unknown, stop."`
	Reason     string                         `json:"reason,omitempty"`
	Repository review.Repository              `json:"repository"`
	Lenses     []LensSummary                  `json:"lenses"`
	Families   []lens.Family                  `json:"families" doc:"The branches of the lens tree."`
	Sections   []string                       `json:"sections"`
	FailOn     review.Severity                `json:"fail_on,omitempty"`
	Scales     map[string][]any               `json:"scales"`
	Requests   []CannedRequest                `json:"requests"`
	Writable   map[string]map[string][]string `json:"writable" doc:"The fields that an agent may send, by resource and operation."`
	Warnings   []string                       `json:"warnings,omitempty"`
}

// LensSummary is a lens without its brief.
type LensSummary struct {
	ID      string   `json:"id"`
	Summary string   `json:"summary,omitempty"`
	Source  string   `json:"source"`
	Paths   []string `json:"paths,omitempty"`
	Effort  string   `json:"effort"`
	Dormant bool     `json:"dormant,omitempty"`
	Needs   []string `json:"needs,omitempty"`
}

func getConfig(ctx context.Context, c *Call, _ RepositoryName) (out Configuration, err error) {
	out = Configuration{State: "configured", Lenses: []LensSummary{}, Families: []lens.Family{}, Sections: []string{},
		Scales: map[string][]any{}, Requests: CannedRequests(), Writable: map[string]map[string][]string{}}
	if out.Repository, err = c.Store.Repository(ctx, c.Place.RepositoryID); err != nil {
		return out, err
	}
	for name, s := range scales() {
		out.Scales[name] = s.values
	}
	for _, op := range c.table {
		if op.hasBody() && op.Tools != NoTool {
			if out.Writable[op.Resource] == nil {
				out.Writable[op.Resource] = map[string][]string{}
			}
			out.Writable[op.Resource][op.Name] = c.writable(op)
		}
	}
	cause := c.withPolicy(ctx, func(site *launch.Site, lenses []review.Lens, warnings []string) error {
		out.Families, out.Sections, out.FailOn, out.Warnings = lens.Families(lenses), site.Settings.Sections, site.Settings.FailOn, warnings
		for _, l := range lenses {
			out.Lenses = append(out.Lenses, LensSummary{l.ID, l.Summary, l.Source, l.Paths, l.Effort, l.Dormant, l.Needs})
		}
		if site.Policy == nil {
			return errors.New("there is no base to read the config from: start the server with --base")
		}
		if _, err := fs.Stat(site.Policy, config.RepositoryFile); errors.Is(err, fs.ErrNotExist) {
			out.State, out.Reason = "absent", site.PolicyRevision+" has no "+config.RepositoryFile+", so the defaults hold"
		}
		return nil
	})
	if cause != nil {
		out.State, out.Reason = "unknown", cause.Error()
	}
	return out, nil
}

// writable lists the fields of an operation's body.
func (s *Server) writable(op *Operation) []string {
	names := []string{}
	for _, f := range s.fields(op.inputSchema, "") {
		if !op.inPath(f.name) && f.name != "expect" {
			names = append(names, f.name)
		}
	}
	return names
}

// withPolicy runs fn on the settings and lenses that a new run of the call's repository would have.
func (c *Call) withPolicy(ctx context.Context, fn func(site *launch.Site, lenses []review.Lens, warnings []string) error) error {
	o, err := c.options(ctx, c.Place.RepositoryID, nil, config.Flags{})
	if err != nil {
		return err
	}
	var notes []string
	if o.Hosts != nil {
		// A forge's repository has no branch here but those of its pull requests.
		latest, err := c.Store.Reviews(ctx, store.ReviewFilter{RepositoryIDs: []string{c.Place.RepositoryID}, Limit: 1})
		if err != nil {
			return err
		}
		if len(latest) == 0 || latest[0].PullRequest == nil {
			return errors.New("the server knows this repository only by its pull requests, and has reviewed none yet")
		}
		o.Pull.Name = latest[0].PullRequest.URL
		notes = append(notes, "this is the config on the base of "+o.Pull.Name+"; a run takes that of its own base")
	}
	site, err := launch.Open(ctx, o)
	if err != nil {
		return err
	}
	defer site.Close()
	if site.Repo == nil {
		return errors.New(site.Dir + " is not a git repository")
	}
	lenses, warnings, err := site.Lenses()
	if err != nil {
		return err
	}
	return fn(site, lenses, append(warnings, notes...))
}

// BriefQuery is the input of get_brief.
type BriefQuery struct {
	Lens  string `json:"lens" minLength:"1"`
	RunID string `json:"run_id,omitempty" doc:"Take the lens as this run has it."`
	RepositoryName
}

// Brief is all that one lens's reviewer is told. It holds no other lens's text.
type Brief struct {
	Lens      string   `json:"lens"`
	Effort    string   `json:"effort"`
	Contract  string   `json:"contract" doc:"The same for every lens."`
	Inherited []string `json:"inherited" doc:"The briefs of its families, outermost first."`
	Brief     string   `json:"brief"`
	Rules     []string `json:"rules,omitempty" doc:"A team practice's rules. A blocking finding must quote one."`
}

func getBrief(ctx context.Context, c *Call, in BriefQuery) (out Brief, err error) {
	choose := func(_ *launch.Site, lenses []review.Lens, _ []string) error {
		ids, err := lens.Choose(lenses, []string{in.Lens})
		if err != nil {
			return notFound("%v", err)
		}
		if len(ids) != 1 {
			return Invalid("lens: %s is a family: name one of %s", in.Lens, strings.Join(ids, ", "))
		}
		l := lenses[slices.IndexFunc(lenses, func(l review.Lens) bool { return l.ID == ids[0] })]
		out = Brief{l.ID, l.Effort, contract, append([]string{}, l.Inherited...), l.Brief, l.Rules}
		return nil
	}
	if c.Place.RunID == "" {
		err = c.withPolicy(ctx, choose)
		if err != nil && Problem(err).Status >= 500 {
			err = Conflict("the repository's config cannot be read: %v", err)
		}
		return out, err
	}
	plan, err := c.Store.Plan(ctx, c.Place.RunID)
	if err == nil {
		err = choose(nil, plan.Lenses, nil)
	}
	return out, err
}
