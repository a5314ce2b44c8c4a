package model

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

func TestGateKeepsItsLimitAndLosesNoSlot(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		most := rapid.IntRange(1, 6).Draw(rt, "most")
		// Each conversation gives up after so many seconds, and is pushed back if that is odd.
		patience := rapid.SliceOfN(rapid.IntRange(0, 12), 1, 30).Draw(rt, "patience")
		synctest.Test(t, func(t *testing.T) {
			gate, calls := NewGate(most), make(chan struct{}, most)
			for _, seconds := range patience {
				go func() {
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(seconds)*time.Second)
					defer cancel()
					defer gate.leave()
					for turn := 0; turn < 3 && gate.enter(ctx, []standing{cached + standing(seconds%2), underway, underway}[turn]) == nil; turn++ {
						select {
						case calls <- struct{}{}:
						default:
							t.Errorf("more than %d calls at once with %v", most, patience)
							return
						}
						began := time.Now()
						time.Sleep(time.Second)
						if <-calls; seconds%2 == 1 {
							gate.pushBack(began, 0)
						} else {
							gate.succeed()
						}
					}
				}()
			}
			time.Sleep(time.Hour)
			synctest.Wait()
			if gate.open != 0 {
				t.Errorf("%d open after %v", gate.open, patience)
			}
		})
	})
}

func TestCachedPrefixGoesFirstOnFewSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, order := NewGate(1), make(chan standing, 2)
		_ = gate.enter(t.Context(), fresh)
		for _, s := range []standing{fresh, cached} {
			go func() {
				defer gate.leave()
				_ = gate.enter(t.Context(), s)
				order <- s
			}()
			synctest.Wait()
		}
		gate.leave()
		if <-order != cached {
			t.Error("a new shard went first")
		}
	})
}

func TestGateHalvesOncePerRoundAndRecovers(t *testing.T) {
	gate, began := NewGate(32), time.Now()
	for range 32 {
		gate.pushBack(began, 0)
	}
	if gate.limit != 16 {
		t.Fatalf("limit %g after one round of refusals", gate.limit)
	}
	for range 1000 {
		gate.succeed()
	}
	if gate.limit != 32 {
		t.Errorf("limit %g after many answers", gate.limit)
	}
}
