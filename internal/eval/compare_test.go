package eval

import (
	"fmt"
	"math/rand/v2"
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
func drops(a, b *Results) bool {
	recall, ofA, ofB := measures()[0], byCase(a), byCase(b)
	samples := make([]sample, len(ofB))
	for i, trial := range a.Trials[:len(ofB)] {
		samples[i] = sample{recall.values(ofA[trial.Case]), recall.values(ofB[trial.Case])}
	}
	return recall.compare(samples, 1).Trend == Worse
}

func TestTheRatchetFailsOnADropAndSeldomOnNoise(t *testing.T) {
	const evaluations = 100
	for _, test := range []struct {
		cases, repeats int
		skill          float64
		least, most    int
	}{
		{8, 1, 1, 0, 5}, {30, 1, 1, 0, 5}, {30, 3, 1, 0, 5}, {30, 1, 0.5, 60, 100}, {30, 3, 0.5, 95, 100}, {30, 3, 0.8, 25, 100}, {30, 1, 0.8, 5, 100},
	} {
		random, failed := rand.New(rand.NewPCG(7, 7)), 0
		for range evaluations {
			chances := make([]float64, test.cases)
			for i := range chances {
				chances[i] = 0.4 + 0.6*random.Float64()
			}
			if drops(simulate(random, chances, test.repeats, 1), simulate(random, chances, test.repeats, test.skill)) {
				failed++
			}
		}
		t.Logf("%d cases, %d repeats, skill %g: failed %d of %d", test.cases, test.repeats, test.skill, failed, evaluations)
		if failed < test.least || failed > test.most {
			t.Errorf("want %d to %d", test.least, test.most)
		}
	}
}

func TestComparisonProperties(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		chances := rapid.SliceOfN(rapid.Float64Range(0, 1), 1, 8).Draw(t, "chances")
		repeats, random := rapid.IntRange(1, 2).Draw(t, "repeats"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		a, b := simulate(random, chances, repeats, 1), simulate(random, chances, repeats, 1)
		c := must(Compare(a, b, 1))
		d := c.Differences[0]
		if d.Low > d.Difference+rounding || d.High < d.Difference-rounding {
			t.Fatalf("the interval leaves out the difference: %+v", d)
		}
		if failed, _ := c.Ratchet(); len(failed) > 0 && d.Difference >= 0 {
			t.Fatalf("the ratchet fails with no drop: %+v", d)
		}
		random.Shuffle(len(chances), func(i, j int) { b.Trials[i], b.Trials[j] = b.Trials[j], b.Trials[i] })
		if again := must(Compare(a, b, 1)).Differences[0]; again.Low != d.Low || again.High != d.High || again.P != d.P {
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
	unfinished, relabelled, oneMiss := all(8, 1), all(8, 1), all(8, 1)
	unfinished.Trials[0].Panel, relabelled.Trials[0].Digest, oneMiss.Trials[0].Panel.Defects[0] = nil, "other", Missed
	for name, test := range map[string]struct {
		a, b *Results
		want [2]int
	}{
		"a collapse":         {all(8, 1), all(8, 0), [2]int{1, 0}},
		"a gain":             {all(8, 0), all(8, 1), [2]int{0, 0}},
		"one miss":           {all(8, 1), oneMiss, [2]int{0, 0}},
		"false alarms":       {alarms(0), alarms(1), [2]int{1, 0}},
		"too few to tell":    {all(3, 1), all(3, 0), [2]int{0, 1}},
		"an unfinished case": {all(8, 1), unfinished, [2]int{0, 1}},
		"another case":       {all(8, 1), relabelled, [2]int{0, 1}},
	} {
		failed, doubts := must(Compare(test.a, test.b, 1)).Ratchet()
		if got := [2]int{len(failed), len(doubts)}; got != test.want {
			t.Errorf("%s: drops %q, doubts %q", name, failed, doubts)
		}
	}
}
