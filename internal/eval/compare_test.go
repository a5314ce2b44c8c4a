package eval

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

// simulate evaluates a reviewer who finds each case's defect with the given chance, times skill.
func simulate(random *rand.Rand, chances []float64, repeats int, skill float64) *Results {
	r := &Results{Repeats: repeats}
	for range repeats {
		for i, p := range chances {
			fate := Missed
			if random.Float64() < p*skill {
				fate = Found
			}
			r.Trials = append(r.Trials, Trial{Case: fmt.Sprint(i), Panel: &Score{Defects: []Fate{fate}}})
		}
	}
	return r
}

// drops is the ratchet's decision on recall, without the cost of the other measures.
func drops(a, b *Results) bool { return recallOf(a, b).Trend == Worse }

func recallOf(a, b *Results) Difference {
	recall, ofA, ofB := measures()[0], byCase(a), byCase(b)
	samples := make([]sample, len(ofB))
	for i, trial := range a.Trials[:len(ofB)] {
		samples[i] = sample{recall.values(ofA[trial.Case]), recall.values(ofB[trial.Case])}
	}
	return recall.compare(samples)
}

func TestTheRatchetFailsOnADropAndSeldomOnNoise(t *testing.T) {
	const evaluations = 300
	for _, test := range []struct {
		cases, repeats int
		skill          float64
		least, most    int
	}{
		{8, 1, 1, 0, 5}, {30, 1, 1, 0, 5}, {30, 3, 1, 0, 5}, {30, 1, 0.5, 60, 100}, {30, 3, 0.5, 95, 100}, {30, 3, 0.8, 25, 100}, {30, 1, 0.8, 5, 100},
	} {
		random, failed, covered := rand.New(rand.NewPCG(7, 7)), 0, 0
		for range evaluations {
			chances := make([]float64, test.cases)
			for i := range chances {
				chances[i] = 0.4 + 0.6*random.Float64()
			}
			d := recallOf(simulate(random, chances, test.repeats, 1), simulate(random, chances, test.repeats, test.skill))
			if d.Trend == Worse {
				failed++
			}
			if truth := 0.7 * (test.skill - 1); *d.Low <= truth && truth <= *d.High {
				covered++
			}
		}
		failed, covered = (100*failed+evaluations/2)/evaluations, (100*covered+evaluations/2)/evaluations
		t.Logf("%d cases, %d repeats, skill %g: %d%% failed; %d%% of intervals hold the truth", test.cases, test.repeats, test.skill, failed, covered)
		if covered < 92 {
			t.Error("want 95% of the intervals to hold the truth")
		}
		if failed < test.least || failed > test.most {
			t.Errorf("want %d to %d", test.least, test.most)
		}
	}
}

func TestIntervalsAreStudents(t *testing.T) {
	for freedom, want := range map[int]float64{1: 12.706, 7: 2.365, 8: 2.306, 29: 2.045, 1000: 1.962} {
		if got := studentT(freedom); math.Abs(got-want) > 0.001 {
			t.Errorf("t at %d degrees of freedom is %g, want %g", freedom, got, want)
		}
	}
	// The differences 1, 2 and 6 have the mean 3, and the standard error of the root of 7/3.
	samples := []sample{{[]float64{0}, []float64{1}}, {[]float64{1, 3}, []float64{4}}, {[]float64{0}, []float64{5, 7}}}
	if d := (measure{}).compare(samples); math.Abs(*d.Low+3.572) > 0.001 || math.Abs(*d.High-9.572) > 0.001 {
		t.Errorf("%g to %g", *d.Low, *d.High)
	}
	same := []sample{{[]float64{1}, []float64{1}}, {[]float64{0}, []float64{0}}}
	if d := (measure{share: true}).compare(same); *d.High < 0.8 || d.Trend != Noise {
		t.Errorf("two equal trials rule out a difference over %g", *d.High)
	}
	if d := (measure{}).compare(samples[:1]); d.Low != nil || d.Trend != TooFew {
		t.Errorf("one case gives %+v", d)
	}
}

func TestADifferenceThatPrintsAsZeroIsNone(t *testing.T) {
	costing := func(usd float64) *Results {
		r := simulate(rand.New(rand.NewPCG(1, 1)), make([]float64, 30), 1, 1)
		for _, trial := range r.Trials {
			trial.Panel.CostUSD = usd
		}
		return r
	}
	for usd, want := range map[float64]Trend{0.010001: Noise, 0.0101: Worse} {
		differences := must(Compare(costing(0.01), costing(usd))).Differences
		if d := differences[slices.IndexFunc(differences, func(d Difference) bool { return d.Measure == "cost_usd" })]; d.Trend != want {
			t.Errorf("$%g beside $0.01 is %s, want %s", usd, d.Trend, want)
		}
	}
}

