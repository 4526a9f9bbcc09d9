package fit

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"facegate/recognize"
)

// calibrate reads the threshold off strangers' scores. It regresses an upper quantile of them on the
// number of photos, and continues from there with an exponential tail.
func calibrate(doors []door) (recognize.Calibration, error) {
	const share = 0.005 // of the strangers: those above the quantile
	type stranger struct{ logPhotos, score float64 }
	var strangers []stranger
	for _, d := range doors {
		for _, t := range d.trials {
			s := stranger{logPhotos: math.Log(float64(d.photos)), score: t.candidates[0].Score}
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
	return recognize.Calibration{Base: base, PerPhotos: max(result.X[1], 0), Tail: tail}, nil
}
