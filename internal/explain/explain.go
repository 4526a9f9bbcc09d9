// Package explain draws why a face was given its name.
package explain

import (
	"fmt"
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"facegate/internal/explain/ink"
	"facegate/recognize"
	"facegate/recognize/region"
)

// The layout, in points from the bottom left.
const (
	margin        = 16
	faceBottom    = 58
	faceHeight    = 288
	faceTop       = faceBottom + faceHeight
	pageHeight    = faceTop + 36
	listWidth     = 270
	pixelsPerInch = 108
	maxCandidates = 5
)

// A page is one explanation being drawn.
type page struct {
	draw.Canvas
	recognize.Explanation
	names []string
	zoom  vg.Length // points for each pixel of the aligned face
}

// Picture shows the aligned face, each block's vote and shift, and the best candidates. names holds each person's.
func Picture(explanation recognize.Explanation, names []string) image.Image {
	explanation.Candidates = slices.Clone(explanation.Candidates[:min(len(explanation.Candidates), maxCandidates)])
	if len(explanation.Candidates) > 0 {
		explanation.Candidates[0].Score = explanation.Score // the one that is compared with the threshold
	}
	size := explanation.Aligned.Rect.Size()
	zoom := faceHeight / vg.Length(size.Y)
	column := zoom*vg.Length(size.X) + margin
	canvas := vgimg.NewWith(vgimg.UseWH(2*column+listWidth+2*margin, pageHeight), vgimg.UseDPI(pixelsPerInch))
	p := page{Canvas: draw.New(canvas), Explanation: explanation, names: names, zoom: zoom}
	p.face(margin, "Face, as aligned")
	p.face(margin+column, "Each block's vote and shift")
	p.blocks(margin + column)
	p.candidates(margin + 2*column)
	return canvas.Image()
}

func (p page) face(left vg.Length, title string) {
	p.heading(left, title)
	p.DrawImage(vg.Rectangle{
		Min: vg.Point{X: left, Y: faceBottom},
		Max: vg.Point{X: left + p.zoom*vg.Length(p.Aligned.Rect.Dx()), Y: faceTop},
	}, p.Aligned)
}

func (p page) candidates(left vg.Length) {
	p.heading(left, "Best candidates")
	if len(p.Candidates) == 0 {
		p.FillText(ink.Text(11), vg.Point{X: left, Y: faceTop - 14}, "Nobody is enrolled.")
		return
	}
	p.caption(left, "The score is a log-likelihood ratio: above zero, this",
		"person is likelier than anyone else. To be named, a", "face must score well above that, and above the rest.")
	lowest, highest := 0.0, 1.0
	for _, c := range p.Candidates {
		lowest, highest = min(lowest, c.Score), max(highest, c.Score)
	}
	const indent, rowHeight = 24, faceHeight / maxCandidates
	along := func(score float64) vg.Length {
		return left + indent + (listWidth-indent)*vg.Length((score-lowest)/(highest-lowest))
	}
	label, figure, detail := ink.Text(12), ink.Text(12), ink.Text(9)
	figure.XAlign = text.XRight
	detail.Color = ink.Muted
	for rank, c := range p.Candidates {
		top := faceTop - vg.Length(rank)*rowHeight
		p.badge(vg.Point{X: left + 9, Y: top - 9}, 9, c.Person)
		name := ink.Fit(label, p.names[c.Person], listWidth-indent-48)
		p.FillText(label, vg.Point{X: left + indent, Y: top - 15}, name)
		p.FillText(figure, vg.Point{X: left + listWidth, Y: top - 15}, fmt.Sprintf("%.1f", c.Score))
		p.box(ink.Faint, along(lowest), top-29, along(highest), top-21)
		p.box(ink.Palette[rank], along(0), top-29, along(c.Score), top-21)
		p.box(ink.Dark, along(0)-0.4, top-31, along(0)+0.4, top-19)
		inputs := fmt.Sprintf("%d of %d blocks, %s", p.votes(c.Person), len(p.Blocks), cosines(c))
		p.FillText(detail, vg.Point{X: left + indent, Y: top - 43}, inputs)
	}
}

func cosines(c recognize.Candidate) string {
	v := c.Evidence.Verifier
	if v == nil {
		return fmt.Sprintf("mean gain %.2f, descriptor %.2f", c.Inputs.Gradient, c.Inputs.Descriptor)
	}
	return fmt.Sprintf("face %.2f, eyes %.2f, mouth %.2f",
		v.Regions[region.Whole].Cosine, v.Regions[region.Eyes].Cosine, v.Regions[region.Mouth].Cosine)
}

func (p page) votes(person int) (votes int) {
	for _, block := range p.Blocks {
		if block.Person == person {
			votes++
		}
	}
	return votes
}

// badge shows a person's rank and colour. It is grey for somebody further down, and hollow for the background.
func (p page) badge(centre vg.Point, radius vg.Length, person int) {
	rank := slices.IndexFunc(p.Candidates, func(c recognize.Candidate) bool { return c.Person == person })
	p.DrawGlyph(draw.GlyphStyle{Color: color.White, Radius: radius + 0.8, Shape: draw.CircleGlyph{}}, centre)
	disc := draw.GlyphStyle{Color: ink.Muted, Radius: radius, Shape: draw.CircleGlyph{}}
	switch {
	case person < 0:
		disc.Shape = draw.RingGlyph{}
	case rank >= 0:
		disc.Color = ink.Palette[rank]
	}
	p.DrawGlyph(disc, centre)
	if rank >= 0 {
		digit := ink.Text(1.4 * radius)
		digit.Color = color.White
		digit.XAlign, digit.YAlign = text.XCenter, text.YCenter
		p.FillText(digit, centre.Add(vg.Point{Y: radius / 10}), fmt.Sprint(rank+1))
	}
}

func (p page) heading(left vg.Length, title string) {
	p.FillText(ink.Text(13), vg.Point{X: left, Y: faceTop + 8}, title)
}

func (p page) caption(left vg.Length, lines ...string) {
	style := ink.Text(9.5)
	style.Color = ink.Muted
	for i, line := range lines {
		p.FillText(style, vg.Point{X: left, Y: faceBottom - 20 - 12*vg.Length(i)}, line)
	}
}

func (p page) box(fill color.Color, x0, y0, x1, y1 vg.Length) {
	p.SetColor(fill)
	p.Fill(vg.Rectangle{Min: vg.Point{X: x0, Y: y0}, Max: vg.Point{X: x1, Y: y1}}.Path())
}
