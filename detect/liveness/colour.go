package liveness

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"facegate/detect/liveness/verdict"
)

// These are in grey levels.
const (
	// Below minColour the networks refuse most live faces. Compression gives a tinted picture up to about 2.
	minColour = 3
	// A picture with highlights below dimHighlight and at least traceColour is a colour picture that lacks light.
	dimHighlight = 100
	traceColour  = 0.5
	// maxNoise applies to a picture that has been brightened to targetHighlight.
	maxNoise = 4.5
)

const (
	blockSide = 6
	minBlocks = 24
)

// A block is the mean of a small square of the scene.
type block struct {
	bgr      [3]float64
	grey     float64
	variance float64
	clipped  bool
}

func (s *scene) colourObstacle() verdict.Obstacle {
	switch colour := s.colour(); {
	case colour >= minColour:
		return verdict.None
	case s.highlight < dimHighlight && colour >= traceColour:
		return verdict.TooDark
	}
	return verdict.NoColour
}

// noisy reports whether the picture is so dim that brightening it brings out its noise.
func (s *scene) noisy() bool {
	const minGain, minFlatShare = 1.5, 0.125
	gain := targetHighlight / float64(1+s.highlight)
	flat := 0
	for _, b := range s.blocks {
		if gain*gain*b.variance <= maxNoise*maxNoise {
			flat++
		}
	}
	return gain > minGain && float64(flat) < minFlatShare*float64(len(s.blocks))
}

// underexposed reports whether a face is too dark to show its texture, as against the light.
func (s *scene) underexposed(face image.Rectangle) bool {
	const minHighlight, share = 28, 0.9
	inner := face.Inset(min(face.Dx(), face.Dy()) / 6)
	near := s.reduce(inner.Min)
	far := s.reduce(inner.Max)
	var counts histogram
	for y := near.Y; y <= min(far.Y, s.size.Y-1); y++ {
		for x := near.X; x <= min(far.X, s.size.X-1); x++ {
			counts[s.brightness[y*s.size.X+x]]++
		}
	}
	return counts.quantile(share) < minHighlight
}

// colour measures the colour that brightness does not explain. Under infrared every channel is a function of one
// signal, so it is near zero for any tint. It is a high quantile, which a coloured caption does not reach.
func (s *scene) colour() float64 {
	const bandWidth, maxSpread, share = 16, 10, 0.93
	// Within a narrow band of brightness, a tint is a straight line.
	var bands [256 / bandWidth][]block
	for _, b := range s.blocks {
		// Across an edge, a block mixes two points of a tint's curve.
		if b.variance <= maxSpread*maxSpread {
			band := &bands[int(b.grey)/bandWidth]
			*band = append(*band, b)
		}
	}
	residuals := []float64{0}
	for _, band := range bands {
		if len(band) > 2 {
			residuals = append(residuals, squaredResiduals(band)...)
		}
	}
	slices.Sort(residuals)
	return math.Sqrt(stat.Quantile(share, stat.Empirical, residuals, nil))
}

// squaredResiduals fits each channel as a linear function of grey.
func squaredResiduals(blocks []block) []float64 {
	sums := make([]float64, len(blocks))
	grey := make([]float64, len(blocks))
	chroma := make([]float64, len(blocks))
	for channel := range 3 {
		for i, b := range blocks {
			grey[i] = b.grey
			chroma[i] = b.bgr[channel] - b.grey
		}
		meanGrey, variance := stat.MeanVariance(grey, nil)
		meanChroma := stat.Mean(chroma, nil)
		slope := stat.Covariance(grey, chroma, nil) / (variance + 0.01)
		for i := range blocks {
			residual := chroma[i] - meanChroma - slope*(grey[i]-meanGrey)
			sums[i] += residual * residual
		}
	}
	return sums
}

// measureBlocks leaves out those where a channel clips: there, a tint turns into false colours.
func (s *scene) measureBlocks() []block {
	var blocks []block
	for y := 0; y+blockSide <= s.size.Y; y += blockSide {
		// Every second block is enough.
		for x := y % (2 * blockSide); x+blockSide <= s.size.X; x += 2 * blockSide {
			if s.shows(x, y) && s.shows(x+blockSide-1, y+blockSide-1) {
				blocks = append(blocks, s.block(x, y))
			}
		}
	}
	unclipped := slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return b.clipped })
	if len(unclipped) < minBlocks {
		return blocks
	}
	return unclipped
}

func (s *scene) block(left, top int) block {
	const pixels, clipLow, clipHigh, nearBlack = blockSide * blockSide, 2, 245, 25
	var sums [3]int
	squares, lowest, highest := 0, 255, 0
	for y := top; y < top+blockSide; y++ {
		row := s.bgr[3*(y*s.size.X+left):][:3*blockSide]
		for i := 0; i < len(row); i += 3 {
			b, g, r := int(row[i]), int(row[i+1]), int(row[i+2])
			sums = [3]int{sums[0] + b, sums[1] + g, sums[2] + r}
			squares += (b + g + r) * (b + g + r)
			lowest = min(lowest, b, g, r)
			highest = max(highest, b, g, r)
		}
	}
	var b block
	for channel, sum := range sums {
		b.bgr[channel] = float64(sum) / pixels
		b.grey += b.bgr[channel] / 3
	}
	b.variance = float64(squares)/(9*pixels) - b.grey*b.grey
	b.clipped = highest >= clipHigh || lowest <= clipLow && b.grey > nearBlack
	return b
}