func TestComparisonProperties(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		chances := rapid.SliceOfN(rapid.Float64Range(0, 1), 1, 8).Draw(t, "chances")
		repeats, random := rapid.IntRange(1, 2).Draw(t, "repeats"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		a, b := simulate(random, chances, repeats, 1), simulate(random, chances, repeats, 1)
		c := must(Compare(a, b))
		d := c.Differences[0]
		if *d.Low > d.Difference+rounding || *d.High < d.Difference-rounding {
			t.Fatalf("the interval leaves out the difference: %+v", d)
		}
		if failed, _ := c.Ratchet(); len(failed) > 0 && d.Difference >= 0 {
			t.Fatalf("the ratchet fails with no drop: %+v", d)
		}
		random.Shuffle(len(chances), func(i, j int) { b.Trials[i], b.Trials[j] = b.Trials[j], b.Trials[i] })
		if again := must(Compare(a, b)).Differences[0]; *again.Low != *d.Low || *again.High != *d.High || again.P != d.P {
			t.Fatalf("the order of cases changed %+v to %+v", d, again)
		}
		if drops(a, a) {
			t.Fatal("an evaluation is worse than itself")
		}
	})
}

func TestTheRatchetVouchesOnlyForWhatItSaw(t *testing.T) {
	all := func(cases int, skill float64) *Results {
		chances := make([]float64, cases)
		for i := range chances {
			chances[i] = 1
		}
		return simulate(rand.New(rand.NewPCG(1, 1)), chances, 1, skill)
	}
	alarms := func(others int) *Results {
		r := all(8, 1)
		for i := range r.Trials {
			r.Trials[i].Clean, r.Trials[i].Panel = true, &Score{Others: others}
		}
		return r
	}
	misses := func(cases, missed int) *Results {
		r := all(cases, 1)
		copy(r.Trials, all(missed, 0).Trials)
		return r
	}
	unfinished, relabelled := all(8, 1), all(8, 1)
	unfinished.Trials[0].Panel, relabelled.Trials[0].Digest = nil, "other"
	for name, test := range map[string]struct {
		a, b *Results
		want [2]int
	}{
		"a collapse":         {all(8, 1), all(8, 0), [2]int{1, 0}},
		"a gain":             {all(8, 0), all(8, 1), [2]int{0, 0}},
		"one miss":           {all(8, 1), misses(8, 1), [2]int{0, 0}},
		"false alarms":       {alarms(0), alarms(1), [2]int{1, 0}},
		"too few to tell":    {all(3, 1), all(3, 0), [2]int{0, 1}},
		"one miss in three":  {all(3, 1), misses(3, 1), [2]int{0, 0}},
		"three in four":      {all(4, 1), misses(4, 3), [2]int{0, 1}},
		"an unfinished case": {all(8, 1), unfinished, [2]int{0, 1}},
		"an unfinished A":    {unfinished, all(8, 1), [2]int{0, 1}},
		"another case":       {all(8, 1), relabelled, [2]int{0, 1}},
	} {
		failed, doubts := must(Compare(test.a, test.b)).Ratchet()
		if got := [2]int{len(failed), len(doubts)}; got != test.want {
			t.Errorf("%s: drops %q, doubts %q", name, failed, doubts)
		}
	}
}

func BenchmarkCompare(b *testing.B) {
	for _, cases := range []int{30, 300, 3000} {
		random, chances := rand.New(rand.NewPCG(1, 1)), slices.Repeat([]float64{0.7}, cases)
		before, after := simulate(random, chances, 3, 1), simulate(random, chances, 3, 1)
		b.Run(fmt.Sprint(cases), func(b *testing.B) {
			for b.Loop() {
				must(Compare(before, after))
			}
		})
	}
}

func FuzzParseResults(f *testing.F) {
	f.Add([]byte(`{"schema":1,"trials":[{"case":"a","panel":{"defects":["found"]}},{"case":"b","clean":true,"panel":{}},{"case":"c","incomplete":"x"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		r, err := ParseResults(text)
		if err != nil {
			return
		}
		if c, err := Compare(r, r); err == nil {
			if failed, _ := c.Ratchet(); len(failed) > 0 || c.WriteText(io.Discard) != nil {
				t.Errorf("results are worse than themselves in %q", failed)
			}
		}
	})
}
