package eval

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/command/eval/report"
	"facegate/internal/dataset"
)

func TestROCMatchesEveryThresholdTriedInTurn(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 1))
		outcomes := make([]outcome, 40)
		for i := range outcomes { // with ties, wrong names and faces that were not found
			outcomes[i] = outcome{
				answer: answer{
					prediction: prediction{rng.IntN(3) - 1, float64(rng.IntN(12) - 6)},
				}, photo: &dataset.Photo{}, stranger: i%2 == 0,
			}
		}
		want := make([]int, len(outcomes)/2+1)
		for threshold := -7.0; threshold < 7; threshold++ {
			passes := func(o outcome) bool { return o.person >= 0 && o.score > threshold }
			admitted := count(outcomes, func(o outcome) bool { return o.stranger && passes(o) })
			for allowed := admitted; allowed < len(want); allowed++ {
				want[allowed] = max(want[allowed], count(outcomes, func(o outcome) bool {
					return o.right() && passes(o)
				}))
			}
		}
		if got := namedRightly(outcomes); !slices.Equal(got, want) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestFiguresCountEachKindOfAnswer(t *testing.T) {
	of := func(person int, score float64, named, stranger bool) outcome {
		return outcome{
			answer: answer{
				prediction: prediction{person, score}, named: named,
			}, photo: &dataset.Photo{}, stranger: stranger,
		}
	}
	got := figures("m", []outcome{
		of(0, 9, true, false), of(0, 2, false, false), of(1, 8, true, false), of(-1, 0, false, false),
		of(0, 5, true, true), of(1, 1, false, true),
	}, true)
	want := report.Figures{
		Name: "m", Probes: 4, Strangers: 2, Rank1: 50, DIR1: new(25.0),
		Decisions: &report.Decisions{Accepted: 25, Misnamed: 1, Admitted: 1},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
