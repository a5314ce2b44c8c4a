package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Results are an evaluation's trials, and what they add up to.
type Results struct {
	Schema  int   `json:"schema"`
	Setup   Setup `json:"setup"`
	Cases   int   `json:"cases"`
	Repeats int   `json:"repeats"`
	// Incomplete counts the trials that have no score, and are in no row.
	Incomplete int `json:"incomplete"`
	// SpentUSD is what this call spent, the match judge included. The rows also count what it resumed.
	SpentUSD  float64 `json:"spent_usd"`
	Panel     Row     `json:"panel"`
	Reviewers []Row   `json:"reviewers"`
	Lenses    []Row   `json:"lenses"`
	Trials    []Trial `json:"trials"`
	// Folder keeps the reviews.
	Folder string `json:"-"`
}

// Row adds up the trials in which the panel, a reviewer or a lens took part. A ratio over nothing is null.
type Row struct {
	Name   string `json:"name"`
	Trials int    `json:"trials"`
	// Defects counts each known defect once for each repeat.
	Defects int      `json:"defects"`
	Found   int      `json:"found"`
	Recall  *float64 `json:"recall"`
	// Alone counts the found defects that no other reviewer, or no other lens, found.
	Alone int `json:"found_alone"`
	Lost  int `json:"lost_to_verifier"`
	Near  int `json:"near"`
	// Others are findings that stand and match no known defect, on cases that have defects.
	Others        int      `json:"other_findings"`
	OthersPerCase *float64 `json:"other_findings_per_case"`
	// FalseAlarms counts the trials of clean cases that drew a finding.
	CleanTrials int `json:"clean_trials"`
	FalseAlarms int `json:"false_alarms"`
	// Agreement is how often two repeats agree on finding a defect, or on raising a false alarm.
	Agreement     *float64 `json:"agreement"`
	CostUSD       float64  `json:"cost_usd"`
	UnpricedCalls int      `json:"unpriced_calls"`
	Seconds       float64  `json:"seconds"`
}

// ParseResults reads what Run's results were saved as.
func ParseResults(text []byte) (*Results, error) {
	const maxItems = 1_000_000
	if err := textfile.CheckJSON(text, maxItems); err != nil {
		return nil, err
	}
	var r Results
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, err
	}
	if r.Schema != report.Schema || len(r.Trials) == 0 {
		return nil, errors.New("it holds no trials")
	}
	for i, t := range r.Trials {
		if t.Case == "" || (t.Panel == nil) == (t.Incomplete == "") || t.Panel != nil && t.Clean == (len(t.Panel.Defects) > 0) {
			return nil, fmt.Errorf("trial %d has no case, or no score that fits it", i+1)
		}
	}
	return &r, nil
}

func (r *Results) summarize() {
	r.Cases = len(r.Trials) / r.Repeats
	scored := slices.DeleteFunc(slices.Clone(r.Trials), func(t Trial) bool { return t.Panel == nil })
	r.Incomplete = r.unscored()
	r.Panel = rowOf("panel", scored, func(t Trial) map[string]*Score { return map[string]*Score{"panel": t.Panel} })
	r.Reviewers = rows(scored, func(t Trial) map[string]*Score { return t.Reviewers })
	r.Lenses = rows(scored, func(t Trial) map[string]*Score { return t.Lenses })
}

func rows(trials []Trial, scores func(Trial) map[string]*Score) []Row {
	names := map[string]*Score{}
	for _, t := range trials {
		maps.Copy(names, scores(t))
	}
	list := []Row{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		list = append(list, rowOf(name, trials, scores))
	}
	return list
}

func rowOf(name string, trials []Trial, scores func(Trial) map[string]*Score) Row {
	row := Row{Name: name}
	// votes counts, for each defect and clean case, the repeats that said no and yes.
	type question struct {
		caseID string
		defect int
	}
	votes := map[question]map[bool]int{}
	vote := func(q question, yes bool) {
		if votes[q] == nil {
			votes[q] = map[bool]int{}
		}
		votes[q][yes]++
	}
	for _, t := range trials {
		s := scores(t)[name]
		if s == nil {
			continue
		}
		row.add(s, t.Clean)
		if t.Clean {
			vote(question{caseID: t.Case}, s.Others > 0)
		}
		for i, fate := range s.Defects {
			vote(question{t.Case, i}, fate == Found)
			if fate == Found && finders(scores(t), i) == 1 {
				row.Alone++
			}
		}
	}
	pairsOf := func(n int) int { return n * (n - 1) / 2 }
	var agreeing, pairs int
	for _, v := range votes {
		agreeing, pairs = agreeing+pairsOf(v[true])+pairsOf(v[false]), pairs+pairsOf(v[true]+v[false])
	}
	row.Recall, row.OthersPerCase, row.Agreement = ratio(row.Found, row.Defects), ratio(row.Others, row.Trials-row.CleanTrials), ratio(agreeing, pairs)
	return row
}

func (row *Row) add(s *Score, clean bool) {
	row.Trials++
	row.Defects += len(s.Defects)
	row.Found += s.count(Found)
	row.Lost += s.count(Lost)
	row.Near += s.count(Near)
	row.CostUSD += s.CostUSD
	row.UnpricedCalls += s.UnpricedCalls
	row.Seconds += s.Seconds
	if clean {
		row.CleanTrials++
		row.FalseAlarms += min(s.Others, 1)
	} else {
		row.Others += s.Others
	}
}

func finders(scores map[string]*Score, defect int) (n int) {
	for _, s := range scores {
		if s.Defects[defect] == Found {
			n++
		}
	}
	return n
}

func ratio(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
