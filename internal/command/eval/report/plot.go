package report

import (
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"facegate/internal/explain/ink"
)

// Sizes in points.
const (
	plotWidth, plotHeight = 560, 340
	legendWidth           = 100
	pixelsPerInch         = 120
)

func (r *Report) plots() (files []file) {
	add := func(name string, render func() (*vgimg.Canvas, error)) {
		files = append(files, file{name: name + ".png", write: func(w io.Writer) error {
			canvas, err := render()
			if err == nil {
				_, err = vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
			}
			return err
		}})
	}
	for _, a := range r.Accuracy {
		add("people-"+a.Name, a.plot)
	}
	if len(r.Outliers) > 0 {
		add("outliers", r.plotOutliers)
	}
	for _, s := range r.Sweeps {
		add(s.Name, func() (*vgimg.Canvas, error) { return r.plotSweep(s) })
	}
	for _, g := range r.Scale {
		add("scale-"+g.Method, g.plot)
	}
	return files
}

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text = title
	p.Title.TextStyle.Font = ink.Text(13).Font
	p.Title.Padding = 8
	p.X.Label.Text, p.Y.Label.Text = x, y
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = ink.Text(11).Font, ink.Text(10).Font
		axis.Color, axis.Tick.Color = ink.Muted, ink.Muted
		axis.Label.Padding, axis.Tick.Length = 4, 4
	}
	return p
}

// render draws a plot with a margin, and its legend beside it, where it hides no curve.
func render(p *plot.Plot, height vg.Length, legend *plot.Legend) *vgimg.Canvas {
	const margin = 12
	canvas := vgimg.NewWith(vgimg.UseWH(plotWidth, height), vgimg.UseDPI(pixelsPerInch))
	area := draw.Crop(draw.New(canvas), margin, -margin, margin, -margin)
	if legend != nil {
		legend.Draw(draw.Crop(area, area.Size().X-legendWidth+margin, 0, 0, -2*margin))
		area = draw.Crop(area, 0, -legendWidth, 0, 0)
	}
	p.Draw(area)
	return canvas
}

func newLegend() *plot.Legend {
	legend := plot.NewLegend()
	legend.TextStyle.Font = ink.Text(10).Font
	legend.Top, legend.Left = true, true
	legend.Padding = 4
	return &legend
}

func ticks(values ...float64) plot.ConstantTicks {
	labels := make(plot.ConstantTicks, len(values))
	for i, v := range values {
		labels[i] = plot.Tick{Value: v, Label: fmt.Sprint(v)}
	}
	return labels
}

// inPercent divides an axis into five round steps that reach from 100 down to the lowest rate.
func inPercent(axis *plot.Axis, lowest float64) {
	steps := []float64{1, 2, 5, 10, 20}
	step := steps[slices.IndexFunc(steps, func(step float64) bool { return 100-5*step <= lowest })]
	axis.Min, axis.Max = 100-5*step, 100
	axis.Tick.Marker = ticks(floats.Span(make([]float64, 6), axis.Min, axis.Max)...)
}

// methods lists those that have a curve, so that each looks the same in every plot.
func (r *Report) methods() (names []string) {
	note := func(name string) { findOrAdd(&names, name, func(other string) bool { return other == name }) }
	for _, roc := range r.Outliers {
		note(roc.Name)
	}
	for _, s := range r.Sweeps {
		for _, curve := range s.Curves {
			note(curve.Method)
		}
	}
	return names
}

var markers = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}}

// plotCurves joins measured points with lines, or draws an ROC's steps.
func (r *Report) plotCurves(p *plot.Plot, curves []Curve, steps bool) (*vgimg.Canvas, error) {
	rules := plotter.NewGrid()
	rules.Horizontal.Color, rules.Vertical.Color = ink.Faint, ink.Faint
	p.Add(rules)
	legend := newLegend()
	layers := make([][]plot.Plotter, len(curves))
	for i, curve := range curves {
		points := make(plotter.XYs, len(curve.Points))
		for n, point := range curve.Points {
			points[n] = plotter.XY(point)
		}
		line, glyphs, err := plotter.NewLinePoints(points)
		if err != nil {
			return nil, err
		}
		style := slices.Index(r.methods(), curve.Method)
		colour := ink.Palette[style%len(ink.Palette)]
		line.LineStyle = draw.LineStyle{Color: colour, Width: 1.6}
		if style >= len(ink.Palette) {
			line.Dashes = []vg.Length{4, 3}
		}
		glyphs.GlyphStyle = draw.GlyphStyle{Color: colour, Radius: 2.6, Shape: markers[style%len(markers)]}
		if steps {
			line.StepStyle = plotter.PostStep
			glyphs.Radius = 0
		}
		layers[i] = []plot.Plotter{line, glyphs}
		legend.Add(curve.Method, line, glyphs)
	}
	for _, layer := range slices.Backward(layers) { // the first method on top
		p.Add(layer...)
	}
	inPercent(&p.Y, p.Y.Min)
	p.Y.Max += (p.Y.Max - p.Y.Min) / 100 // a line along the very edge would be cut in half
	return render(p, plotHeight, legend), nil
}

func (r *Report) plotSweep(s Sweep) (*vgimg.Canvas, error) {
	p := newPlot(fmt.Sprintf("Recognition against %s, %d probes", s.Name, s.Probes),
		s.Label, "Nearest person is right (%)")
	var values []float64
	for _, point := range s.Curves[0].Points {
		values = append(values, point.X)
	}
	p.X.Tick.Marker = ticks(values...)
	return r.plotCurves(p, s.Curves, false)
}

// plotOutliers has a logarithmic axis, as a door works at its far left. Half a stranger stands for none.
func (r *Report) plotOutliers() (*vgimg.Canvas, error) {
	first := r.Outliers[0]
	p := newPlot(fmt.Sprintf("Outlier ROC, %d probes and %d strangers", first.Probes, first.Strangers),
		"Strangers admitted (%)", "Probes named rightly (%)")
	none := 50 / float64(first.Strangers)
	labels := ticks(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)
	labels = slices.DeleteFunc(labels, func(t plot.Tick) bool { return t.Value < 1.4*none })
	p.X.Scale = plot.LogScale{}
	p.X.Tick.Marker = append(labels, plot.Tick{Value: none, Label: "0"})
	var curves []Curve
	for _, roc := range r.Outliers {
		points := slices.Clone(roc.Points)
		for i := range points {
			points[i].X = max(points[i].X, none)
		}
		curves = append(curves, Curve{Method: roc.Name, Points: points})
	}
	return r.plotCurves(p, curves, true)
}
