package eval

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/tribunal-review/tribunal/internal/report"
)

// Comparison holds the differences of evaluation B from evaluation A, over the cases that both scored.
type Comparison struct {
	Schema int `json:"schema"`
	Paired int `json:"paired_cases"`
	// OnlyA and OnlyB name the cases that the other lacks, has in another form, or left incomplete.
	OnlyA []string `json:"only_in_a"`
	OnlyB []string `json:"only_in_b"`
	// IncompleteA and IncompleteB count the trials that have no score.
	IncompleteA int          `json:"incomplete_in_a"`
	IncompleteB int          `json:"incomplete_in_b"`
	Differences []Difference `json:"differences"`
}

// Difference compares the means of one measure. Each case weighs the same, whatever its repeats.
type Difference struct {
	Measure string  `json:"measure"`
	Cases   int     `json:"cases"`
	A       float64 `json:"a"`
	B       float64 `json:"b"`
	// Difference is B less A. Low and High bound its 95% interval; one case gives none, unless the measure is a share.
	Difference float64  `json:"difference"`
	Low        *float64 `json:"low"`
	High       *float64 `json:"high"`
	// P is how often chance alone gives a difference this large in this direction.
	P     float64 `json:"p"`
	Trend Trend   `json:"trend"`
	// Gated says that the ratchet watches this measure.
	Gated bool `json:"gated"`

	measure measure
}

// Trend says what a difference shows of B.
type Trend string

// The trends.
const (
	Better Trend = "better"
	Worse  Trend = "worse"
	Noise  Trend = "within noise"
	// TooFew: there is a sign of a difference, on too few cases or trials to be sure of any.
	TooFew Trend = "too few trials"
)

// measure is one number that a trial yields.
type measure struct {
	name, label string
	// applies picks the cases that it is taken on.
	applies func(Trial) bool
	of      func(*Score) float64
	format  func(float64) string
	// grain is the largest difference that prints as zero, and so counts as none.
	grain float64
	// share says that the number lies between 0 and 1.
	share        bool
	moreIsBetter bool
	gated        bool
}

func measures() []measure {
	faulty, clean := func(t Trial) bool { return !t.Clean }, func(t Trial) bool { return t.Clean }
	share := func(fate Fate) func(*Score) float64 {
		return func(s *Score) float64 { return float64(s.count(fate)) / float64(len(s.Defects)) }
	}
	return []measure{
		{name: "recall", label: "defects found", applies: faulty, of: share(Found), format: percent, share: true, moreIsBetter: true, gated: true},
		{name: "false_alarms", label: "false alarms", applies: clean, of: func(s *Score) float64 { return float64(min(s.Others, 1)) }, format: percent, share: true, gated: true},
		{name: "lost_to_verifier", label: "lost to the verifier", applies: faulty, of: share(Lost), format: percent, share: true},
		{name: "other_findings", label: "other findings per case", applies: faulty, of: func(s *Score) float64 { return float64(s.Others) }, format: decimal},
		{name: "cost_usd", label: "cost per case", applies: func(t Trial) bool { return t.Panel.UnpricedCalls == 0 },
			of: func(s *Score) float64 { return s.CostUSD }, format: report.Dollars, grain: 0.00005},
		{name: "seconds", label: "time per case", applies: func(Trial) bool { return true }, of: func(s *Score) float64 { return s.Seconds }, format: report.Duration, grain: 0.05},
	}
}

// ErrUnpaired says that two evaluations have nothing to compare.
var ErrUnpaired = errors.New("no case was scored in both; evaluate the same cases, to the end")

