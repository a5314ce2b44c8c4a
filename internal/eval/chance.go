package eval

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	deals        = 4000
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

// margin is half the width of the paired t interval, at 95%, of two or more cases' mean
// difference. It counts cases, since the repeats of one are not independent evidence about others.
func margin(samples []sample, difference float64) float64 {
	var squares float64
	for _, s := range samples {
		squares += math.Pow(s.difference()-difference, 2)
	}
	n := float64(len(samples))
	return studentT(len(samples)-1) * math.Sqrt(squares/(n-1)/n)
}

// leastMargin bounds the margin of a share from below. Trials that all differ alike have no
// spread, yet so few could easily have missed an exception that is this common.
func leastMargin(samples []sample) float64 {
	pairs := 0
	for _, s := range samples {
		pairs += min(len(s.a), len(s.b))
	}
	return 1 - math.Pow(significance/2, 1/float64(pairs))
}

// studentT is the 97.5th percentile of Student's t. Past the table it is Fisher's expansion, good to 0.001.
func studentT(freedom int) float64 {
	if table := [...]float64{12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646}; freedom <= len(table) {
		return table[freedom-1]
	}
	v := float64(freedom)
	return 1.959964 + (2.372272+(2.822499+2.555850/v)/v)/v
}

// chance is the one-sided p-value of a permutation test: if A and B are alike,
// each case's trials could as well have been dealt out between them any other way.
func chance(samples []sample) float64 {
	var observed float64
	var hands []sample
	for _, s := range samples {
		// No deal makes a difference among equal values.
		if pool := slices.Concat(s.a, s.b); slices.Min(pool) < slices.Max(pool) {
			observed, hands = observed+s.difference(), append(hands, sample{pool[:len(s.a)], pool[len(s.a):]})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	direction, asLarge := math.Copysign(1, observed), 1
	for range deals {
		var dealt float64
		for _, hand := range hands {
			pool := hand.a[:len(hand.a)+len(hand.b)]
			for i := range hand.a {
				j := i + random.IntN(len(pool)-i)
				pool[i], pool[j] = pool[j], pool[i]
			}
			dealt += hand.difference()
		}
		if direction*dealt >= direction*observed-rounding {
			asLarge++
		}
	}
	return float64(asLarge) / (deals + 1)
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
