// Package despeckle repairs pictures in which scattered pixels hold random values.
package despeckle

import (
	"image"
	"math"

	"facegate/internal/face"
)

// Clean returns the crop's picture, repaired if it is speckled. The check costs a few microseconds.
func Clean(crop face.Crop) *image.Gray {
	// In a very large picture, reduction averages the speckles away.
	const maxPixels, minShare = 1 << 19, 0.02
	img := crop.Image
	if img.Rect.Dx()*img.Rect.Dy() > maxPixels || spikeShare(img) < minShare {
		return img
	}
	return repair(img)
}

// spikeShare estimates the share of pixels that stand far above, or far below, all four neighbours.
func spikeShare(img *image.Gray) float64 {
	const far, step = 32, 3
	spikes := 0
	seen := 1
	for y := 1; y < img.Rect.Dy()-1; y += step {
		for x := 1; x < img.Rect.Dx()-1; x += step {
			at := y*img.Stride + x
			v := int(img.Pix[at])
			a, b, c, d := img.Pix[at-1], img.Pix[at+1], img.Pix[at-img.Stride], img.Pix[at+img.Stride]
			if v > int(max(a, b, c, d))+far || v < int(min(a, b, c, d))-far {
				spikes++
			}
			seen++
		}
	}
	return float64(spikes) / float64(seen)
}

const reach = 2

// A field is a picture with a border of zeros as wide as reach.
type field struct {
	values        []float32
	width, height int
}

func (f field) stride() int { return f.width + 2*reach }

func (f field) each(visit func(x, y, at int)) {
	for y := range f.height {
		for x := range f.width {
			visit(x, y, (y+reach)*f.stride()+x+reach)
		}
	}
}

// repair alternates between predicting each pixel from its trusted neighbours, and trusting the pixels
// that agree with their prediction. The agreement that it asks for tightens from round to round.
func repair(img *image.Gray) *image.Gray {
	f := field{width: img.Rect.Dx(), height: img.Rect.Dy()}
	f.values = make([]float32, f.stride()*(f.height+2*reach))
	trust := make([]float32, len(f.values))
	next := make([]float32, len(f.values))
	predicted := make([]float32, len(f.values))
	f.each(func(x, y, at int) {
		f.values[at] = float32(img.Pix[y*img.Stride+x])
		next[at] = 1
	})
	var offsets []int
	var nearness []float32
	for dy := -reach; dy <= reach; dy++ {
		for dx := -reach; dx <= reach; dx++ {
			if d := dx*dx + dy*dy; d > 0 && d < 2*reach*reach {
				offsets = append(offsets, dy*f.stride()+dx)
				nearness = append(nearness, 1/float32(d*d))
			}
		}
	}
	// At first a pixel is trusted by how many neighbours resemble it.
	f.each(func(_, _, at int) {
		var support float32
		for _, offset := range offsets {
			support += next[at+offset] * bell((f.values[at]-f.values[at+offset])/(8+f.values[at]/16))
		}
		support /= float32(len(offsets))
		trust[at] = support*support*support + 1e-9
	})
	for _, tolerance := range []float32{2, 1.4, 1, 1} {
		f.each(func(_, _, at int) {
			var sum, weight float32 = 0, 1e-20
			for i, offset := range offsets {
				w := trust[at+offset] * nearness[i]
				sum += w * f.values[at+offset]
				weight += w
			}
			predicted[at] = sum / weight
			spread := tolerance * (5 + predicted[at]/12)
			intact := bell((f.values[at]-predicted[at])/spread) / (spread * math.Pi / 2)
			next[at] = intact / (intact + 1.0/256)
		})
		trust, next = next, trust
	}
	repaired := image.NewGray(img.Rect)
	f.each(func(x, y, at int) {
		repaired.Pix[y*repaired.Stride+x] = uint8(predicted[at] + trust[at]*(f.values[at]-predicted[at]) + 0.5)
	})
	return repaired
}

// bell falls from 1 at z = 0. Its tails are heavier than a Gaussian's, as are the errors at edges.
func bell(z float32) float32 {
	b := 1 / (1 + z*z/2)
	return b * b * b
}