// Compare pairs two evaluations case by case. The same two always give the same result.
func Compare(a, b *Results) (*Comparison, error) {
	if a.Setup.MatchJudge != b.Setup.MatchJudge {
		return nil, errors.New("the two were scored with different --match-judge settings; run one again with the other's, which repeats no review")
	}
	c := &Comparison{Schema: report.Schema, OnlyA: []string{}, OnlyB: []string{}}
	ofA, ofB := byCase(a), byCase(b)
	c.IncompleteA, c.IncompleteB = a.unscored(), b.unscored()
	var paired []string
	for _, id := range slices.Sorted(maps.Keys(ofA)) {
		if len(ofB[id]) > 0 && ofA[id][0].Digest == ofB[id][0].Digest {
			paired = append(paired, id)
		} else {
			c.OnlyA = append(c.OnlyA, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ofB)) {
		if _, found := slices.BinarySearch(paired, id); !found {
			c.OnlyB = append(c.OnlyB, id)
		}
	}
	if c.Paired = len(paired); c.Paired == 0 {
		return nil, ErrUnpaired
	}
	for _, m := range measures() {
		var samples []sample
		for _, id := range paired {
			if s := (sample{m.values(ofA[id]), m.values(ofB[id])}); len(s.a) > 0 && len(s.b) > 0 {
				samples = append(samples, s)
			}
		}
		if len(samples) > 0 {
			c.Differences = append(c.Differences, m.compare(samples))
		}
	}
	return c, nil
}

func (r *Results) unscored() (n int) {
	for _, t := range r.Trials {
		if t.Panel == nil {
			n++
		}
	}
	return n
}

func byCase(r *Results) map[string][]Trial {
	trials := map[string][]Trial{}
	for _, t := range r.Trials {
		if t.Panel != nil {
			trials[t.Case] = append(trials[t.Case], t)
		}
	}
	return trials
}

func (m measure) values(trials []Trial) (values []float64) {
	for _, t := range trials {
		if m.applies(t) {
			values = append(values, m.of(t.Panel))
		}
	}
	return values
}

const (
	// fewCases is the number below which an interval is too wide for its holding zero to mean much.
	fewCases = 5
	// suspicious lies between the p-values of one trial that differs and of two that differ alike.
	suspicious = 0.3
)

// compare calls a difference real only where the interval, which asks whether it would
// hold on other cases, and the permutation test, which asks whether on other trials, agree.
func (m measure) compare(samples []sample) Difference {
	d := Difference{Measure: m.name, Cases: len(samples), Gated: m.gated, Trend: Noise, measure: m}
	for _, s := range samples {
		d.A, d.B = d.A+mean(s.a), d.B+mean(s.b)
	}
	d.A, d.B = d.A/float64(d.Cases), d.B/float64(d.Cases)
	d.Difference = d.B - d.A
	d.P = chance(samples)
	var half float64
	if d.Cases > 1 {
		half = margin(samples, d.Difference)
		d.Low, d.High = new(d.Difference-half), new(d.Difference+half)
	}
	if m.share {
		half = max(half, leastMargin(samples))
		d.Low, d.High = new(max(d.Difference-half, -1)), new(min(d.Difference+half, 1))
	}
	switch apart, hopeless := math.Abs(d.Difference) > half+rounding, leastChance(samples) > significance; {
	case math.Abs(d.Difference) <= m.grain+rounding:
	case hopeless && (apart || d.P <= suspicious), d.Low == nil, !apart && d.P <= significance && d.Cases < fewCases:
		d.Trend = TooFew
	case !apart, d.P > significance:
	case d.worse():
		d.Trend = Worse
	default:
		d.Trend = Better
	}
	return d
}

func (d Difference) worse() bool { return (d.Difference < 0) == d.measure.moreIsBetter }

// Ratchet names the gated measures that really got worse, and the reasons, if
// any, for which the comparison cannot vouch for B.
func (c *Comparison) Ratchet() (drops, doubts []string) {
	for _, d := range c.Differences {
		switch {
		case d.Gated && d.Trend == Worse:
			drops = append(drops, d.measure.label)
		case d.Gated && d.Trend == TooFew && d.worse():
			doubts = append(doubts, d.measure.label+" look worse, on too few trials to tell: add cases or repeats")
		}
	}
	if c.IncompleteA > 0 {
		doubts = append(doubts, "A has incomplete trials, which may hide a drop: run it again to go on")
	}
	switch {
	case c.IncompleteB > 0:
		doubts = append(doubts, "B has incomplete trials: run it again to go on")
	case len(c.OnlyA) > 0:
		doubts = append(doubts, "B lacks some cases of A, or has them with other labels")
	}
	return drops, doubts
}
