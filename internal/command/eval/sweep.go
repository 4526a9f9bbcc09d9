package eval

import (
	"facegate/internal/command/eval/report"
	"facegate/internal/face/distort"
)

// A sweep raises one distortion step by step.
type sweep struct {
	report.Axis
	values []float64
	step   func(value float64) step
}

var sweeps = []sweep{
	{
		Axis:   report.Axis{Name: "translation", Label: "Shift right and down (% of the face)"},
		values: []float64{-20, -16, -12, -8, -4, 0, 4, 8, 12, 16, 20},
		step:   func(percent float64) step { return shift(exactly(percent)) },
	},
	{
		Axis:   report.Axis{Name: "rotation", Label: "Clockwise turn (degrees)"},
		values: []float64{-30, -20, -15, -10, -5, 0, 5, 10, 15, 20, 30},
		step:   func(degrees float64) step { return turn(exactly(degrees)) },
	},
	{
		Axis:   report.Axis{Name: "shrinking", Label: "Scale of both sides"},
		values: []float64{0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1},
		step:   func(factor float64) step { return scale(factor, factor) },
	},
	{
		Axis:   report.Axis{Name: "corruption", Label: "Random pixels (%)"},
		values: []float64{0, 10, 20, 30, 40, 50, 60, 70, 80, 90},
		step:   func(percent float64) step { return spoil(distort.Corrupt, exactly(percent)) },
	},
	{
		Axis:   report.Axis{Name: "occlusion", Label: "Face hidden by a patch (%)"},
		values: []float64{0, 10, 20, 30, 40, 50, 60, 70},
		step:   func(percent float64) step { return spoil(distort.Patch, exactly(percent)) },
	},
}

// The published grid stretches a face of 28x32 pixels by two pixels at a time.
var (
	gridWidths  = []float64{1, 1.071, 1.143, 1.214, 1.286, 1.357}
	gridHeights = []float64{1, 1.063, 1.125, 1.188, 1.25, 1.313}
)

// sweeps lists the conditions of every sweep that was asked for.
func (r *run) sweeps(method string) (conditions []condition) {
	for _, s := range sweeps {
		for _, value := range s.values {
			if r.wants(s.Name) {
				conditions = append(conditions, r.point(s.Axis, method, value, Distortion{s.step(value)}))
			}
		}
	}
	if !r.wants("scale") {
		return conditions
	}
	grid := &report.Grid{
		Method: method, Widths: gridWidths, Heights: gridHeights, Rank1: make([][]float64, len(gridHeights)),
	}
	r.report.Scale = append(r.report.Scale, grid)
	for row, height := range gridHeights {
		for _, width := range gridWidths {
			record := func(outcomes []outcome) {
				grid.Probes = len(outcomes)
				grid.Rank1[row] = append(grid.Rank1[row], rank1(outcomes))
			}
			stretch := Distortion{scale(width, height)}
			conditions = append(conditions, condition{distortion: stretch, sampled: true, record: record})
		}
	}
	return conditions
}

func (r *run) point(axis report.Axis, method string, value float64, distortion Distortion) condition {
	return condition{distortion: distortion, sampled: true, record: func(outcomes []outcome) {
		r.report.AddPoint(axis, method, len(outcomes), report.Point{X: value, Y: rank1(outcomes)})
	}}
}
