package recognize

import (
	"math"
	"slices"

	"facegate/recognize/descriptor"
	"facegate/recognize/kernel"
)

// SameFace is the Similarity below which two sightings, moments apart, are not taken for one person.
const SameFace = 0.5

// A Look is the direction of a face's descriptor.
type Embedding [descriptor.Size]int8

// NewEmbedding quantises a descriptor.
func NewEmbedding(v *descriptor.Vector) (look Embedding) {
	most := float32(math.SmallestNonzeroFloat32 * (1 << 32))
	for _, x := range v {
		if x > most || -x > most {
			most = max(x, -x)
		}
	}
	for i, x := range v {
		look[i] = int8(int32(x/most*math.MaxInt8+128.5) - 128)
	}
	return look
}

// Similarity is the cosine of two looks.
func (l Embedding) Similarity(other Embedding) float64 {
	return float64(float32(kernel.Dot(l[:], other[:])) * inverseLength(l[:]) * inverseLength(other[:]))
}

// AddTo adds the look, at a length of weight, to sum.
func (l Embedding) AddTo(sum *descriptor.Vector, weight float32) {
	weight *= inverseLength(l[:])
	for i, x := range &l {
		sum[i] += weight * float32(x)
	}
}

// MeanEmbedding is the mean direction of looks.
func MeanEmbedding(looks ...Embedding) Embedding {
	var sum descriptor.Vector
	for _, look := range looks {
		look.AddTo(&sum, 1)
	}
	return NewEmbedding(&sum)
}

func inverseLength(v []int8) float32 {
	return float32(1 / math.Sqrt(float64(max(kernel.Dot(v, v), 1))))
}

// A lookTable compares one look with many.
type lookTable struct {
	rows    []int8
	weights []float32
}

func (t *lookTable) add(look *Embedding) {
	t.rows, t.weights = append(t.rows, look[:]...), append(t.weights, inverseLength(look[:]))
}

// cosines reuses dst for the look's cosine with each row.
func (t *lookTable) cosines(dst []float32, look *Embedding) []float32 {
	dst = slices.Grow(dst[:0], len(t.weights))[:len(t.weights)]
	unitDots(dst, t.rows, t.weights, look[:], inverseLength(look[:]))
	return dst
}

// unitDots writes the inner products of v with rows to dst, each vector scaled by its weight.
func unitDots(dst []float32, rows []int8, weights []float32, v []int8, weight float32) {
	var products [64]int32
	for first := 0; first < len(dst); first += len(products) {
		batch := products[:min(len(products), len(dst)-first)]
		kernel.Dots(batch, rows[first*len(v):], v)
		for i, product := range batch {
			dst[first+i] = float32(product) * weights[first+i] * weight
		}
	}
}
