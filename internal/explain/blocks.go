package explain

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"facegate/internal/explain/ink"
)

// blocks overlap, so each is a badge at its centre, and not a frame.
func (p page) blocks(left vg.Length) {
	p.caption(left, "Number: the candidate. Grey: somebody else. White:",
		"nobody. Larger discs explain more of their block.", "A line is the shift that the block needed to match.")
	const smallest, largest = 5, 11
	onPage := func(pixels image.Point) vg.Point {
		return vg.Point{X: vg.Length(pixels.X), Y: -vg.Length(pixels.Y)}.Scale(p.zoom)
	}
	centre := func(block image.Rectangle) vg.Point {
		return vg.Point{X: left, Y: faceTop}.Add(onPage(block.Min.Add(block.Max)).Scale(0.5))
	}
	radius := func(gain float64) vg.Length {
		return smallest + (largest-smallest)*vg.Length(math.Sqrt(min(max(gain, 0), 1)))
	}
	for _, block := range p.Blocks {
		if block.Shift == (image.Point{}) {
			continue
		}
		from := centre(block.Rect)
		shift := onPage(block.Shift)
		length := vg.Length(math.Hypot(float64(shift.X), float64(shift.Y)))
		line := []vg.Point{from, from.Add(shift.Scale(1 + radius(block.Gain)/length))}
		p.StrokeLines(draw.LineStyle{Color: ink.Dark, Width: 3.2}, line)
		p.StrokeLines(draw.LineStyle{Color: color.White, Width: 1.6}, line)
	}
	for _, block := range p.Blocks {
		p.badge(centre(block.Rect), radius(block.Gain), block.Person)
	}
}
