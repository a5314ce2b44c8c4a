package eval

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	resamples    = 4000
	significance = 0.05
	// rounding is the error of adding up floats in another order.
	rounding = 1e-9
)

// sample is one case's value in each repeat of the two evaluations.
type sample struct{ a, b []float64 }

func (s sample) difference() float64 { return mean(s.b) - mean(s.a) }

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// interval is the 95% percentile bootstrap of the mean difference. It draws whole
// cases, since the repeats of one are not independent evidence about others.
func interval(samples []sample, seed uint64) (low, high float64) {
	random := rand.New(rand.NewPCG(seed, 1))
	drawn, means := make([]float64, len(samples)), make([]float64, resamples)
	for i := range means {
		for n := range drawn {
			drawn[n] = samples[random.IntN(len(samples))].difference()
		}
		means[i] = mean(drawn)
	}
	slices.Sort(means)
	const tail = int(resamples * significance / 2)
	return means[tail], means[resamples-1-tail]
}

// chance is the one-sided p-value of a permutation test: if A and B are alike,
// each case's trials could as well have been dealt out between them any other way.
func chance(samples []sample, seed uint64) float64 {
	random := rand.New(rand.NewPCG(seed, 2))
	var observed float64
	pools := make([][]float64, len(samples))
	for i, s := range samples {
		observed, pools[i] = observed+s.difference(), slices.Concat(s.a, s.b)
	}
	direction, asLarge := math.Copysign(1, observed), 1
	for range resamples {
		var dealt float64
		for i, pool := range pools {
			random.Shuffle(len(pool), func(x, y int) { pool[x], pool[y] = pool[y], pool[x] })
			dealt += sample{pool[:len(samples[i].a)], pool[len(samples[i].a):]}.difference()
		}
		if direction*dealt >= direction*observed-rounding {
			asLarge++
		}
	}
	return float64(asLarge) / (resamples + 1)
}

// leastChance is the lowest p-value that so many trials can give: one over the ways to deal them out.
func leastChance(samples []sample) float64 {
	least := 1.0
	for _, s := range samples {
		for i := range s.a {
			least *= float64(i+1) / float64(len(s.b)+i+1)
		}
	}
	return least
}
