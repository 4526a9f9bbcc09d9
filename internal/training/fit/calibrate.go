package fit

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"facegate/recognize"
)

// calibrate scores the strangers, and sets the scorer's threshold above them by the design's margins.
func (d design) calibrate(scorer *recognize.Scorer, doors []outcome) (err error) {
	for _, door := range doors {
		for _, t := range door.trials {
			scorer.Decide(t.candidates)
		}
	}
	scorer.Calibration, err = measure(doors, d.perPeople)
	scorer.Calibration.Base += d.margin
	scorer.Calibration.SmallGallery = d.smallGalleryMargin
	return err
}

// measure reads the threshold off strangers' scores, less the rise that the gallery's size explains. It regresses
// an upper quantile of them on the number of photos, and continues from there with an exponential tail.
func measure(doors []outcome, perPeople float64) (recognize.Calibration, error) {
	const share = 0.005 // of the strangers: those above the quantile
	type stranger struct{ logPhotos, score float64 }
	var strangers []stranger
	for _, d := range doors {
		rise := recognize.Calibration{PerPeople: perPeople}.Threshold(d.people, 1, recognize.DefaultFalseAccept)
		for _, t := range d.trials {
			s := stranger{logPhotos: math.Log(float64(d.photos)), score: t.candidates[0].Score - rise}
			strangers = append(strangers, s)
		}
	}
	excess := func(line []float64, s stranger) float64 { return s.score - line[0] - line[1]*s.logPhotos }
	pinball := func(line []float64) (loss float64) {
		for _, s := range strangers {
			loss += max((1-share)*excess(line, s), -share*excess(line, s))
		}
		return loss
	}
	method := &optimize.NelderMead{SimplexSize: 1}
	result, err := optimize.Minimize(optimize.Problem{Func: pinball}, make([]float64, 2), nil, method)
	if err != nil {
		return recognize.Calibration{}, fmt.Errorf("calibrating on %d strangers: %w", len(strangers), err)
	}
	var over []float64
	for _, s := range strangers {
		if e := excess(result.X, s); e > 0 {
			over = append(over, e)
		}
	}
	if len(over) == 0 {
		return recognize.Calibration{}, fmt.Errorf("%d strangers are too few: simulate more doors", len(strangers))
	}
	tail := stat.Mean(over, nil)
	base := result.X[0] + tail*math.Log(share*recognize.Caution/recognize.DefaultFalseAccept)
	// More photos must never lower the threshold below what was measured with few.
	return recognize.Calibration{Base: base, PerPhotos: max(result.X[1], 0), PerPeople: perPeople, Tail: tail}, nil
}

// summarise describes the graphs, and counts the strangers over the default threshold at each size of gallery.
func summarise(scorer *recognize.Scorer, doors []outcome) string {
	graphs := scorer.Graphs
	text := fmt.Sprintf("Rounds: %d. Edges: %d, thickened to %d. Held-out loss: %.3f. Calibration: %+.2f.\n",
		graphs.Rounds, len(graphs.Trees.Edges), len(graphs.Edges), graphs.Loss, scorer.Calibration)
	seen, named := map[int]int{}, map[int]int{}
	for _, d := range doors {
		threshold := scorer.Calibration.Threshold(d.people, float64(d.photos), recognize.DefaultFalseAccept)
		for _, t := range d.trials {
			seen[d.people]++
			if scorer.Decide(t.candidates).Clears(threshold) {
				named[d.people]++
			}
		}
	}
	for _, people := range slices.Sorted(maps.Keys(seen)) {
		text += fmt.Sprintf("Among %d people, %d of %d strangers are named.\n", people, named[people], seen[people])
	}
	return text
}
