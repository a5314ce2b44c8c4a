package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// Options say how to evaluate. The site's settings say what.
type Options struct {
	Repeats int
	// Jobs is how many reviews run at once.
	Jobs int
	// MatchJudge names the model that says whether a finding is a known defect. Empty leaves it to their words.
	MatchJudge string
	// Fresh discards what earlier evaluations of the same setup stored for these cases.
	Fresh bool
	// Progress hears of each trial as it ends, one call at a time, but not of those that a spent budget kept from starting.
	Progress func(Trial)
}

// evaluation is one call of Run.
type evaluation struct {
	Options
	site  *launch.Site
	setup *setup
	purse *purse
	judge *judge
	// dir keeps this setup's reviews, apart from the user's own.
	dir string
	// turns makes cases that share a change take turns at its folder.
	turns sync.Map
}

// Run reviews each case Repeats times and scores the findings. What an earlier
// call with the same setup has paid for is not paid again. The site's budget
// covers the whole call; a trial that it, or the end of ctx, cuts short is incomplete.
func Run(ctx context.Context, site *launch.Site, cases []Case, o Options) (*Results, error) {
	e := &evaluation{Options: o, site: site, purse: newPurse(site.Settings)}
	var err error
	if err = e.findCommits(ctx, cases); err != nil {
		return nil, err
	}
	if e.setup, err = newSetup(ctx, site); err != nil {
		return nil, err
	}
	if e.judge, err = newJudge(ctx, site, o.MatchJudge, e.purse); err != nil {
		return nil, err
	}
	if site.StateDir() == "" {
		return nil, errors.New("an evaluation keeps its reviews in the state folder, which cannot be written; set TRIBUNAL_STATE to one that can")
	}
	e.dir = filepath.Join(site.StateDir(), "eval", e.setup.digest)
	unlock, err := lockFolder(e.dir)
	if err != nil {
		return nil, err
	}
	defer unlock()

	results := &Results{Schema: report.Schema, Setup: e.setup.Setup, Repeats: o.Repeats, Folder: e.dir}
	results.Setup.MatchJudge = o.MatchJudge
	if results.Trials, err = e.tryAll(ctx, cases); err != nil {
		return nil, err
	}
	results.SpentUSD = e.purse.spent()
	results.summarize()
	return results, nil
}

// findCommits fails on a missing repository or commit before anything is spent.
func (e *evaluation) findCommits(ctx context.Context, cases []Case) (err error) {
	repos := map[string]*git.Repo{}
	for _, c := range cases {
		if c.Commit == "" {
			continue
		}
		dir := e.repositoryOf(c.Change)
		if repos[dir] == nil {
			repos[dir], err = git.Open(ctx, dir, elsewhere(e.site.Environ))
		}
		if err == nil {
			_, err = repos[dir].Resolve(ctx, c.Commit)
		}
		if err != nil {
			return fmt.Errorf("case %s: look for its commit in %s: %w; --repository names another clone", c.ID, dir, err)
		}
	}
	return nil
}

func (e *evaluation) repositoryOf(c Change) string {
	return cmp.Or(e.site.Path(c.Repository), e.site.Dir)
}

// tryAll goes through every case before it repeats any, so a budget that ends early has bought breadth.
func (e *evaluation) tryAll(ctx context.Context, cases []Case) ([]Trial, error) {
	trials := make([]Trial, e.Repeats*len(cases))
	var reporting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(e.jobs())
	for i := range trials {
		group.Go(func() (err error) {
			c := cases[i%len(cases)]
			if trials[i], err = e.try(ctx, c, 1+i/len(cases)); err != nil {
				return fmt.Errorf("case %s: %w", c.ID, err)
			}
			reporting.Lock()
			defer reporting.Unlock()
			if e.Progress != nil && ctx.Err() == nil && trials[i].Incomplete != errSpent.Error() {
				e.Progress(trials[i])
			}
			return nil
		})
	}
	return trials, group.Wait()
}

// jobs is 1 unless every reviewer is a priced service. Tokens of unknown price are
// counted only as a review ends, and one review fills a local server's slots.
func (e *evaluation) jobs() int {
	reviewers := e.setup.reviewers
	if e.judge != nil {
		reviewers = append(slices.Clip(reviewers), e.judge.Reviewer())
	}
	if slices.ContainsFunc(reviewers, func(r review.Reviewer) bool { return r.Prices == nil || *r.Prices == review.Prices{} }) {
		return 1
	}
	return e.Jobs
}

// try reviews a case, unless that is done, and scores it. Its error is the machine's, never a reviewer's.
func (e *evaluation) try(ctx context.Context, c Case, repeat int) (Trial, error) {
	trial := Trial{Case: c.ID, Digest: digest(c.digest(), c.Defects), Repeat: repeat, Clean: c.Clean}
	dir := filepath.Join(e.dir, fmt.Sprintf("%s-%d", c.digest(), repeat))
	turn, again := e.turns.LoadOrStore(dir, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()

	o, err := loadOutcome(dir, e.Fresh && !again)
	if err != nil {
		return trial, err
	}
	if trial.Resumed = o != nil; o == nil {
		if o, err = e.review(ctx, c.Change, dir); err != nil {
			return trial, err
		}
	}
	trial.Verdict, trial.Incomplete, trial.Usage, trial.Seconds = o.Verdict, o.Incomplete, o.usage(), o.Seconds
	if trial.Incomplete != "" {
		return trial, nil
	}
	trial.Unread = o.Unread
	same := matchByWords(c.Defects, o.Findings)
	var unjudged error
	if e.judge != nil {
		same, unjudged = e.judge.match(ctx, c.Defects, o)
	}
	if unjudged != nil {
		trial.Incomplete = e.site.Masker().Mask("the match judge failed: " + unjudged.Error())
	} else {
		trial.score(c.Defects, o, same)
	}
	if trial.Resumed && e.judge == nil {
		return trial, nil
	}
	return trial, o.save(dir)
}
