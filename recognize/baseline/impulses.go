package baseline

import (
	"image"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// Corrupted pixels are sparse only at the size at which they were corrupted, so they are removed before a face is
// reduced. Each block y is coded as D x + e with the least ‖e‖₁, which is the l1 code with the identity matrix
// appended to D. Here D is a few cosines, as the training faces are not kept at that size.
const (
	impulseBlock  = 12 // pixels along a side
	impulseStride = 6
	cosineOrder   = 4 // the highest sum of a cosine's two frequencies
	reweightings  = 10
	// A pixel is an impulse if it is this many grey levels from its block's fit.
	impulseSize = 20
	// A picture with a smaller share of isolated extremes is left as it is.
	minImpulseShare = 0.01
)

// cosines has a row for each pixel of a block, with the value there of each atom.
var cosines = sync.OnceValue(func() (rows [impulseBlock * impulseBlock][]float64) {
	wave := func(frequency, at int) float64 {
		return math.Cos(math.Pi * float64(frequency) * (float64(at) + 0.5) / impulseBlock)
	}
	for i := range rows {
		for u := range cosineOrder + 1 {
			for v := range cosineOrder + 1 - u {
				rows[i] = append(rows[i], wave(u, i%impulseBlock)*wave(v, i/impulseBlock))
			}
		}
	}
	return rows
})

// withoutImpulses replaces each corrupted pixel with the mean fit of the blocks that cover it.
func withoutImpulses(img *image.Gray) *image.Gray {
	size := img.Rect.Size()
	if min(size.X, size.Y) < impulseBlock || impulseShare(img) < minImpulseShare {
		return img
	}
	fits, weights := make([]float64, len(img.Pix)), make([]float64, len(img.Pix))
	var block [impulseBlock * impulseBlock]float64
	for _, top := range blockStarts(size.Y) {
		for _, left := range blockStarts(size.X) {
			at := func(i int) int { return (top+i/impulseBlock)*img.Stride + left + i%impulseBlock }
			for i := range block {
				block[i] = float64(img.Pix[at(i)])
			}
			code := robustCode(block[:])
			for i, atoms := range cosines() {
				// A fit is least reliable at its block's border.
				x, y := i%impulseBlock, i/impulseBlock
				weight := float64(min(x+1, impulseBlock-x) * min(y+1, impulseBlock-y))
				fits[at(i)] += weight * floats.Dot(code, atoms)
				weights[at(i)] += weight
			}
		}
	}
	clean := &image.Gray{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect}
	for i, v := range clean.Pix {
		if fit := fits[i] / weights[i]; math.Abs(float64(v)-fit) > impulseSize {
			clean.Pix[i] = uint8(min(max(fit+0.5, 0), 255))
		}
	}
	return clean
}

func blockStarts(length int) (starts []int) {
	for start := 0; start < length-impulseBlock; start += impulseStride {
		starts = append(starts, start)
	}
	return append(starts, length-impulseBlock)
}

// robustCode minimises ‖y − D x‖₁ by iteratively reweighted least squares. The later rounds reweight the l1 norm
// itself (Candès, Wakin and Boyd), as plain l1 is biased once half of the pixels are corrupted.
func robustCode(y []float64) []float64 {
	const plainRounds, noise, ridge = 4, 4.0, 1e-4
	rows := cosines()
	n := len(rows[0])
	code, next, gram := make([]float64, n), make([]float64, n), make([]float64, n*n)
	code[0] = slices.Sorted(slices.Values(y))[len(y)/2]
	for round := range reweightings {
		clear(next)
		clear(gram)
		for i, atoms := range rows {
			e := math.Abs(y[i] - floats.Dot(code, atoms))
			weight := 1 / max(e, noise)
			if round >= plainRounds {
				weight /= 1 + e/(2*noise)
			}
			for a, value := range atoms {
				floats.AddScaled(gram[a*n+a:][:n-a], weight*value, atoms[a:])
				next[a] += weight * value * y[i]
			}
		}
		for a := range n {
			gram[a*n+a] += ridge
		}
		factor, _ := lapack64.Potrf(blas64.Symmetric{N: n, Stride: n, Data: gram, Uplo: blas.Upper})
		lapack64.Potrs(factor, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: next})
		code, next = next, code
	}
	return code
}

// impulseShare is the share of the pixels that are far brighter or darker than all four of their neighbours.
func impulseShare(img *image.Gray) float64 {
	size := img.Rect.Size()
	count := 0
	for y := 1; y < size.Y-1; y++ {
		for at := y*img.Stride + 1; at < y*img.Stride+size.X-1; at++ {
			a, b, c, d := img.Pix[at-1], img.Pix[at+1], img.Pix[at-img.Stride], img.Pix[at+img.Stride]
			if v := int(img.Pix[at]); v > int(max(a, b, c, d))+2*impulseSize || v < int(min(a, b, c, d))-2*impulseSize {
				count++
			}
		}
	}
	return float64(count) / float64(size.X*size.Y)
}
